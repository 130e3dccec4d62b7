"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from guard.core.errors import InvalidInput, Unavailable

IN_MEMORY = "sqlite://"
_ALEMBIC = threading.Lock()
_MIGRATION_LOCK = 0x6775617264
# libpq would wait for many minutes on a server that has silently gone. The URL may set others.
_PATIENCE = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
# A frozen replica must not hold a workspace for ever, and the server's default must not undo durability.
_POSTGRES_WRITE = """SELECT set_config('lock_timeout', '60s', true),
set_config('idle_in_transaction_session_timeout', '120s', true),
set_config('synchronous_commit', {}, true)"""
_DURABLE = "replace(current_setting('synchronous_commit'), 'off', 'on')"
_REFUSALS = {
    "authentication failed": "it refused the user or password",
    "does not exist": "it has no such database or user",
    "too many clients": "it has no connections left",
}
# A connection loses its cache of pages when another writes, so the last one used is used again.
_SQLITE_POOL = {"pool_size": 10, "max_overflow": -1, "pool_use_lifo": True}


class Database:
    def __init__(self, url: str | Path) -> None:
        """A path names a SQLite file."""
        parsed = _parsed(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        in_memory = self.is_sqlite and parsed.database in (None, "", ":memory:")
        self.file = Path(parsed.database or "").resolve() if self.is_sqlite and not in_memory else None
        self._inode = None if self.file is None else _claim(self.file)
        self._engine = _sqlite(self.file) if self.is_sqlite else _postgres(parsed)
        # SQLite has one writer; waiting here is fairer and quicker than its own polling.
        self._writer: AbstractContextManager[object] = threading.RLock() if self.is_sqlite else nullcontext()
        self._reader = self._writer if in_memory else nullcontext()
        self._driver_error: type[Exception] = self._engine.dialect.loaded_dbapi.Error
        self._placeholder = "?" if self.is_sqlite else "%s"

    def run(self, statement: str, values: Sequence[object]) -> None:
        """One write by itself, which is not `durable`."""
        with self._failing_closed(), self._writer, self._engine.connect() as connection:
            self.change(connection, statement, [values])

    def query(self, connection: Connection, statement: str, values: Sequence[object] = ()) -> list[Any]:
        """Every decision makes many, and going straight to the driver takes a fifth of the time."""
        with self._driver_failing_closed():
            cursor = connection.connection.cursor()
            cursor.execute(statement.replace("?", self._placeholder), values)
            return list(cursor.fetchall())

    def change(self, connection: Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._driver_failing_closed():
            cursor, statement = connection.connection.cursor(), statement.replace("?", self._placeholder)
            if len(rows) == 1:
                cursor.execute(statement, rows[0])
            else:
                cursor.executemany(statement, rows)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees whatever is committed when it starts."""
        with self._failing_closed(), self._reader, self._engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every statement sees the same moment."""
        with self.reading() as connection:
            self._begin_snapshot(connection)
            yield connection

    def renew(self, snapshot: Connection) -> None:
        """Moves it on to the present."""
        snapshot.connection.rollback()
        self._begin_snapshot(snapshot)

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction. If not `durable`, it survives a crash of the process, but not of the machine."""
        with self._failing_closed(), self._writer, self._engine.connect() as connection:
            try:
                self._begin(connection, durable)
                yield connection
                connection.commit()
            finally:
                if self.is_sqlite and durable and not connection.invalidated:
                    connection.rollback()
                    connection.exec_driver_sql("PRAGMA synchronous=NORMAL")

    @contextmanager
    def exclusive(self) -> Iterator[Connection]:
        """A transaction that keeps out starting replicas, and other changes to the keys."""
        with self.writing() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """An exclusive transaction, in which the tables are up to date."""
        with self.exclusive() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option(
                "script_location", str(Path(__file__).parent / "migrations").replace("%", "%%")
            )
            try:
                # Alembic keeps its context in module globals.
                with _ALEMBIC:
                    command.upgrade(config, "head")
            except CommandError:
                raise Unavailable("this ledger was written by a newer release: upgrade the guard") from None
            yield connection

    def format(self) -> str:
        with self.reading() as connection:
            return str(connection.exec_driver_sql("SELECT version_num FROM guard_version").scalar())

    def close(self) -> None:
        self._engine.dispose()

    def _begin_snapshot(self, connection: Connection) -> None:
        # In memory there is one connection, and holding its lock is as good.
        if self._reader is not self._writer:
            begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
            self.change(connection, begin, [()])

    def _begin(self, connection: Connection, durable: bool) -> None:
        if not self.is_sqlite:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
            connection.exec_driver_sql(_POSTGRES_WRITE.format(_DURABLE if durable else "'off'"))
            return
        if durable:
            connection.exec_driver_sql("PRAGMA synchronous=FULL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def _failing_closed(self) -> Iterator[None]:
        # Open connections would go on writing to a file that nobody will read again.
        if self.file is not None and _inode(self.file) != self._inode:
            raise Unavailable(
                f"{self.file} was removed or replaced while in use: restart the guard. "
                "`guard ledger restore` needs no restart"
            )
        with self._driver_failing_closed():
            yield

    @contextmanager
    def _driver_failing_closed(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, self._driver_error) as error:
            raise Unavailable(f"the ledger's database failed: {_cause(error)}") from None


def _parsed(url: str | Path) -> URL:
    if isinstance(url, Path):
        return URL.create("sqlite", database=str(url))
    try:
        parsed = make_url(url.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        raise InvalidInput("the database URL is not valid: write postgresql://USER@HOST/NAME") from None
    if parsed.get_backend_name() not in ("postgresql", "sqlite"):
        raise InvalidInput("the database must be PostgreSQL or SQLite")
    return parsed


def _postgres(url: URL) -> Engine:
    # Transactions are begun by hand, so that a lone statement costs one round trip and not three.
    arguments = {name: value for name, value in _PATIENCE.items() if name not in url.query}
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=15,
            pool_timeout=30,
            connect_args=arguments,
        )
    except ImportError:
        raise Unavailable("PostgreSQL needs the extra: pip install 'chat-privacy-guard[postgres]'") from None


def _sqlite(file: Path | None) -> Engine:
    engine = create_engine(
        IN_MEMORY if file is None else _parsed(file),
        hide_parameters=True,
        connect_args={"check_same_thread": False, "timeout": 30},
        **({"poolclass": StaticPool} if file is None else _SQLITE_POOL),
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA secure_delete=ON")
    # In kilobytes: room for the upper levels of the index of a million messages.
    connection.execute("PRAGMA cache_size=-8000")


def _claim(file: Path) -> int | None:
    """Makes the file for its owner alone. SQLite gives its side files the same mode."""
    try:
        with suppress(FileExistsError):
            file.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise Unavailable(f"cannot make {file}: {error.strerror}") from None
    return _inode(file)


def _inode(file: Path) -> int | None:
    try:
        return os.stat(file).st_ino
    except OSError:
        return None


def _cause(error: Exception) -> str:
    """SQLite's own wording is fixed ("database or disk is full"); a server's may quote anything."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, sqlite3.Error):
        return str(cause)
    if type(cause).__name__ != "OperationalError":
        return type(cause).__name__
    known = (said for phrase, said in _REFUSALS.items() if phrase in str(cause))
    return next(known, "it cannot be reached")
