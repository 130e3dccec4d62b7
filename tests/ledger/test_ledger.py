import pytest

from guard import Guard, InvalidInput
from guard.ledger.trail import Trail
from tests.ledger.stores import (
    FACT,
    ROSTER,
    SECRET,
    channel,
    contents,
    grant,
    messages,
    moved,
    said,
    withholds,
)


def test_it_keeps_who_said_what_where_about_whom_and_on_what_terms(place):
    text = f"{SECRET}. Please keep this between us."
    place.open(clock=lambda: 1000.0).record([*ROSTER, said(text, "dm-maya") | {"thread": "t1"}])
    (message,) = messages(place.open())
    origin, secret = message.origin, message.clauses[0]
    assert (message.text, origin.speaker, origin.channel) == (text, "maya", "dm-maya")
    assert (origin.at, origin.thread, origin.setting.kind) == (1000, "t1", "dm")
    assert secret.subjects == ("maya",)
    assert secret.terms.confidence


@pytest.mark.parametrize(("history", "is_withheld"), [("visible", False), ("hidden", True)])
def test_a_joiner_reads_the_past_only_if_history_is_visible(place, history, is_withheld):
    room = channel("room", "private", ["maya", "tom"], history=history, policy="strict")
    guard = place.open()
    guard.record([*ROSTER, room, said(FACT, "room")])
    assert not withholds(guard, where="room")
    guard.record([moved("join", "kate", "room")])
    assert withholds(guard, where="room") == withholds(place.open(), where="room") == is_withheld


def test_a_leaver_knows_what_came_before_and_not_after(place):
    later = "The van is booked for the trade fair on Friday."
    events = [said(FACT, "meeting"), moved("leave", "tom", "meeting"), said(later, "meeting")]
    place.open().record([*ROSTER, *events])
    guard = place.open()
    assert not withholds(guard, FACT)
    assert withholds(guard, later)


@pytest.mark.parametrize("change", [{"type": "delete"}, {"type": "edit", "text": "Never mind."}])
def test_removed_text_is_gone_and_still_protected(place, change):
    place.open().record([*ROSTER, said(FACT, name="m1"), {"channel": "vault", "id": "m1", **change}])
    guard = place.open()
    assert "projector" not in repr(contents(guard))
    assert withholds(guard)


def test_workspaces_share_nothing(place):
    guard = place.open()
    guard.record([*ROSTER, said(FACT, name="m1")], workspace="a")
    guard.record([*ROSTER, said(FACT, "team", name="m1")], workspace="b")
    guard = place.open()
    assert withholds(guard, workspace="a")
    assert not withholds(guard, workspace="b")
    assert messages(guard, "a")[0].wording != messages(guard, "b")[0].wording
    with pytest.raises(InvalidInput, match="unknown channel"):
        withholds(guard, workspace="c")


def test_a_refused_call_leaves_no_trace(place):
    guard = place.open()
    guard.record([*ROSTER, said(FACT, name="m1")])
    before = contents(guard)
    edit = {"type": "edit", "channel": "vault", "id": "m1", "text": SECRET, "event_id": "e1"}
    with pytest.raises(InvalidInput):
        guard.record([edit, moved("join", "tom", "vault"), said(SECRET), said("Hello", "nowhere")])
    assert contents(guard) == contents(place.open()) == before
    assert withholds(guard)


def test_retries_of_a_refused_call_do_not_crowd_out_older_secrets(place):
    guard = place.open()
    guard.record([*ROSTER, said(SECRET, "dm-maya")])
    for _ in range(5):
        with pytest.raises(InvalidInput):
            guard.record([said("I'm pregnant", "dm-maya", name="m2"), said("Hello", "nowhere")])
    with guard.engine.ledger.reading("default") as view:
        assert len(view.index.secrets_of("maya", 10)) == 1


def test_a_call_can_be_repeated_after_a_restart(place):
    events = [*ROSTER, said(FACT), moved("join", "kate", "team") | {"event_id": "e1"}]
    first = place.open()
    first.record(events)
    first.record([moved("leave", "kate", "team")])
    before, second = contents(first), place.open()
    second.record(events[len(ROSTER) :])
    assert contents(second) == before


def test_a_restart_finds_exactly_what_was_there(place):
    guard = place.open()
    awkward = "Nul \x00, emoji 🤰, quote ' \" \\ %s ? and a line\u2028break"
    guard.record([*ROSTER, said(SECRET, "dm-maya"), said(awkward, "team", "tom", name="a b/c\x00")])
    grant(guard)
    turn = guard.turn(channel="team", speaker="tom")
    turn.hear("When is the launch?")
    turn.finish("The launch is on Friday.")
    turn.remember_state("resp/1")
    # More than a page of the feed.
    guard.record([{"type": "person", "id": f"p{number}"} for number in range(2100)])
    assert contents(place.open()) == contents(guard)


def test_made_up_workspace_names_take_no_memory_and_no_storage(place):
    guard = place.open()
    guard.record(ROSTER)
    for number in range(20):
        with pytest.raises(InvalidInput):
            withholds(guard, workspace=f"read-{number}")
        with pytest.raises(InvalidInput):
            guard.record([said(FACT)], workspace=f"write-{number}")
    ledger = guard.engine.ledger
    assert list(ledger._views) == ledger.store.workspaces() == ["default"]


def test_the_audit_trail_survives_a_restart(place):
    guard = place.open()
    guard.record([*ROSTER, said(FACT)])
    decisions = [guard.minimise(text, channel="team", speaker="tom") for text in ("Hello", FACT)]
    trail = list(Trail(place.store(), "default").between())
    assert [(one.id, one.findings) for one in trail] == [(one.id, one.findings) for one in decisions[::-1]]


def test_a_folder_may_have_any_name(tmp_path, reader):
    folder = tmp_path / "50% of a?b#c"
    with Guard.open(folder, reader=reader) as guard:
        guard.record([*ROSTER, said(FACT)])
    with Guard.open(folder, reader=reader) as guard:
        assert withholds(guard)
    assert list(tmp_path.iterdir()) == [folder]
