"""Indexes a ledger of format 1, in batches. Any replica may do any batch, and a kill loses only that one."""

import logging
from collections.abc import Iterator
from time import monotonic

from sqlalchemy import bindparam, func, select, update

from guard.ledger import tables
from guard.ledger.ledger import Ledger
from guard.ledger.records import decode
from guard.ledger.rows import Rows, arrival_of
from guard.ledger.store import Store
from guard.ledger.trail import Trail

_LOG = logging.getLogger(__name__)
_RECORDS, _HEADS = tables.records.c, tables.workspaces.c
_BATCH = 1000
_SECONDS_BETWEEN_REPORTS = 5


def upgrade(store: Store) -> None:
    with store.database.reading() as connection:
        waiting = connection.execute(select(_HEADS.workspace, _HEADS.sealed).where(_HEADS.indexed_to >= 0))
        names = [store.seal.open(sealed, tag).decode() for tag, sealed in waiting]
    steps = {"sorting records": _sort, "indexing the audit trail": _index_trail, "indexing messages": _index}
    for number, name in enumerate(names, 1):
        for step, batches in steps.items():
            reported = -float("inf")
            for share in batches(store, name):
                if monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
                    reported, place = monotonic(), f"workspace {number} of {len(names)}"
                    _LOG.warning("upgrading the ledger, %s: %s, %d%%", place, step, 100 * share)
    if names:
        _LOG.warning("the ledger is upgraded")


def _sort(store: Store, name: str) -> Iterator[float]:
    """Says of each record whether it is a message, stays in memory, or neither."""
    unsorted = (_RECORDS.workspace == store.tag(name), _RECORDS.arrival.is_(None))
    batch = select(_RECORDS.name, _RECORDS.sealed).where(*unsorted).limit(_BATCH)
    with store.database.reading() as connection:
        total, done = connection.scalar(select(func.count()).where(*unsorted)) or 1, 0
    while True:
        with store.database.writing() as connection:
            Rows(store, connection, name).lock()
            arrivals = [
                {"row": row, "arrival": arrival_of(decode(store.seal.open(sealed, row))[1])}
                for row, sealed in connection.execute(batch).all()
            ]
            if not arrivals:
                return
            connection.execute(update(tables.records).where(_RECORDS.name == bindparam("row")), arrivals)
        done += len(arrivals)
        yield done / total


def _index_trail(store: Store, name: str) -> Iterator[float]:
    with store.database.reading() as connection:
        # The messages come next, so once they are begun this is done.
        if connection.scalar(select(_HEADS.indexed_to).where(_HEADS.workspace == store.tag(name))) != 0:
            return
    with Ledger(store).reading(name) as workspace:
        stayed = {channel.id: channel.stints for channel in workspace.channels.values()}
    yield from Trail(store, name).index(lambda channel: stayed.get(channel, ()))


def _index(store: Store, name: str) -> Iterator[float]:
    # A ledger of its own, since a cache cannot tell that another replica has added to the index alone.
    ledger, this = Ledger(store), _HEADS.workspace == store.tag(name)
    while True:
        with ledger.transaction(name) as (workspace, rows):
            done = rows.connection.scalar(select(_HEADS.indexed_to).where(this))
            if done is None:
                return
            for message in sorted(rows.messages(range(done + 1, done + _BATCH + 1)), key=lambda m: m.serial):
                workspace.file(message)
            reached = done + _BATCH if done + _BATCH < workspace.last_serial else None
            rows.connection.execute(update(tables.workspaces).where(this).values(indexed_to=reached))
        yield 1 if reached is None else reached / workspace.last_serial
