"""Copies a ledger, still encrypted, to and from a SQLite file. Both are safe while the guard runs."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, Table, delete, func, insert, select

from guard.core.errors import InvalidInput, Unavailable
from guard.ledger import tables
from guard.ledger.database import Database
from guard.ledger.keys import sync_folder
from guard.ledger.rows import Rows
from guard.ledger.store import LEDGER_FILE, Store
from guard.ledger.upgrade import upgrade

_PAGE = 2000


def back_up(store: Store, file: Path) -> int:
    """Writes the ledger as of one moment, and returns its number of records. The key is not in it."""
    if file.exists():
        raise InvalidInput(f"{file} already exists: name a new file")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder) / LEDGER_FILE
            with (
                closing(Database(draft)) as copy,
                store.database.snapshot() as source,
                copy.migrating() as to,
            ):
                count = _copy(source, to)
            os.replace(draft, file)
        sync_folder(file.parent)
    except OSError as error:
        raise Unavailable(f"cannot write {file}: {error.strerror}") from None
    return count


def restore(file: Path, key: bytes, target: Database, *, replace: bool) -> int:
    """Puts a backup in the target's place, all at once, after checking that all its records open."""

    def master_key(is_new: bool) -> bytes:
        if is_new:
            raise InvalidInput(f"{file} is not a backup of a ledger")
        return key

    with tempfile.TemporaryDirectory() as folder:
        try:
            # An older format is upgraded in this copy, and the backup stays as it is.
            draft = shutil.copyfile(file, Path(folder) / LEDGER_FILE)
        except OSError as error:
            raise InvalidInput(f"cannot read {file}: {error.strerror}") from None
        with closing(Database(draft)) as copy:
            store = Store(copy, master_key)
            upgrade(store)
            verify(store)
            with copy.snapshot() as source, target.migrating() as to:
                if not target.is_sqlite:
                    to.exec_driver_sql(f"LOCK {tables.workspaces.name} IN EXCLUSIVE MODE")
                if not replace and to.scalar(select(func.count()).select_from(tables.records)):
                    raise InvalidInput("there is already a ledger there: add --replace to discard it")
                return _copy(source, to)


def verify(store: Store) -> dict[str, dict[str, int]]:
    """Decrypts and reads every record and the index, and counts each workspace's by kind."""
    counts: dict[str, dict[str, int]] = {name: {} for name in store.workspaces()}
    with store.database.snapshot() as connection:
        for name, kinds in counts.items():
            for (kind, _), record in Rows(store, connection, name).changes():
                if record is not None:
                    kinds[kind] = kinds.get(kind, 0) + 1
        for term, sealed in _paged(connection, tables.index, tables.index.columns):
            store.seal.open(sealed, str(term))
    return counts


def _copy(source: Connection, target: Connection) -> int:
    for table in tables.metadata.sorted_tables:
        target.execute(delete(table))
        # The target numbers the audit trail itself, so that its sequence stays ahead.
        columns = [column for column in table.columns if column is not table.autoincrement_column]
        names, rows = [column.name for column in columns], _paged(source, table, columns)
        while batch := [dict(zip(names, row, strict=True)) for row in islice(rows, _PAGE)]:
            target.execute(insert(table), batch)
    return target.scalar(select(func.count()).select_from(tables.records)) or 0


def _paged(source: Connection, table: Table, columns: Iterable[Column[Any]]) -> Iterator[tuple[Any, ...]]:
    (order,) = table.primary_key
    page = select(order.label("place"), *columns).order_by(order).limit(_PAGE)
    rows = source.execute(page).all()
    while rows:
        yield from (row[1:] for row in rows)
        rows = source.execute(page.where(order > rows[-1].place)).all()
