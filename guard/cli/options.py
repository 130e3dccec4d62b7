"""The options that say which ledger a command works on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from guard import Guard
    from guard.reader import Reader
    from guard.server.settings import Settings

DEFAULT_DATA_DIR = Path("guard-data")

DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="GUARD_DATA_DIR",
        help="The folder of the ledger and its key.",
        show_default=str(DEFAULT_DATA_DIR),
    ),
]
Database = Annotated[
    str | None, typer.Option(envvar="GUARD_DATABASE", help="A PostgreSQL URL, to use in place of SQLite.")
]
Policies = Annotated[
    Path | None, typer.Option(envvar="GUARD_POLICIES", help="A folder of policies, added to the presets.")
]
Assist = Annotated[
    str | None,
    typer.Option(
        envvar="GUARD_ASSIST",
        metavar="MODEL",
        help="Have this model read restricted text. That text then goes to its provider: see docs/assist.md.",
    ),
]


def open_guard(data_dir: Path | None, database: str | None = None, policies: Path | None = None) -> "Guard":
    """Opens the ledger that the options name. The key, reader and limits come from GUARD_* variables."""
    from guard.server.settings import load_settings

    return guard_for(load_settings(data_dir=data_dir, database=database, policies=policies), assisted=False)


def guard_for(settings: "Settings", *, assisted: bool = True) -> "Guard":
    from guard import Guard

    return Guard.open(
        settings.data_dir or (None if settings.database else DEFAULT_DATA_DIR),
        policies=settings.policies,
        database=settings.database,
        key=settings.key,
        reader=reader_for(settings),
        limits=settings.limits,
        keep_withheld=settings.keep_withheld,
        assist=settings.assist_options if assisted else None,
    )


def reader_for(settings: "Settings") -> "Reader":
    from guard.reader import load_reader

    return load_reader(
        model_dir=settings.model_dir,
        # With --assist, a URL alone only says where that model is.
        llm_url=None if settings.assist and not settings.llm_model else settings.llm_url,
        llm_model=settings.llm_model,
        llm_key=settings.llm_key,
    )
