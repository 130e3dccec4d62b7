"""`guard teams`."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from guard.cli import chat
from guard.cli.options import Assist, Database, DataDir, Policies
from guard.core.errors import InvalidInput

teams = typer.Typer()


@teams.callback(invoke_without_command=True)
def run(
    context: typer.Context,
    upstream: chat.Upstream = None,
    model: chat.Model = None,
    instructions: chat.Instructions = None,
    host: chat.Host = "127.0.0.1",
    port: chat.Port = 3978,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    assist: Assist = None,
    workspace: chat.Workspace = "default",
) -> None:
    """Run a guarded Teams assistant.

    Set CLIENT_ID, CLIENT_SECRET and TENANT_ID to those of the bot's app registration.
    """
    if context.invoked_subcommand:
        return
    chat.require_extra("teams", "microsoft_teams")
    credentials = {
        "client_id": chat.variable("CLIENT_ID", "the bot's application id"),
        "client_secret": chat.variable("CLIENT_SECRET", "the bot's client secret"),
        "tenant_id": chat.variable("TENANT_ID", "your directory's id"),
    }
    ledger = {"data_dir": data_dir, "policies": policies, "database": database, "assist": assist}
    with chat.open_assistant(upstream, model, instructions, workspace, **ledger) as (assistant, server):
        from guard.chat.teams.bot import create_bot
        from guard.chat.teams.middleware import TeamsGuard

        app, served = create_bot(assistant, **credentials)
        with TeamsGuard(app, server.client, journal=chat.journal_of(server.settings)):
            path = app.server.messaging_endpoint
            chat.serve(server.beside(served, [path]), host, port, path)


@teams.command()
def manifest(
    client_id: Annotated[UUID, typer.Option(envvar="CLIENT_ID", help="The bot's application id.")],
    url: Annotated[str, typer.Option(help="A page of yours that describes the bot and its terms.")],
    name: chat.AppName = "Assistant",
    output: Annotated[Path, typer.Option(help="Where to write the package.")] = Path("teams-app.zip"),
) -> None:
    """Write the app package to upload to Teams."""
    chat.require_extra("teams", "microsoft_teams")
    from guard.chat.teams.manifest import manifest, write_package

    if not url.startswith("https://"):
        raise InvalidInput("--url must start with https://")
    try:
        write_package(output, manifest(name, str(client_id), url))
    except OSError as error:
        raise InvalidInput(f"cannot write {output}: {error.strerror}") from None
    typer.echo(f"Wrote {output}")
