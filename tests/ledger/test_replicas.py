from concurrent.futures import ThreadPoolExecutor

import pytest

from guard.ledger.positions import Position
from guard.ledger.rows import Rows
from tests.ledger.stores import FACT, ROSTER, SECRET, contents, grant, messages, moved, said, withholds


@pytest.fixture
def replicas(place):
    one, other = place.open(), place.open()
    one.record(ROSTER)
    return one, other


@pytest.mark.parametrize("catching_up", [True, False])
def test_an_event_on_one_governs_the_next_decision_on_the_other(replicas, monkeypatch, catching_up):
    one, other = replicas
    assert not withholds(other)
    if not catching_up:
        stale = other.engine.ledger._views["default"].moment.position
    one.record([said(FACT)])
    if not catching_up:
        monkeypatch.setattr(Rows, "position", lambda _: stale)
    assert withholds(other) == catching_up


def revocation(guard):
    guard.record([said(SECRET, "dm-maya")])
    disclosure = grant(guard)
    return "team", lambda: guard.rights.revoke(disclosure, "maya")


def join(guard):
    guard.record([said(SECRET, "meeting")])
    return "meeting", lambda: guard.record([moved("join", "kate", "meeting")])


@pytest.mark.parametrize("story", [revocation, join])
def test_a_change_while_the_model_answers_governs_that_answer(replicas, story):
    one, other = replicas
    where, change = story(one)
    reply = "Maya was diagnosed with leukaemia last week. "
    whole, streamed = (other.turn(channel=where, speaker="tom") for _ in range(2))
    stream = streamed.stream()
    assert stream.feed(reply) == reply
    assert stream.feed(reply[:30]) == ""
    change()
    assert "leukaemia" not in stream.feed(reply[30:]) + stream.flush()
    assert "leukaemia" not in whole.check(reply).text


def test_writers_at_once_lose_nothing_and_agree(place):
    guards = [place.open() for _ in range(3)]

    def write(number):
        guard, person = guards[number % 3], f"p{number}"
        guard.record([*ROSTER[:3], {"type": "channel", "id": "all", "kind": "private"}])
        guard.record([{"type": "person", "id": person}, moved("join", person, "all")])
        # A read-modify-write of one record, which the next replica must see at once.
        assert person in contents(guards[(number + 1) % 3])[1]["all"].members

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    assert len(contents(guards[0])[1]["all"].members) == 30
    assert all(contents(guard) == contents(place.open()) for guard in guards)


def test_a_message_sent_to_both_is_stored_once(replicas):
    events = [said(FACT)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda guard: guard.record(events), replicas))
    assert [len(messages(guard)) for guard in replicas] == [1, 1]


def test_replicas_may_start_together_on_an_empty_database(place):
    with ThreadPoolExecutor(4) as pool:
        stores = list(pool.map(lambda _: place.store(), range(4)))
    assert len({store.id for store in stores}) == 1


def test_a_position_knows_its_own_history():
    backup = Position().after(5, "a")
    seen = backup.after(2, "a")
    assert seen.after(1, "b").after(1, "a").follows(seen)
    assert not backup.follows(seen)
    assert not backup.after(2, "b").follows(seen)
    assert not backup.after(9, "b").follows(seen)
    for number in range(100):
        seen = seen.after(1, f"writer{number}")
    assert len(seen.writers) < 500
