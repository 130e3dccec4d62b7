"""The database with its keys."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from guard.core.errors import InvalidInput, Unavailable
from guard.ledger import tables
from guard.ledger.database import IN_MEMORY, Database
from guard.ledger.keys import Seal, key_in, parse_key
from guard.text.fingerprints import Fingerprints

LEDGER_FILE = "ledger.db"
_HEADS, _KEYS = tables.workspaces.c, tables.keys.c


class Store:
    def __init__(self, database: Database, master_key: Callable[[bool], bytes]) -> None:
        """`master_key` is told whether the ledger is new, and so whether a key may be made up."""
        self.database = database
        with database.migrating() as connection:
            wrapped = connection.scalars(select(_KEYS.sealed)).all()
            master = Seal(master_key(not wrapped))
            # The master key only wraps these two, so rotating it rewrites one row.
            self._secrets = _unwrapped(master, wrapped) if wrapped else os.urandom(64)
            self.seal, self._fingerprint_key = Seal(self._secrets[:32]), self._secrets[32:]
            self._names = Fingerprints(self._fingerprint_key)
            self.id = self._names.name()
            if not wrapped:
                self._wrap(connection, master)

    @classmethod
    def open(cls, data_dir: Path | None, url: str | None, key: str | None, *, create: bool = True) -> "Store":
        if data_dir is None and url is not None and key is None:
            raise InvalidInput("a database needs a key: set GUARD_KEY, or give a data folder to keep one in")
        if not create and url is None and not (data_dir and (data_dir / LEDGER_FILE).exists()):
            raise InvalidInput(f"there is no ledger in {data_dir}: check --data-dir")

        def master_key(is_new: bool) -> bytes:
            if is_new and not create:
                raise InvalidInput("there is no ledger in that database")
            if key is not None:
                return parse_key(key)
            return os.urandom(32) if data_dir is None else key_in(data_dir, create=is_new)

        database = database_for(data_dir, url)
        try:
            return cls(database, master_key)
        except BaseException:
            database.close()
            raise

    def rotate(self, key: bytes, keep: Callable[[], None] = lambda: None) -> None:
        """Changes the master key. Both keys open the ledger until `keep` has put the new one away."""
        with self.database.exclusive() as connection:
            self.require_own_ledger(connection)
            added = self._wrap(connection, Seal(key))
        with self.database.exclusive() as connection:
            if not connection.scalar(select(func.count()).where(_KEYS.sealed == added)):
                raise Unavailable("the key was changed by someone else meanwhile: try again")
            keep()
            connection.execute(delete(tables.keys).where(_KEYS.sealed != added))

    def require_own_ledger(self, connection: Connection) -> None:
        if connection.scalar(select(_KEYS.ledger).limit(1)) != self.id:
            raise Unavailable("the database now holds another ledger: restart the guard, with that one's key")

    def tag(self, workspace: str) -> str:
        return self._names.name(workspace)

    def name(self, workspace: str, kind: str, name: str) -> str:
        """Of a record's row."""
        return self._names.name(workspace, kind, name)

    def fingerprints(self, workspace: str) -> Fingerprints:
        return Fingerprints(self._fingerprint_key + self.tag(workspace).encode())

    def workspaces(self) -> list[str]:
        with self.database.reading() as connection:
            self.require_own_ledger(connection)
            rows = connection.execute(select(_HEADS.workspace, _HEADS.sealed)).all()
        return sorted(self.seal.open(sealed, tag).decode() for tag, sealed in rows)

    def drop_old_pages(self) -> None:
        """SQLite's log holds earlier versions of rows, still encrypted, until it is emptied."""
        if self.database.is_sqlite:
            self.database.run("PRAGMA wal_checkpoint(TRUNCATE)", ())

    def _wrap(self, connection: Connection, master: Seal) -> bytes:
        number = (connection.scalar(select(func.max(_KEYS.id))) or 0) + 1
        sealed = master.close(self._secrets, "keys")
        connection.execute(insert(tables.keys).values(id=number, ledger=self.id, sealed=sealed))
        return sealed


def database_for(data_dir: Path | None, url: str | None) -> Database:
    try:
        if data_dir is not None:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"cannot use the data folder {data_dir}: {error.strerror}") from None
    return Database(url or (IN_MEMORY if data_dir is None else data_dir / LEDGER_FILE))


def _unwrapped(master: Seal, wrapped: Sequence[bytes]) -> bytes:
    """There is more than one only while the key is being rotated."""
    for sealed in wrapped:
        with suppress(Unavailable):
            return master.open(sealed, "keys")
    raise Unavailable("the key is wrong: it does not open this ledger. Check GUARD_KEY and ledger.key")
