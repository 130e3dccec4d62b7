import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from guard import Unavailable
from guard.ledger import postings, rows, tables
from guard.ledger.backup import verify
from guard.ledger.cache import Cache
from guard.ledger.ledger import Ledger
from guard.ledger.postings import Limit, Postings
from guard.ledger.records import decode
from tests.ledger.stores import FACT, ROSTER, SECRET, channel, only_sqlite, said, withholds

CHATTER = [said(f"Build {number} of the widget passed.", "team", "tom") for number in range(60)]


@pytest.fixture
def opened(monkeypatch):
    """The texts of the messages that are decrypted."""
    texts = []

    def noting(stored):
        where, record = decode(stored)
        texts.extend([record.text] if where[0] == "message" and record else [])
        return where, record

    monkeypatch.setattr(rows, "decode", noting)
    return texts


def entries(place):
    with place.database().reading() as connection:
        return connection.scalar(select(func.count()).select_from(tables.index))


def test_lists_behave_as_lists_across_pages_and_transactions(place, monkeypatch):
    monkeypatch.setattr(postings, "_PAGE", 3)
    ledger, chance, model = Ledger(place.store()), random.Random(0), []
    for number in range(1, 120):
        with ledger.writing("default") as view:
            lists = Postings(view._shelf)
            assert lists.every(("all",)) == model
            assert (lists.latest(("all",), 5), lists.earliest(("all",), 5)) == (model[-5:], model[:5])
            if number < 70:
                lists.add(("all",), number, None)
                model.append(number)
            for _ in range(2 if number >= 70 else chance.random() < 0.3):
                if model:
                    lists.remove(("all",), model.pop(chance.randrange(len(model))))
    assert (model, entries(place)) == ([], 0)


@only_sqlite
def test_a_limited_list_keeps_its_first_and_its_latest(place):
    with Ledger(place.store()).writing("default") as view:
        lists = Postings(view._shelf)
        for number in range(1, 20):
            lists.add(("few",), number, Limit(5, first=2))
        assert lists.short([("few",)]) == [(1, 2, 17, 18, 19)]


def test_starting_opens_no_message_and_a_decision_only_those_it_needs(place, opened):
    place.open().record([*ROSTER, said(FACT), *CHATTER])
    guard = place.open()
    assert opened == []
    assert withholds(guard)
    assert opened == [FACT]
    assert withholds(guard)
    assert opened == [FACT]


@pytest.mark.parametrize("right", ["export", "erase", "told_by", "forget"])
def test_a_right_opens_that_persons_messages_alone(place, opened, right):
    place.open().record([*ROSTER, said(SECRET, "dm-maya"), *CHATTER])
    assert getattr(place.open().rights, right)("maya")
    assert set(opened) == {SECRET}


def test_retention_opens_only_what_is_due_and_only_once(place, opened, tmp_path):
    (policies := tmp_path / "policies").mkdir()
    (policies / "brief.yaml").write_text("extends: team\nretention: 30d\n")
    room = channel("room", "private", ["maya"], policy="brief")
    place.open(policies=policies, clock=lambda: 1e9).record([*ROSTER, room, said(FACT, "room"), *CHATTER])
    later = {"policies": policies, "clock": lambda: 1e9 + 60 * 86_400}
    place.open(**later).record([said("See you on Monday.", "room")])
    opened.clear()
    assert [place.open(**later).rights.expire() for _ in range(2)] == [1, 0]
    assert opened == [FACT]


def test_a_purge_leaves_nothing_of_theirs_in_the_index(place):
    guard = place.open()
    guard.record([*ROSTER, CHATTER[0]])
    before = entries(place)
    guard.record([said(f"{SECRET}. Call me on 020 7946 0186.", "dm-maya")])
    assert entries(place) > before
    guard.rights.purge("maya")
    assert entries(place) == before


def test_it_decides_the_same_with_no_room_to_cache(place):
    guard = place.open()
    guard.engine.ledger = Ledger(guard.engine.ledger.store, Cache(0))
    guard.record([*ROSTER, said(FACT), *CHATTER])
    assert (withholds(guard), withholds(guard, CHATTER[0]["text"])) == (True, False)


def test_plain_text_opens_no_secret_for_sharing_a_word_with_it(place, opened):
    lenient = [event for event in ROSTER if event.get("policy") != "strict"]
    place.open().record([*lenient, said("My kidney transplant is on Thursday.", "dm-maya")])
    opened.clear()
    assert not withholds(place.open(), "The sprint demo is on Thursday.")
    assert opened == []


def test_a_damaged_index_fails_closed(place):
    place.open().record([*ROSTER, said(FACT)])
    with place.database().writing() as connection:
        other = connection.scalar(select(tables.index.c.sealed).limit(1))
        connection.execute(update(tables.index).values(sealed=other))
    with pytest.raises(Unavailable, match="damaged"):
        withholds(place.open())
    with pytest.raises(Unavailable, match="damaged"):
        verify(place.store())


def test_a_reader_waits_for_no_reader_or_writer_and_sees_nothing_uncommitted(place):
    guard = place.open()
    guard.record([*ROSTER, said(FACT)])
    ledger = guard.engine.ledger

    def count():
        with ledger.reading("default") as view:
            return len(view.latest("vault", 5)), len(view.people)

    with ThreadPoolExecutor(1) as pool:
        with ledger.reading("default"):
            assert pool.submit(count).result(30) == (1, 3)
        with ledger.writing("default") as view:
            view.remove(view.latest("vault", 1)[0])
            view.remove(view.people["kate"])
            assert pool.submit(count).result(30) == (1, 3)
    assert count() == (0, 2)


def test_a_slow_reader_keeps_its_moment_and_leaves_nothing_stale_behind(place):
    place.open().record(ROSTER)
    guard = place.open()
    with guard.engine.ledger.reading("default") as slow:
        guard.record([said(FACT)])
        assert slow.latest("vault", 5) == []
    with guard.engine.ledger.reading("default") as view:
        assert [one.text for one in view.latest("vault", 5)] == [FACT]


@pytest.mark.parametrize("on_another_replica", [False, True])
@pytest.mark.parametrize(
    ("told", "prompt"),
    [(FACT, f"Notes\n{FACT}"), ("My mobile number is 07700 900186.", "Ref 07700900186 is in the queue.")],
)
def test_a_prompt_that_passed_is_judged_again_once_it_is_a_secret(place, on_another_replica, told, prompt):
    guard = place.open()
    guard.record([*ROSTER, said("My home number is 020 7946 0555.", "dm-maya")])
    assert not withholds(guard, prompt)
    assert not withholds(guard, prompt)
    (place.open() if on_another_replica else guard).record([said(told)])
    assert withholds(guard, prompt)


def test_a_setting_that_a_channel_no_longer_has_still_governs_what_was_said_under_it(place):
    place.open().record([*ROSTER[:4], ROSTER[-1], ROSTER[4], said(FACT)])
    place.open().record([{"type": "channel", "id": "vault", "policy": None}])
    retold = "We keep the spare projector in the blue cupboard."
    assert place.open().check(retold, channel="team", speaker="tom").findings
