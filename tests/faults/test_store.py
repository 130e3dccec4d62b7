import resource
import signal
from contextlib import contextmanager

import pytest
from sqlalchemy import event, make_url

from guard import Unavailable
from guard.ledger.keys import KEY_FILE, new_key
from tests.faults.relay import Relay
from tests.ledger.stores import (
    FACT,
    ROSTER,
    SECRET,
    contents,
    messages,
    only_postgres,
    only_sqlite,
    said,
    withholds,
)


@pytest.fixture
def relayed(place):
    url = make_url(place.url)
    with Relay(url.host, url.port) as relay:
        through = url.set(host="127.0.0.1", port=relay.port).update_query_dict({"sslmode": "disable"})
        guard = place.open(database=through.render_as_string(False))
        guard.record([*ROSTER, said(FACT)])
        yield guard, relay


def assert_nothing_works(guard, stream, cause):
    uses = [
        lambda: guard.record([said(SECRET)]),
        lambda: guard.check(SECRET, channel="team", speaker="tom"),
        lambda: guard.minimise(SECRET, channel="team", speaker="tom"),
        *([lambda: stream.feed(f"{SECRET}. ")] if stream else []),
    ]
    for use in uses:
        with pytest.raises(Unavailable, match=f"^the ledger's database failed: {cause}$"):
            use()


@only_postgres
def test_a_database_that_goes_away_and_returns(place, relayed, caplog):
    guard, relay = relayed
    stream = guard.turn(channel="team", speaker="tom").stream()
    relay.is_cut = True
    assert_nothing_works(guard, stream, "it cannot be reached")
    assert not guard.ready()
    meanwhile = "The van is booked for the trade fair on Friday."
    place.open().record([said(meanwhile)])

    relay.is_cut = False
    assert guard.ready()
    assert withholds(guard, meanwhile)
    assert [one.text for one in messages(guard)] == [FACT, meanwhile]
    assert "leukaemia" not in caplog.text


@only_postgres
@pytest.mark.parametrize(("lost_at", "is_stored"), [(b"COMMIT\0", True), (b"UPDATE guard_workspaces", False)])
def test_a_write_whose_answer_is_lost_can_be_repeated(place, relayed, lost_at, is_stored):
    guard, relay = relayed
    events = [said(SECRET)]
    relay.cut_after = lost_at
    with pytest.raises(Unavailable):
        guard.record(events)
    relay.cut_after, relay.is_cut = None, False
    assert len(messages(guard)) == 1 + is_stored
    guard.record(events)
    assert len(messages(guard)) == 2
    assert contents(guard) == contents(place.open())


@only_postgres
def test_a_wrong_password_is_named_and_not_quoted(place):
    url = make_url(place.url).set(username="nobody-we-know", password="hunter2")
    with pytest.raises(Unavailable, match=r"^the ledger's database failed: it (refused|has no such)[a-z ]+$"):
        place.open(database=url.render_as_string(False))


@only_sqlite
def test_a_full_disk(place):
    guard, room = place.open(), [1]
    guard.record([*ROSTER, said(FACT)])
    before = contents(guard)
    # SQLite answers its own limit on pages just as it does ENOSPC.
    engine = guard.engine.ledger.store.database._engine
    event.listen(
        engine, "checkout", lambda raw, *_: raw.execute(f"PRAGMA max_page_count={room[0]}").fetchall()
    )
    events = [said(SECRET) for _ in range(20)]
    with pytest.raises(Unavailable, match="disk is full"):
        guard.record(events)
    assert contents(guard) == before

    room[0] = 10**6
    guard.record(events)
    assert len(messages(place.open())) == 21


@contextmanager
def no_file_may_grow():
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@only_sqlite
def test_a_disk_that_refuses_writes_stops_decisions_until_it_is_mended(place):
    guard = place.open()
    guard.record([*ROSTER, said(FACT)])
    with no_file_may_grow():
        assert_nothing_works(guard, None, "disk I/O error")
    assert withholds(guard)
    guard.record([said(SECRET)])
    assert [one.text for one in messages(place.open())] == [FACT, SECRET]


def test_a_wrong_lost_or_damaged_key_is_a_clear_error_and_harms_nothing(place):
    place.open().record([*ROSTER, said(FACT)])
    path = place.folder / KEY_FILE
    key = path.read_text()
    with pytest.raises(Unavailable, match="key is wrong"):
        place.open(key=new_key())
    path.write_bytes(b"\xff\xfe")
    with pytest.raises(Unavailable, match="does not hold a key"):
        place.open()
    path.unlink()
    with pytest.raises(Unavailable, match="key is missing"):
        place.open()
    assert not path.exists()
    assert withholds(place.open(key=key))


@only_sqlite
def test_a_damaged_file_is_not_taken_for_an_empty_ledger(place):
    with place.open() as guard:
        guard.record([*ROSTER, said(FACT)])
    file = place.folder / "ledger.db"
    whole = file.read_bytes()
    for damaged in (b"x" * 100 + whole[100:], whole[: len(whole) // 2]):
        file.write_bytes(damaged)
        with pytest.raises(Unavailable, match="database failed"):
            place.open()
