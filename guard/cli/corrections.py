"""`guard corrections`. The commands work on the ledger itself, and a running server follows at once."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from guard.cli.options import Database, DataDir, Policies
from guard.cli.workspace import WorkspaceName, open_workspace

corrections = typer.Typer(
    no_args_is_help=True, help="Correct what was wrongly withheld, or wrongly let through."
)

DecisionId = Annotated[str, typer.Argument(help="An id from X-Guard-Decision or `guard audit`.")]
Number = Annotated[int | None, typer.Option(min=0, help="One finding, counted from 0.")]


@corrections.command()
def harmless(
    decision: DecisionId,
    finding: Number = None,
    data_dir: DataDir = None,
    database: Database = None,
    policies: Policies = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Let what a decision withheld, and its near copies, through from now on."""
    with open_workspace(data_dir, database, workspace, policies) as guard:
        _show(asdict(guard.rights.mark_harmless(decision, finding, workspace=workspace)))


@corrections.command()
def personal(
    channel: Annotated[str, typer.Argument(help="The id of the channel where it was said.")],
    message: Annotated[str, typer.Argument(help="The message's id.")],
    category: Annotated[str | None, typer.Option(help="Such as health.")] = None,
    data_dir: DataDir = None,
    database: Database = None,
    policies: Policies = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Protect a message from now on."""
    with open_workspace(data_dir, database, workspace, policies) as guard:
        _show(asdict(guard.rights.mark_personal(channel, message, category, workspace=workspace)))


@corrections.command("list")
def list_all(
    data_dir: DataDir = None, database: Database = None, workspace: WorkspaceName = "default"
) -> None:
    """List the corrections in force, newest first. They hold nobody's words."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show([asdict(one) for one in guard.rights.corrections(workspace=workspace)])


@corrections.command()
def undo(
    correction: Annotated[str, typer.Argument(help="An id from `list`.")],
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Take a correction back."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show(asdict(guard.rights.undo_correction(correction, workspace=workspace)))


@corrections.command()
def reveal(
    decision: DecisionId,
    finding: Number = None,
    data_dir: DataDir = None,
    database: Database = None,
    workspace: WorkspaceName = "default",
) -> None:
    """Print the words that a recent decision withheld. This is audited."""
    with open_workspace(data_dir, database, workspace) as guard:
        _show([asdict(one) for one in guard.rights.reveal_withheld(decision, finding, workspace=workspace)])


@corrections.command()
def export(data_dir: DataDir = None, database: Database = None, workspace: WorkspaceName = "default") -> None:
    """Print the corrections as a scenario file for `guard bench`. It holds people's words, and is audited."""
    with open_workspace(data_dir, database, workspace) as guard:
        scenarios = guard.rights.correction_scenarios(workspace=workspace)
    for scenario in scenarios:
        typer.echo(json.dumps(scenario))
    if not scenarios:
        typer.echo("No correction still has its words, so there is nothing to export.", err=True)


def _show(result: object) -> None:
    # Escaped to ASCII, so that nobody's words can drive the terminal.
    typer.echo(json.dumps(result, indent=2))
