import base64
import logging
import os
import stat

import pytest
from sqlalchemy import select, update

from guard import Guard, InvalidInput, Unavailable
from guard.ledger import tables
from guard.ledger.keys import KEY_FILE, new_key, parse_key
from tests.ledger.stores import FACT, ROSTER, SECRET, messages, only_sqlite, said, withholds

PLANTED = ["leukaemia", "projector", "4111 1111", "Okafor", "dm-maya", "acme-corp", "event-7741", "Brighton"]


def test_no_planted_value_can_be_read_in_the_store_or_the_log(place, caplog):
    caplog.set_level(logging.DEBUG, "guard")
    caplog.set_level(logging.INFO, "sqlalchemy.engine")
    guard, card = place.open(), said("My card is 4111 1111 1111 1111") | {"event_id": "event-7741"}
    guard.record([*ROSTER, said(SECRET, "dm-maya"), said(FACT), card], workspace="acme-corp")
    turn = guard.turn(channel="team", speaker="tom", workspace="acme-corp")
    turn.hear("Is the Brighton trip on?")
    turn.finish(turn.check("Maya has leukaemia. The Brighton trip is on.").text)

    with place.database().reading() as connection:
        rows = [row for table in tables.metadata.sorted_tables for row in connection.execute(select(table))]
    cells = [cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row]
    stored = b"".join([*cells, *(path.read_bytes() for path in place.folder.iterdir()), caplog.text.encode()])
    vector = messages(guard, "acme-corp")[0].clauses[0].vector
    assert len(rows) > len(ROSTER)
    for value in (*(one.encode() for one in PLANTED), vector[:12], base64.urlsafe_b64encode(vector[:12])):
        assert value not in stored


@only_sqlite
def test_files_are_for_their_owner_alone(place):
    before = os.umask(0)
    try:
        place.open().record(ROSTER)
    finally:
        os.umask(before)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (place.folder, *place.folder.iterdir())}
    assert modes == {"data": 0o700} | dict.fromkeys(
        ["ledger.db", "ledger.db-wal", "ledger.db-shm", KEY_FILE], 0o600
    )


def test_a_supplied_key_is_not_written_down(place):
    key = new_key()
    place.open(key=key).record([*ROSTER, said(FACT)])
    assert not (place.folder / KEY_FILE).exists()
    assert withholds(place.open(key=parse_key(key).hex()))


@pytest.mark.parametrize("key", ["", "hunter2", "é" * 64, base64.b64encode(b"short").decode()])
def test_a_malformed_key_is_refused_and_not_quoted(reader, key):
    with pytest.raises(InvalidInput, match=r"^the ledger key must be 32 bytes[^é2]*-base64 32`$"):
        Guard.open(key=key, reader=reader)


def test_records_cannot_be_swapped(place):
    place.open().record(ROSTER)
    column = tables.records.c
    with place.database().writing() as connection:
        other = connection.scalar(select(column.sealed).where(column.serial == 1))
        connection.execute(update(tables.records).where(column.serial == 2).values(sealed=other))
    with pytest.raises(Unavailable, match="damaged"):
        withholds(place.open())


def test_rotation_changes_the_key_under_a_running_guard(place):
    old, new = new_key(), new_key()
    guard = place.open(key=old)
    guard.record(ROSTER)
    place.store(old).rotate(parse_key(new))
    guard.record([said(FACT)])
    assert guard.ready()
    assert withholds(place.open(key=new))
    with pytest.raises(Unavailable, match="key is wrong"):
        place.store(old)


def test_an_interrupted_rotation_leaves_both_keys_working(place):
    old, new = new_key(), new_key()

    def power_cut():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        place.store(old).rotate(parse_key(new), power_cut)
    assert place.store(old).id == place.store(new).id
