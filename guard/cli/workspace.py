"""Opens a ledger that must already exist, so that a mistyped name is an error and not an empty answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli.options import DEFAULT_DATA_DIR, open_guard
from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard import Guard

WorkspaceName = Annotated[str, typer.Option("--workspace", envvar="GUARD_WORKSPACE", help="The tenant.")]


@contextmanager
def open_workspace(
    data_dir: Path | None, database: str | None, workspace: str | None, policies: Path | None = None
) -> Iterator["Guard"]:
    from guard.ledger.store import LEDGER_FILE

    folder = data_dir or DEFAULT_DATA_DIR
    if database is None and not (folder / LEDGER_FILE).is_file():
        raise InvalidInput(f"there is no ledger in {folder}: give the server's --data-dir or --database")
    with open_guard(data_dir, database, policies) as guard:
        if workspace is not None and workspace not in guard.inspector.workspaces():
            raise InvalidInput(f"the ledger has no workspace {workspace!r}: name one with --workspace")
        yield guard
