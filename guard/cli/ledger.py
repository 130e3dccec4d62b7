"""`guard ledger`: look after the store. Every command is safe while the guard is serving."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.admin import OWN_WORKSPACE
from guard.cli.options import DEFAULT_DATA_DIR, Database, DataDir, Policies, guard_for
from guard.core.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from guard.ledger.store import Store
    from guard.server.settings import Settings

ledger = typer.Typer(
    no_args_is_help=True, help="Inspect, back up and restore the ledger, and rotate its key."
)


@ledger.command()
def status(data_dir: DataDir = None, database: Database = None) -> None:
    """Check that every record opens, and count them."""
    from guard.ledger.backup import verify

    with _store(_settings(data_dir, database)) as store:
        counts, place = verify(store), store.database.file or "PostgreSQL"
        typer.echo(f"Ledger {store.id[:8]} in {place}, format {store.database.format()}: every record opens.")
    for name, kinds in counts.items():
        listed = ", ".join(f"{kind} {count}" for kind, count in sorted(kinds.items()))
        typer.echo(f"  {'the console' if name == OWN_WORKSPACE else repr(name)}: {listed or 'empty'}")


@ledger.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")],
    data_dir: DataDir = None,
    database: Database = None,
) -> None:
    """Write a consistent, encrypted copy. The key is not in it."""
    from guard.ledger.backup import back_up

    with _store(_settings(data_dir, database)) as store:
        typer.echo(f"Wrote {back_up(store, file)} records to {file}. Keep the key somewhere else.")


@ledger.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `guard ledger backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Discard the ledger that is there.")] = False,
    data_dir: DataDir = None,
    database: Database = None,
) -> None:
    """Load a backup into SQLite or PostgreSQL. It needs the key that it was made under."""
    from guard.ledger import backup as backups
    from guard.ledger.keys import key_in, parse_key
    from guard.ledger.store import database_for

    settings = _settings(data_dir, database)
    if settings.key is not None:
        key = parse_key(settings.key)
    elif settings.data_dir is not None:
        key = key_in(settings.data_dir, create=False)
    else:
        raise InvalidInput("set GUARD_KEY to the backup's key")
    with closing(database_for(settings.data_dir, settings.database)) as target:
        count = backups.restore(file, key, target, replace=replace)
    typer.echo(f"Restored {count} records. Send again the events that came after the backup.")


@ledger.command()
def rotate_key(data_dir: DataDir = None, database: Database = None) -> None:
    """Replace the master key: in its file, or from GUARD_KEY to GUARD_NEW_KEY."""
    from guard.ledger.keys import KEY_FILE, new_key, parse_key, replace_key_in

    settings, given = _settings(data_dir, database), os.environ.get("GUARD_NEW_KEY")
    folder = settings.data_dir
    with _store(settings) as store:
        if settings.key is None and folder is not None:
            key = given or new_key()
            store.rotate(parse_key(key), lambda: replace_key_in(folder, key))
            typer.echo(f"The new key is in {folder / KEY_FILE}.")
        elif given:
            store.rotate(parse_key(given))
            typer.echo("The key is changed. Set GUARD_KEY to the new one before any replica next starts.")
        else:
            raise InvalidInput("set GUARD_NEW_KEY to the new key: make one with `openssl rand -base64 32`")
    typer.echo("Earlier backups open with the old key only: make a new one now.")


@ledger.command()
def reread(
    workspace: Annotated[str | None, typer.Option(help="Default: all of them.")] = None,
    data_dir: DataDir = None,
    database: Database = None,
    policies: Policies = None,
) -> None:
    """Read stored messages again with this release's reader. It can be stopped and resumed."""
    settings = _settings(data_dir, database, policies)
    with _store(settings) as store:
        names = [name for name in store.workspaces() if name != OWN_WORKSPACE]
    if workspace is not None and workspace not in names:
        raise InvalidInput(f"there is no workspace {workspace!r}: `guard ledger status` lists them")
    with guard_for(settings, assisted=False) as guard:
        for name in names if workspace is None else [workspace]:
            typer.echo(f"{name!r}: {guard.reread(workspace=name)} messages read again")


def _settings(data_dir: Path | None, database: str | None, policies: Path | None = None) -> "Settings":
    from guard.server.settings import load_settings

    folder = data_dir or (None if database else DEFAULT_DATA_DIR)
    return load_settings(data_dir=folder, database=database, policies=policies)


@contextmanager
def _store(settings: "Settings") -> Iterator["Store"]:
    from guard.ledger.store import Store

    # A mistyped path must not pass for an empty ledger, least of all in a backup.
    store = Store.open(settings.data_dir, settings.database, settings.key, create=False)
    with closing(store.database):
        try:
            yield store
        except OSError as error:
            raise Unavailable(f"cannot write {error.filename}: {error.strerror}") from None
