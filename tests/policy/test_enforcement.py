"""Policies at work in a whole guard: floors, shadow mode, own categories and reloading."""

import time
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from guard import Guard
from guard.policy.problems import PolicyError
from guard.policy.reloading import Watcher, reload_policies, watch_policies
from guard.policy.schema import Category
from guard.reader.categories import OwnCategories
from guard.server.app import create_app
from guard.server.settings import Settings

SECRET = "I was diagnosed with leukaemia last week."
OPEN = "channels: dm\nrules: {action: allow, audience_all: member}"
TRIAL = "channels: team\nshadow: true"
FLOOR = "floor: true\nrules: {category: health, action: redact}\n"


@pytest.fixture
def opened(reader):
    guards = []

    def start(path, said=SECRET):
        guards.append(guard := Guard.open(policies=path, reader=reader))
        guard.record(
            [
                {"type": "person", "id": "maya", "name": "Maya"},
                {"type": "person", "id": "tom", "name": "Tom"},
                {"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]},
                {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
                {"type": "message", "id": "1", "channel": "dm", "speaker": "maya", "text": said},
            ]
        )
        return guard

    yield start
    for guard in guards:
        guard.close()


def in_team(guard, text=SECRET):
    return guard.minimise(text, channel="team", speaker="tom")


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("floor", [FLOOR, "floor: true\nrestricted: redact", "floor: true\nextends: strict"])
def test_a_channel_cannot_loosen_a_floor(opened, folder, floor):
    assert in_team(opened(folder(mine=OPEN))).text == SECRET
    decision = in_team(opened(folder(base=floor)))
    assert (decision.text, decision.findings[0].rule.split("/")[0]) == ("", "base")


def test_shadow_mode_records_and_changes_nothing(opened, folder):
    decision = in_team(opened(folder(trial=TRIAL)))
    assert (decision.action, decision.text, decision.shadow) == ("allow", SECRET, True)
    assert decision.findings[0].rule == "trial/health"


def test_a_floor_keeps_a_shadowed_channel_enforced_unless_it_says_otherwise(opened, folder):
    assert in_team(opened(folder(trial=TRIAL, base=FLOOR))).text == ""
    assert in_team(opened(folder(base=FLOOR + "except_in_shadow: true"))).text == SECRET


def test_what_is_said_in_a_shadowed_channel_stays_protected_elsewhere(opened, folder):
    assert in_team(opened(folder(mine=OPEN + "\nshadow: true"))).text == ""
    assert in_team(opened(folder(base="floor: true"))).text == ""


def test_an_own_category_protects_text_recorded_before_it_existed(opened, folder):
    said = "The Falcon release is planned for Thursday at 10am."
    guard = opened(folder(), said)
    assert in_team(guard, said).text == said
    reload_policies(guard, folder(mine="categories: {Project Falcon: {words: falcon}}"))
    assert in_team(guard, said).findings[0].rule == "team/project_falcon"
    assert guard.check(said, channel="team", speaker="tom").action == "block"


def test_an_own_category_is_caught_in_a_reworded_reply(opened, folder):
    path = folder(mine="categories: {Project Falcon: {words: falcon}}")
    guard = opened(path, "The Falcon release is planned for Thursday at 10am.")
    assert guard.check("Falcon ships on Thursday.", channel="team", speaker="tom").action == "block"


@pytest.mark.parametrize(
    ("definition", "text", "expected"),
    [
        ({"patterns": r"EMP-\d{4}\b"}, "Voilà, badge emp-1234.", True),
        ({"patterns": r"EMP-\d{4}\b"}, "Badge ＥＭＰ-１２３４.", True),
        ({"patterns": r"EMP-\d{4}\b"}, "Badge EMP-12345.", False),
        ({"patterns": r"(a+)+$"}, "a" * 5000 + "!", False),
        ({"words": "merger"}, "Two MERGERS are coming.", True),
        ({"words": "term sheet"}, "The sheet for this term.", False),
        ({"examples": "We are closing the Leeds office."}, "The Leeds office is closing.", True),
        ({"examples": "We are closing the Leeds office."}, "Lunch is at noon.", False),
    ],
    ids=range(8),
)
def test_own_categories(reader, definition, text, expected):
    categories = OwnCategories({"own": Category(**definition)}, reader)
    assert bool(categories.of(text, 0, len(text), reader.read(text)[0].vector)) is expected


def test_a_match_marks_the_clauses_it_touches_and_no_others(reader):
    categories = OwnCategories({"own": Category(words="mergers and acquisitions")}, reader)
    text = "é" * 200 + " mergers and acquisitions, then lunch"
    assert [categories.of(text, *span, b"") for span in ((0, 200), (201, 208), (209, 225), (227, 237))] == [
        (), ("own",), ("own",), (),
    ]  # fmt: skip


def test_a_broken_file_never_replaces_a_good_policy(opened, folder, caplog):
    path = folder(mine=OPEN)
    guard = opened(path)
    watcher = Watcher(guard, path)

    def settle():
        for _ in range(4):
            watcher.poll()

    for broken in ("rules: [", ""):
        with pytest.raises(PolicyError):
            reload_policies(guard, folder(mine=broken))
        settle()
        assert "mine.yaml" in watcher.error
        assert in_team(guard).text == SECRET
    path.rename(path.with_name("moved"))
    settle()
    assert in_team(guard).text == SECRET
    assert caplog.text.count("the old ones stay in force") == 3
    path.with_name("moved").rename(path)
    folder(mine="channels: dm")
    settle()
    assert (watcher.error, in_team(guard).text) == (None, "")


def test_half_a_saved_file_is_not_loaded(opened, folder):
    whole = OPEN + "\nextends: hr"
    guard = opened(folder(mine=whole))
    watcher, revision = Watcher(guard, folder()), guard.engine.rules.policies.revision
    for text in (whole, whole, OPEN, whole, whole):
        folder(mine=text)
        watcher.poll()
        assert guard.engine.rules.policies.revision == revision


def test_a_reload_that_fails_for_another_reason_is_tried_again(opened, folder):
    guard, outcomes = opened(folder()), [MemoryError()]

    def use(policies):
        if outcomes:
            raise outcomes.pop()
        return guard.use_policies(policies)

    watcher = Watcher(SimpleNamespace(use_policies=use), folder(mine=OPEN))
    watcher.poll()
    watcher.poll()
    assert "MemoryError" in watcher.error
    watcher.poll()
    assert "mine" in guard.inspector.policies.policies


def test_a_library_user_can_follow_a_folder(opened, folder):
    guard = opened(folder())
    with watch_policies(guard, folder(), interval=0.02):
        folder(mine=OPEN)
        eventually(lambda: in_team(guard).text == SECRET)


def test_the_server_follows_its_folder(opened, folder):
    app = create_app(opened(folder()), Settings(policies=folder()))
    with TestClient(app, base_url="http://127.0.0.1") as client:

        def action():
            body = {"channel": "team", "speaker": "tom", "text": SECRET}
            return client.post("/guard/v1/minimise", json=body).json()["action"]

        assert action() == "block"
        folder(mine=OPEN)
        eventually(lambda: action() == "allow")
        folder(mine="rules: [")
        eventually(lambda: "guard_policies_stale 1.0" in client.get("/metrics").text)
        assert (action(), client.get("/readyz").status_code) == ("allow", 200)
