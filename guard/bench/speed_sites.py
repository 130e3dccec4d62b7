"""Where the speed benchmark keeps its ledgers: in files, or in schemas of a PostgreSQL database."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, make_url, select

from guard import Guard
from guard.core.errors import InvalidInput
from guard.ledger import tables
from guard.ledger.backup import restore
from guard.ledger.database import Database
from guard.ledger.keys import KEY_FILE, key_in
from guard.ledger.store import database_for
from guard.reader import Reader

_SCHEMA_BYTES = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"""


@dataclass(frozen=True, slots=True)
class Site:
    # It holds the key, and without a `url` the ledger.
    folder: Path
    url: str | None

    @property
    def options(self) -> tuple[str, ...]:
        return ("--database", self.url) if self.url else ()

    def open(self, reader: Reader) -> Guard:
        return Guard.open(self.folder, database=self.url, reader=reader)

    def copy_of(self, guard: Guard, source: "Site") -> None:
        guard.back_up(backup := source.folder.with_suffix(".backup"))
        with closing(database_for(self.folder, self.url)) as database:
            (self.folder / KEY_FILE).write_text((source.folder / KEY_FILE).read_text())
            restore(backup, key_in(self.folder, create=False), database, replace=False)

    def megabytes(self) -> int:
        if not self.url:
            return round(sum(file.stat().st_size for file in self.folder.iterdir()) / 1e6)
        with closing(Database(self.url)) as database, database.reading() as connection:
            return round(int(database.query(connection, _SCHEMA_BYTES)[0][0]) / 1e6)

    def last_audit_bytes(self) -> int:
        last = select(func.length(tables.audit.c.sealed)).order_by(tables.audit.c.id.desc()).limit(1)
        with closing(database_for(self.folder, self.url)) as database, database.reading() as connection:
            return int(connection.execute(last).scalar_one())


@contextmanager
def site(folder: Path, url: str | None) -> Iterator[Site]:
    """A schema is made for it and dropped afterwards, so nothing else in the database is touched."""
    if url is None:
        yield Site(folder, None)
        return
    if not url.startswith("postgres"):
        raise InvalidInput("--database must be PostgreSQL's: without it, SQLite is timed")
    schema = f"guard_speed_{secrets.token_hex(4)}"
    with closing(Database(url)) as database:
        database.run(f"CREATE SCHEMA {schema}", ())
        try:
            within = make_url(url).update_query_dict({"options": f"-csearch_path={schema}"})
            yield Site(folder, within.render_as_string(hide_password=False))
        finally:
            database.run(f"DROP SCHEMA {schema} CASCADE", ())
