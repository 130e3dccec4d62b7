"""`guard import`."""

import os
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli.chat import Workspace
from guard.cli.options import Database, DataDir, Policies, open_guard, reader_for

if TYPE_CHECKING:
    from guard import Guard
    from guard.chat.slack.export import Export
    from guard.chat.slack.importing import Survey
    from guard.client import Client

imports = typer.Typer(no_args_is_help=True, help="Tell the guard what was said before it was installed.")

_BATCH_SECONDS = 300
_MOST_CATEGORIES = 4


@imports.command("slack")
def slack(
    archive: Annotated[Path, typer.Argument(help="A Slack export, as a ZIP file.")],
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Store nothing; report what each channel's policy would protect."),
    ] = False,
    url: Annotated[
        str | None, typer.Option(help="Send it to a running guard, with GUARD_API_KEY, not to --data-dir.")
    ] = None,
    max_mib: Annotated[int, typer.Option(min=1, help="Refuse an archive that unpacks to more.")] = 1024,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    workspace: Workspace = "default",
) -> None:
    """Import a Slack export. It is safe to interrupt and to repeat."""
    from guard.chat.slack.export import Export
    from guard.chat.slack.importing import survey
    from guard.client import Client

    with ExitStack() as stack:
        export = stack.enter_context(closing(Export(archive, max_mib * 2**20)))
        surveys = [survey(export, one) for one in export.conversations]
        unread = _unread(export, surveys)
        if dry_run:
            scratch = stack.enter_context(_scratch_guard(policies))
            _import(Client(scratch, workspace=workspace), export, surveys)
            _report(scratch, workspace, surveys)
            typer.echo(unread, nl=False)
            return
        guard = url or stack.enter_context(open_guard(data_dir, database, policies))
        client = Client(
            guard, key=os.environ.get("GUARD_API_KEY"), workspace=workspace, timeout=_BATCH_SECONDS
        )
        _import(stack.enter_context(client), export, surveys)
    typer.echo(f"Imported {sum(one.messages for one in surveys)} messages in {len(surveys)} conversations.")
    typer.echo(unread, nl=False)


def _unread(export: "Export", surveys: list["Survey"]) -> str:
    counts = sum((one.unread for one in surveys), Counter[str]())
    lines = [*export.unread(), *(f"{reason}: {count}" for reason, count in counts.items())]
    return "Not read, and so not protected:\n" + "".join(f"  {line}\n" for line in lines) if lines else ""


def _scratch_guard(policies: Path | None) -> "Guard":
    from guard import Guard
    from guard.server.settings import load_settings

    return Guard.open(policies=policies, reader=reader_for(load_settings()))


def _import(client: "Client", export: "Export", surveys: list["Survey"]) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from guard.chat.slack.importing import import_conversation, import_people

    import_people(client, export, surveys)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task("Reading messages", total=sum(one.messages for one in surveys))
        for surveyed in surveys:
            import_conversation(client, export, surveyed, partial(progress.advance, task))


def _report(guard: "Guard", workspace: str, surveys: list["Survey"]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from guard.chat.protection import protection_of

    headings = ("Channel", "Kind", "Policy", "Messages", "Protected", "Categories")
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None)
    for conversation in (one.conversation for one in surveys):
        found = protection_of(guard, conversation.id, workspace)
        common = found.categories.most_common(_MOST_CATEGORIES)
        # In a DM, a category beside the id would tell the admin whose secret is what.
        categories = (
            "" if conversation.kind == "dm" else ", ".join(f"{name} {count}" for name, count in common)
        )
        table.add_row(
            f"#{conversation.name}" if conversation.name else conversation.id,
            conversation.declared_kind,
            ", ".join(found.policies),
            str(found.messages),
            str(found.protected),
            categories,
        )
    Console(markup=False, emoji=False, highlight=False).print(table)
    typer.echo(
        "Protected: withheld, in whole or part, from people who could not read it. Nothing was stored."
    )
