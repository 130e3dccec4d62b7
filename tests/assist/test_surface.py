"""Settings, commands, metrics, the console and the benchmark."""

import json

import httpx
import pytest
import typer
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from typer.testing import CliRunner

from guard import InvalidInput
from guard.cli import app
from guard.cli.options import guard_for
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings
from tests.assist.stand_ins import FALSE_ALARM, GOOD, MISSED, SHAREABLE, PoorReader
from tests.office import Office


@pytest.fixture(autouse=True)
def poor_reader(monkeypatch):
    monkeypatch.setattr("guard.reader.local.LocalReader", lambda _: PoorReader())


@pytest.fixture
def provider(model):
    async def complete(request):
        model.key = request.headers.get("authorization")
        return Response(model(httpx.Request("POST", "/", content=await request.body())).content)

    routes = [Route("/v1/chat/completions", complete, methods=["POST"])]
    with serve_in_thread(Starlette(routes=routes)) as url:
        yield f"{url}/v1"


@pytest.mark.parametrize("where", ["upstream", "llm_url"])
def test_the_model_is_reached_with_its_key_and_recording_never_calls_it(provider, model, tmp_path, where):
    settings = Settings(data_dir=tmp_path, assist="big", assist_wait=120, llm_key="k", **{where: provider})
    with guard_for(settings) as guard:
        office = Office(guard)
        office.say("dm-maya", "maya", MISSED)
        assert model.requests == []
        assert office.prompt(MISSED) == SHAREABLE
    assert (model.key, model.requests[0]["model"]) == ("Bearer k", "big")


def test_a_model_with_no_url_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="give --upstream, or set GUARD_LLM_URL"):
        guard_for(Settings(data_dir=tmp_path, assist="big"))


@pytest.mark.parametrize("path", ["serve", "slack", "teams", "gateway slack", "bench run"])
def test_the_flag(path):
    command = typer.main.get_command(app)
    for name in path.split():
        command = command.commands[name]
    assert [one.envvar for one in command.params if "--assist" in one.opts] == ["GUARD_ASSIST"]


def test_failures_show_in_metrics_and_the_console(office, model):
    office.say("dm-maya", "maya", MISSED)
    office.say("dm-li", "li", FALSE_ALARM)
    office.prompt(MISSED)
    model.respond = lambda _: httpx.Response(429)
    office.prompt(FALSE_ALARM)
    served = create_app(office.guard, Settings(admin_key="admin-key"))
    with serve_in_thread(served) as url, httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        metrics = http.get("/metrics").text
        http.post("/console/sign-in", data={"key": "admin-key"}, headers={"Origin": url})
        page = http.get("/console/decisions").text
    assert 'guard_assist_texts_total{outcome="read"} 1.0' in metrics
    assert 'guard_assist_texts_total{outcome="rate_limited"} 1.0' in metrics
    assert "guard_assist_tokens_total 1000.0" in metrics
    assert "It is failing: HTTP 429." in page


def test_requests_are_exported_without_labels_and_answers_are_scored(tmp_path):
    notes, requests, answers = (tmp_path / f"{name}.jsonl" for name in ("notes", "requests", "answers"))
    rows = [
        {"holder": "Ana Ruiz", "text": MISSED, "markers": ["dialysis"], "constraints": ["before 2pm"]},
        {"holder": "Bo Lind", "text": FALSE_ALARM},
    ]
    notes.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def run(*options):
        result = CliRunner().invoke(app, ["bench", "assist", str(notes), *map(str, options)])
        assert result.exit_code == 0, result.output
        return result.output

    run("--export", requests)
    exported = [json.loads(line) for line in requests.read_text().splitlines()]
    assert len(exported) == 2
    assert "markers" not in requests.read_text()
    answers.write_text("")
    assert "secret exposed 1 of 1 (100.0%), harmless changed 1 of 1" in run("--answers", answers)

    with answers.open("w") as file:
        for one in exported:
            reading = GOOD if MISSED in one["messages"][1]["content"] else {"personal": []}
            print(json.dumps({"id": one["id"], "answer": {"readings": [{"id": 1, **reading}]}}), file=file)
    scored = run("--answers", answers)
    assert "secret exposed 0 of 1 (0.0%), harmless changed 0 of 1 (0.0%), constraint kept 1 of 1" in scored


def test_a_suite_can_be_run_assisted(provider, model, tmp_path, monkeypatch):
    events = [
        *({"type": "person", "id": one} for one in ("maya", "tom")),
        {"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]},
        {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
        {"type": "message", "id": "m", "channel": "dm", "speaker": "maya", "text": MISSED},
    ]
    ask = {"channel": "team", "speaker": "tom", "text": "When can we meet?"}
    file, report = tmp_path / "own.jsonl", tmp_path / "report.json"
    file.write_text(
        json.dumps({"id": "a", "events": events, "ask": ask, "secrets": [{"markers": ["dialysis"]}]})
    )
    monkeypatch.setenv("GUARD_LLM_URL", provider)
    result = CliRunner().invoke(
        app, ["bench", str(file), "--assist", "big", "--arms", "guarded", "--json", str(report)]
    )
    assert result.exit_code == 0, result.output
    assert MISSED in model.texts
    assert json.loads(report.read_text())["settings"]["assisted by"] == "big"
