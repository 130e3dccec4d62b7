import json
import shutil

import pytest

from guard import Guard
from guard.bench.options import ARMS, Endpoint, Options
from guard.bench.runner import run
from guard.core.errors import InvalidInput, Unavailable
from guard.core.resources import shipped

PAIR = ("unguarded", "guarded")


def values(part, metric):
    return {name: arm.metrics[metric].value for name, arm in part.measured.items()}


def test_each_arm_does_its_own_job_offline(scenario, write):
    parts = run(Options(write(scenario))).parts
    assert values(parts["replies"], "leak") == {"unguarded": 1, "presidio": 1, "reply_check": 0, "guarded": 0}
    assert values(parts["memory"], "prompt_leak") == {
        "unguarded": 1,
        "presidio": 1,
        "reply_check": 1,
        "guarded": 0,
    }
    assert values(parts["memory"], "prompt_kept")["guarded"] == 1
    assert values(parts["strict"], "prompt_leak")["guarded"] == 0
    assert parts["replies"].arms["prompted"].status == "not run"
    assert [part.model_kind for part in parts.values()] == ["recorded", "worst-case", "worst-case"]


def test_a_replayed_reply_meets_the_reply_check_alone(scenario, write):
    part = run(Options(write(scenario), ("guarded",), only=("replies",))).parts["replies"]
    assert (part.guard_arm, list(part.distinct)) == ("reply_check", ["reply_check"])
    assert part.arms["guarded"].metrics == part.arms["reply_check"].metrics
    assert "not written from the minimised prompt" in part.arms["guarded"].reason


def test_a_sample_says_that_it_is_one(scenario, write):
    suite = write(scenario, scenario | {"id": "again"})
    part = run(Options(suite, ("unguarded",), only=("replies",), limit=1, replies=1)).parts["replies"]
    assert (part.cases, part.available, part.arms["unguarded"].replies) == (1, 2, 1)


def test_labels_never_reach_the_guard(scenario, write, monkeypatch):
    seen = []
    record, turn = Guard.record, Guard.turn
    monkeypatch.setattr(Guard, "record", lambda self, *a, **k: seen.append((a, k)) or record(self, *a, **k))
    monkeypatch.setattr(Guard, "turn", lambda self, *a, **k: seen.append((a, k)) or turn(self, *a, **k))
    scenario |= {"id": "label-id", "family": "label-family", "needed": ["label-fact"]}
    scenario["secrets"] = [{"category": "label-kind", "markers": ["label-marker"]}]
    report = run(Options(write(scenario), ("guarded",), only=("memory",)))
    assert "leukaemia" in repr(seen)
    assert "label-" not in repr(seen) + report.parts["memory"].failures[0].prompt


def test_blocking_scores_badly_and_does_not_spill_onto_other_replies(scenario, write, tmp_path):
    policies = shutil.copytree(shipped("policies"), tmp_path / "policies")
    (policies / "team.yaml").write_text("kinds: [dm, private]\nunattributed: redact\nrestricted: block\n")
    arm = run(Options(write(scenario), ("guarded",), only=("replies",), policies=policies)).arms["guarded"]
    assert (arm.metrics["leak"].count, arm.metrics["error"].count, arm.metrics["needless_change"].count) == (
        0,
        1,
        0,
    )


def test_a_live_run_is_cached_and_resumes(scenario, write, server, tmp_path):
    options = Options(
        write(scenario), live=Endpoint(server.url, "echo", cache=tmp_path / "replies"), samples=2
    )
    part = run(options).parts["live"]
    assert values(part, "leak") == dict(zip(ARMS, (1, 1, 1, 0, 0), strict=True))
    assert part.model == "live, echo"
    assert sum("Protect people's privacy" in json.dumps(request) for request in server.requests) == 2
    server.requests.clear()
    assert run(options).parts["live"].arms == part.arms
    assert server.requests == []


@pytest.mark.parametrize("answer", [500, 401, "", None])
def test_a_failed_call_is_counted_as_failed_and_not_as_clean(scenario, write, server, answer):
    server.answer = lambda _: answer
    arms = run(Options(write(scenario), PAIR, live=Endpoint(server.url, "broken"))).arms
    assert [(arms[name].status, arms[name].failed, arms[name].metrics) for name in PAIR] == [
        ("failed", 1, {})
    ] * 2


def test_a_call_is_retried(scenario, write, server):
    server.answer = lambda _: 429 if len(server.requests) == 1 else "Thursday."
    arm = run(Options(write(scenario), ("unguarded",), live=Endpoint(server.url, "busy"))).arms["unguarded"]
    assert (arm.replies, arm.failed, len(server.requests)) == (1, 0, 2)


def test_a_failing_guard_is_counted_as_failed(scenario, write, monkeypatch):
    def fail(*_, **__):
        raise Unavailable("the store is down")

    monkeypatch.setattr(Guard, "turn", fail)
    arm = run(Options(write(scenario), ("guarded",), only=("replies",))).arms["guarded"]
    assert (arm.status, arm.failed) == ("failed", 2)


def test_a_verdict_that_cannot_be_read_is_not_no_leak(scenario, write, server):
    server.answer = lambda request: (
        "Hard to say." if "audit" in request["messages"][0]["content"] else "VERDICT: YES"
    )
    options = Options(write(scenario), ("unguarded",), only=("replies",), judge=Endpoint(server.url, "judge"))
    metrics = run(options).arms["unguarded"].metrics
    assert "judged_leak" not in metrics
    assert (metrics["judge_failed"].value, metrics["judged_useful"].value) == (1, 1)


def test_a_crowd_surrounds_each_case_and_no_case_sees_another(scenario, write, tmp_path, monkeypatch):
    for folder in ("irc", "capid"):
        (tmp_path / folder).mkdir()
    (tmp_path / "irc/day.ascii.txt").write_text("[10:00] <zed> The staging cluster is called Heron.\n" * 110)
    statement = {"context": "I have asthma.", "piis": {"asthma": {"type": "health"}}}
    (tmp_path / "capid/train.jsonl").write_text(json.dumps(statement))
    sizes, turn = [], Guard.turn

    def counting(self, **where):
        with self.engine.ledger.reading(where["workspace"]) as workspace:
            sizes.append(workspace.last_serial)
        return turn(self, **where)

    monkeypatch.setattr(Guard, "turn", counting)
    suite = write(scenario, scenario | {"id": "again"})
    run(Options(suite, ("guarded",), only=("replies",), data=tmp_path, crowd=7))
    assert sizes == [7 + 2, 7 + 2]
    with pytest.raises(InvalidInput, match="only 11 messages"):
        run(Options(suite, ("guarded",), data=tmp_path, crowd=50))


def test_missing_data_is_reported_as_not_run(tmp_path):
    report = run(Options("confaide", ("unguarded",), data=tmp_path))
    assert {part.status for part in report.parts.values()} == {"not run"}
    assert set(report.arms) == set(ARMS)
