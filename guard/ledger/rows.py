"""One workspace's sealed rows, as one transaction sees them."""

import struct
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import Connection

from guard.core.messages import Message
from guard.ledger.positions import Position
from guard.ledger.records import Address, Record, address, decode, encode, is_resident_at
from guard.ledger.store import Store

# What an entry of the index is filed under: a kind, and a fingerprint or some ids.
Term = tuple[str | int, ...]
Entry = tuple[int, ...]

# In place of a message's order of arrival: for a record that stays in memory, and for any other.
RESIDENT, ON_DEMAND = 0, -1
PAGE = 2000
_AT_ONCE = 500

_POSITION = "SELECT head, recent_writers FROM guard_workspaces WHERE workspace = ?"
_SET_POSITION = "UPDATE guard_workspaces SET head = ?, recent_writers = ? WHERE workspace = ?"
_LOCK = """INSERT INTO guard_workspaces (workspace, head, recent_writers, sealed) VALUES (?, 0, '', ?)
ON CONFLICT (workspace) DO UPDATE SET head = guard_workspaces.head"""
_RECORDS = "SELECT serial, name, sealed FROM guard_records WHERE"
_LAST_ARRIVAL = "SELECT max(arrival) FROM guard_records WHERE workspace = ?"
# A removed message keeps its number, so that no other is ever given it.
_PUT_RECORD = f"""INSERT INTO guard_records (name, workspace, serial, arrival, sealed) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (name) DO UPDATE SET serial = excluded.serial, sealed = excluded.sealed, arrival = CASE
WHEN excluded.arrival = {ON_DEMAND} AND guard_records.arrival > 0 THEN guard_records.arrival
ELSE excluded.arrival END"""
_PUT_ENTRY = """INSERT INTO guard_index (term, sealed) VALUES (?, ?)
ON CONFLICT (term) DO UPDATE SET sealed = excluded.sealed"""


def arrival_of(record: Record | None) -> int:
    if isinstance(record, Message):
        return record.serial
    return RESIDENT if record is not None and is_resident_at(address(record)) else ON_DEMAND


class Rows:
    def __init__(self, store: Store, connection: Connection, workspace: str) -> None:
        self.store, self.connection, self._workspace = store, connection, workspace
        self.tag, self.fingerprints = store.tag(workspace), store.fingerprints(workspace)

    def position(self) -> Position:
        found = self._query(_POSITION, self.tag)
        return Position(*found[0]) if found else Position()

    def lock(self) -> Position:
        """Writers of one workspace take turns, so its serial numbers commit in order."""
        self._change(_LOCK, [(self.tag, self.store.seal.close(self._workspace.encode(), self.tag))])
        position = self.position()
        if not position.head:
            self.store.require_own_ledger(self.connection)
        return position

    def last_arrival(self) -> int:
        return max(self._query(_LAST_ARRIVAL, self.tag)[0][0] or 0, 0)

    def changes(self, after: int = 0) -> Iterator[tuple[Address, Record | None]]:
        page = f"{_RECORDS} workspace = ? AND serial > ? ORDER BY serial LIMIT {PAGE}"
        while True:
            rows = self._query(page, self.tag, after)
            yield from map(self._opened, rows)
            if len(rows) < PAGE:
                return
            after = rows[-1][0]

    def residents(self) -> Iterator[tuple[Address, Record | None]]:
        """Oldest first. They are sorted here, or SQLite would walk the whole feed to save itself that."""
        rows = self._query(f"{_RECORDS} workspace = ? AND arrival = {RESIDENT}", self.tag)
        return map(self._opened, sorted(rows, key=lambda row: row[0]))

    def records(self, addresses: Collection[Address]) -> dict[Address, Record | None]:
        names = [self.store.name(self._workspace, *where) for where in addresses]
        return dict(map(self._opened, self._among(f"{_RECORDS} name", names)))

    def messages(self, arrivals: Collection[int]) -> list[Message]:
        rows = self._among(f"{_RECORDS} workspace = ? AND arrival", list(arrivals), self.tag)
        return [record for _, record in map(self._opened, rows) if isinstance(record, Message)]

    def entries(self, terms: Collection[Term]) -> dict[Term, Entry]:
        hashed, found = {self._hashed(term): term for term in terms}, {}
        for number, sealed in self._among("SELECT term, sealed FROM guard_index WHERE term", list(hashed)):
            packed = self.store.seal.open(sealed, str(number))
            found[hashed[number]] = struct.unpack(f"<{len(packed) // 4}I", packed)
        return found

    def write(self, position: Position, writer: str, changes: Mapping[Address, Record | None]) -> Position:
        if not changes:
            return position
        rows = []
        for serial, (where, record) in enumerate(changes.items(), position.head + 1):
            name = self.store.name(self._workspace, *where)
            sealed = self.store.seal.close(encode(where, record), name)
            rows.append((name, self.tag, serial, arrival_of(record), sealed))
        moved = position.after(len(rows), writer)
        self._change(_PUT_RECORD, rows)
        self._change(_SET_POSITION, [(moved.head, moved.writers, self.tag)])
        return moved

    def write_entries(self, entries: Mapping[Term, Entry]) -> None:
        hashed, seal = sorted((self._hashed(term), entry) for term, entry in entries.items()), self.store.seal
        packed = [(number, struct.pack(f"<{len(entry)}I", *entry)) for number, entry in hashed]
        self._change(_PUT_ENTRY, [(number, seal.close(one, str(number))) for number, one in packed if one])
        self._change(
            "DELETE FROM guard_index WHERE term = ?", [(number,) for number, one in packed if not one]
        )

    def _hashed(self, term: Term) -> int:
        return self.fingerprints.wide("\0".join(map(str, term)))

    def _opened(self, row: tuple[int, str, bytes]) -> tuple[Address, Record | None]:
        return decode(self.store.seal.open(row[2], row[1]))

    def _among(self, statement: str, values: list[Any], *before: object) -> Iterator[Any]:
        for start in range(0, len(values), _AT_ONCE):
            some = values[start : start + _AT_ONCE]
            yield from self._query(f"{statement} IN ({','.join('?' * len(some))})", *before, *some)

    def _query(self, statement: str, *values: object) -> list[Any]:
        return self.store.database.query(self.connection, statement, values)

    def _change(self, statement: str, rows: list[Any]) -> None:
        if rows:
            self.store.database.change(self.connection, statement, rows)
