"""The audit trail, and an index of the times at which it speaks of each person, channel or disclosure."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, bindparam, delete, select, update

from guard.core.results import AuditRecord
from guard.ledger import tables
from guard.ledger.store import Store

T = TypeVar("T")
# `person`, `channel` or `disclosure`, and an id.
Topic = tuple[str, str]

_PAGE = 2000
_AUDIT = TypeAdapter(AuditRecord)
_TRAIL, _INDEX = tables.audit.c, tables.audit_index.c
_ADD = "INSERT INTO guard_audit (workspace, at, sealed) VALUES (?, ?, ?)"
_FILE = "INSERT INTO guard_audit_index (workspace, at, term) VALUES (?, ?, ?)"


class Trail:
    """Of one workspace."""

    def __init__(self, store: Store, workspace: str) -> None:
        self._store, self._database = store, store.database
        self._tag, self._prints = store.tag(workspace), store.fingerprints(workspace)

    def add(self, record: AuditRecord, members: Collection[str] = ()) -> None:
        """Readers among the channel's `members` are found through the channel, and not filed one by one."""
        rows, sealed = self._filing(record, members), self._sealed(record)
        with self._database.writing(durable=record.stage == "admin") as connection:
            self._database.change(connection, _ADD, [(self._tag, record.at, sealed)])
            self._database.change(connection, _FILE, rows)

    def between(self, since: float = 0, until: float = 1e18) -> Iterator[AuditRecord]:
        """Newest first."""
        return (record for _, record in self._rows(_TRAIL.at >= since, _TRAIL.at <= until))

    def about(self, topics: Iterable[Topic]) -> Iterator[AuditRecord]:
        """Newest first, and with any others of the very same times."""
        return (record for _, record in self._rows_about(topics))

    def remove_person(
        self, person: str, channels: Iterable[str], without: Callable[[AuditRecord], AuditRecord]
    ) -> None:
        """Rewrites in batches, so that decisions are not held up. `channels` are all that they were in."""
        changed = (
            {"row": row, "sealed": self._sealed(edited)}
            for row, record in self._rows_about([("person", person), *(("channel", one) for one in channels)])
            if (edited := without(record)) != record
        )
        for batch in _batches(changed):
            with self._database.writing() as connection:
                connection.execute(update(tables.audit).where(_TRAIL.id == bindparam("row")), batch)
        with self._database.writing() as connection:
            connection.execute(delete(tables.audit_index).where(_INDEX.term == self._term("person", person)))

    def expire(self, before: float) -> None:
        with self._database.writing() as connection:
            for table in (tables.audit, tables.audit_index):
                connection.execute(delete(table).where(table.c.workspace == self._tag, table.c.at < before))

    def index(self, members_of: Callable[[str], Collection[str]]) -> Iterator[float]:
        """Files a trail of format 1, and gives the share done. To file a record twice does no harm."""
        newest = 0
        for batch in _batches(self._rows()):
            rows = [row for _, one in batch for row in self._filing(one, members_of(one.channel))]
            with self._database.writing() as connection:
                self._database.change(connection, _FILE, rows)
            newest = newest or batch[0][0]
            yield 1 - batch[-1][0] / newest

    def _filing(self, record: AuditRecord, members: Collection[str]) -> list[tuple[str, float, int]]:
        named = (name for one in record.findings for name in (one.subject, one.shared_by))
        readers = (one for one in record.audience if record.stage == "admin" or one not in members)
        topics = {
            ("channel", record.channel),
            *(("person", one) for one in (record.speaker, *named, *readers)),
            *(("disclosure", one.disclosure) for one in record.findings),
        }
        return [(self._tag, record.at, self._term(kind, name)) for kind, name in topics if name]

    def _term(self, kind: str, name: str) -> int:
        return self._prints.wide(f"audit\0{kind}\0{name}")

    def _sealed(self, record: AuditRecord) -> bytes:
        return self._store.seal.close(_AUDIT.dump_json(record), self._tag)

    def _rows_about(self, topics: Iterable[Topic]) -> Iterator[tuple[int, AuditRecord]]:
        times = set[float]()
        for terms in _batches(self._term(*topic) for topic in topics):
            with self._database.reading() as connection:
                times.update(connection.scalars(select(_INDEX.at).where(_INDEX.term.in_(terms))))
        for some in _batches(sorted(times, reverse=True)):
            yield from self._rows(_TRAIL.at.in_(some))

    def _rows(self, *wanted: ColumnElement[bool]) -> Iterator[tuple[int, AuditRecord]]:
        before = 2**62
        while True:
            page = (
                select(_TRAIL.id, _TRAIL.sealed)
                .where(_TRAIL.workspace == self._tag, *wanted, _TRAIL.id < before)
                .order_by(_TRAIL.id.desc())
                .limit(_PAGE)
            )
            with self._database.reading() as connection:
                rows = connection.execute(page).all()
            for before, sealed in rows:
                yield before, _AUDIT.validate_json(self._store.seal.open(sealed, self._tag))
            if len(rows) < _PAGE:
                return


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, _PAGE)):
        yield batch
