"""`guard slack`."""

import asyncio
import json
import os
import signal
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli import chat
from guard.cli.options import Assist, Database, DataDir, Policies
from guard.core.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from slack_bolt.async_app import AsyncApp

slack = typer.Typer()


@slack.callback(invoke_without_command=True)
def run(
    context: typer.Context,
    upstream: chat.Upstream = None,
    model: chat.Model = None,
    instructions: chat.Instructions = None,
    host: chat.Host = "127.0.0.1",
    port: chat.Port = 3000,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    assist: Assist = None,
    workspace: chat.Workspace = "default",
    api_url: Annotated[
        str, typer.Option(envvar="SLACK_API_URL", help="Slack's Web API.")
    ] = "https://slack.com/api/",
) -> None:
    """Run a guarded Slack assistant.

    Set SLACK_BOT_TOKEN, and SLACK_APP_TOKEN for Socket Mode or SLACK_SIGNING_SECRET for HTTP.
    """
    if context.invoked_subcommand:
        return
    chat.require_extra("slack", "slack_bolt")
    token = chat.variable("SLACK_BOT_TOKEN", "the app's bot token, which starts with xoxb-")
    app_token, secret = os.environ.get("SLACK_APP_TOKEN"), None
    if not app_token:
        secret = chat.variable("SLACK_SIGNING_SECRET", "the app's signing secret, or set SLACK_APP_TOKEN")
    _sign_in(api_url, token, app_token)
    ledger = {"data_dir": data_dir, "policies": policies, "database": database, "assist": assist}
    with chat.open_assistant(upstream, model, instructions, workspace, **ledger) as (assistant, client):
        from guard.chat.slack.bot import create_bot, over_http
        from guard.chat.slack.manifest import PATH
        from guard.chat.slack.middleware import SlackGuard

        app = create_bot(assistant, token, secret, api_url)
        with SlackGuard(app, client):
            if app_token:
                asyncio.run(_over_socket(app, app_token))
            else:
                chat.serve(over_http(app), host, port, PATH)


@slack.command()
def manifest(
    url: Annotated[str | None, typer.Option(help="The bot's public URL. Leave out for Socket Mode.")] = None,
    name: chat.AppName = "Assistant",
) -> None:
    """Print the manifest to create the Slack app from."""
    from guard.chat.slack.manifest import manifest

    if url is not None and not url.startswith("https://"):
        raise InvalidInput("--url must start with https://")
    typer.echo(json.dumps(manifest(name, url), indent=2))


def _sign_in(api_url: str, token: str, app_token: str | None) -> None:
    """Bolt would start with a wrong token, and then fail on every event."""
    from slack_sdk import WebClient
    from slack_sdk.errors import SlackApiError

    web, name = WebClient(token, base_url=api_url), "SLACK_BOT_TOKEN"
    try:
        web.auth_test()
        if app_token:
            name = "SLACK_APP_TOKEN"
            web.apps_connections_open(app_token=app_token)
    except SlackApiError as error:
        raise InvalidInput(f"Slack refused {name}: {error.response.get('error')}") from None
    except OSError as error:
        raise Unavailable(f"cannot reach Slack ({type(error).__name__})") from None


async def _over_socket(app: "AsyncApp", app_token: str) -> None:
    from guard.chat.slack.bot import over_socket

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    typer.echo("Connecting to Slack in Socket Mode", err=True)
    await over_socket(app, app_token, stop)
