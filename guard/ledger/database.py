"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from guard.errors import InvalidInput, Unavailable

IN_MEMORY = "sqlite://"
_MIGRATION_LOCK = 0x6775617264


class Database:
    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self.is_sqlite = self._engine.dialect.name == "sqlite"
        # SQLite has one writer; waiting here is fairer and quicker than its own polling.
        self._writer: AbstractContextManager[object] = threading.RLock() if self.is_sqlite else nullcontext()
        self._reader = self._writer if url == IN_MEMORY else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _failing_closed(), self._reader, self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction. One that is not `durable` survives a crash of the process, but not of the machine."""
        with _failing_closed(), self._writer, self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif not durable:
                connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Brings the tables up to date, and keeps other starting replicas out until the block ends."""
        with self.writing() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            config = Config(attributes={"connection": connection})
            config.set_main_option(
                "script_location", str(Path(__file__).parent / "migrations").replace("%", "%%")
            )
            try:
                command.upgrade(config, "head")
            except CommandError:
                raise Unavailable("this ledger was written by a newer release: upgrade the guard") from None
            yield connection

    def close(self) -> None:
        self._engine.dispose()


def _engine(url: str) -> Engine:
    try:
        parsed = make_url(url.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        raise InvalidInput("the database URL is not valid: write postgresql://USER@HOST/NAME") from None
    if parsed.get_backend_name() == "postgresql":
        try:
            return create_engine(
                parsed.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_pre_ping=True,
                pool_timeout=10,
                connect_args={"connect_timeout": 5},
            )
        except ImportError:
            raise Unavailable(
                "PostgreSQL needs the extra: pip install 'chat-privacy-guard[postgres]'"
            ) from None
    if parsed.get_backend_name() != "sqlite":
        raise InvalidInput("the database must be PostgreSQL or SQLite")
    pool = {"poolclass": StaticPool} if url == IN_MEMORY else {"max_overflow": -1}
    engine = create_engine(
        parsed, hide_parameters=True, connect_args={"check_same_thread": False, "timeout": 30}, **pool
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA secure_delete=ON")


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        # SQLite's own wording is fixed ("database or disk is full"); a server's may quote anything.
        detail = str(cause) if isinstance(cause, sqlite3.Error) else type(cause).__name__
        raise Unavailable(f"the ledger's database failed: {detail}") from None
