"""The encrypted feed of records, and the audit trail."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from guard.errors import InvalidInput, Unavailable
from guard.fingerprints import Fingerprints
from guard.ledger import tables
from guard.ledger.database import IN_MEMORY, Database
from guard.ledger.keys import Seal, key_in, parse_key
from guard.ledger.records import Address, Record, decode, encode
from guard.results import AuditRecord

LEDGER_FILE = "ledger.db"
_PAGE = 2000
_AUDIT = TypeAdapter(AuditRecord)
_RECORDS, _TRAIL, _HEADS = tables.records.c, tables.audit.c, tables.workspaces.c
_FEED = (
    select(_RECORDS.serial, _RECORDS.name, _RECORDS.sealed)
    .where(_RECORDS.workspace == bindparam("workspace"), _RECORDS.serial > bindparam("after"))
    .order_by(_RECORDS.serial)
    .limit(_PAGE)
)
_ADD_AUDIT = insert(tables.audit)
_SET_HEAD = update(tables.workspaces).where(_HEADS.workspace == bindparam("tag")).values(head=bindparam("to"))


class Store:
    def __init__(self, database: Database, master_key: Callable[[bool], bytes]) -> None:
        """`master_key` is told whether the ledger is new, and so whether a key may be made up."""
        self.database = database
        with database.migrating() as connection:
            sealed = connection.scalar(select(tables.keys.c.sealed))
            master = Seal(master_key(sealed is None))
            if sealed is None:
                sealed = master.close(os.urandom(64), "keys")
                connection.execute(insert(tables.keys).values(id=1, sealed=sealed))
        # The master key only wraps these two, so rotating it rewrites one row.
        secrets = master.open(sealed, "keys")
        self._seal, self._fingerprint_key = Seal(secrets[:32]), secrets[32:]
        self._names = Fingerprints(self._fingerprint_key)

        upsert = sqlite.insert if database.is_sqlite else postgresql.insert
        put = upsert(tables.records)
        self._put = put.on_conflict_do_update(
            index_elements=["name"], set_={"serial": put.excluded.serial, "sealed": put.excluded.sealed}
        )
        self._lock = upsert(tables.workspaces).on_conflict_do_update(
            index_elements=["workspace"], set_={"head": _HEADS.head}
        )

    @classmethod
    def open(cls, data_dir: Path | None, url: str | None, key: str | None) -> "Store":
        if data_dir is None and url is not None and key is None:
            raise InvalidInput("a database needs a key, or a data folder to keep one in")

        def master_key(is_new: bool) -> bytes:
            if key is not None:
                return parse_key(key)
            return os.urandom(32) if data_dir is None else key_in(data_dir, create=is_new)

        try:
            if data_dir is not None:
                data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
                if url is None:
                    (data_dir / LEDGER_FILE).touch(mode=0o600)
                    url = f"sqlite:///{data_dir.resolve() / LEDGER_FILE}"
            return cls(Database(url or IN_MEMORY), master_key)
        except OSError as error:
            raise Unavailable(f"cannot use the data folder {data_dir}: {error.strerror}") from None

    def fingerprints(self, workspace: str) -> Fingerprints:
        return Fingerprints(self._fingerprint_key + self._tag(workspace).encode())

    def workspaces(self) -> list[str]:
        with self.database.reading() as connection:
            rows = connection.execute(select(_HEADS.workspace, _HEADS.sealed)).all()
        return sorted(self._seal.open(sealed, tag).decode() for tag, sealed in rows)

    def changes(
        self, connection: Connection, workspace: str, after: int
    ) -> Iterator[tuple[int, Address, Record | None]]:
        while True:
            rows = connection.execute(_FEED, {"workspace": self._tag(workspace), "after": after}).all()
            for after, name, sealed in rows:
                yield after, *decode(self._seal.open(sealed, name))
            if len(rows) < _PAGE:
                return

    def lock(self, connection: Connection, workspace: str) -> None:
        """Writers of one workspace take turns, so its serial numbers commit in order."""
        tag = self._tag(workspace)
        connection.execute(
            self._lock, {"workspace": tag, "head": 0, "sealed": self._seal.close(workspace.encode(), tag)}
        )

    def write(
        self, connection: Connection, workspace: str, head: int, changes: Mapping[Address, Record | None]
    ) -> int:
        """Replaces the records at those addresses, and returns the new head."""
        tag, rows = self._tag(workspace), []
        for serial, (where, record) in enumerate(changes.items(), head + 1):
            name = self._names.name(workspace, *where)
            sealed = self._seal.close(encode(where, record), name)
            rows.append({"name": name, "workspace": tag, "serial": serial, "sealed": sealed})
        if rows:
            connection.execute(self._put, rows)
            connection.execute(_SET_HEAD, {"tag": tag, "to": head + len(rows)})
        return head + len(rows)

    def add_audit(self, workspace: str, record: AuditRecord) -> None:
        tag = self._tag(workspace)
        sealed = self._seal.close(_AUDIT.dump_json(record), tag)
        with self.database.writing(durable=record.stage == "admin") as connection:
            connection.execute(_ADD_AUDIT, {"workspace": tag, "at": record.at, "sealed": sealed})

    def audit(self, workspace: str, since: float = 0, until: float = 1e18) -> Iterator[AuditRecord]:
        """Newest first."""
        tag, before = self._tag(workspace), 2**62
        while True:
            page = (
                select(_TRAIL.id, _TRAIL.sealed)
                .where(_TRAIL.workspace == tag, _TRAIL.at >= since, _TRAIL.at <= until, _TRAIL.id < before)
                .order_by(_TRAIL.id.desc())
                .limit(_PAGE)
            )
            with self.database.reading() as connection:
                rows = connection.execute(page).all()
            for before, sealed in rows:  # noqa: B007
                yield _AUDIT.validate_json(self._seal.open(sealed, tag))
            if len(rows) < _PAGE:
                return

    def _tag(self, workspace: str) -> str:
        return self._names.name(workspace)
