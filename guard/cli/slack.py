"""`guard slack`."""

import json
import os
from typing import Annotated

import typer

from guard.cli import chat
from guard.cli.options import Assist, Database, DataDir, Policies
from guard.core.errors import InvalidInput, Unavailable

SLACK_API = "https://slack.com/api/"
ApiUrl = Annotated[str, typer.Option(envvar="SLACK_API_URL", help="Slack's Web API.")]
_USUAL_PORT = 3000

slack = typer.Typer()


@slack.callback(invoke_without_command=True)
def run(
    context: typer.Context,
    upstream: chat.Upstream = None,
    model: chat.Model = None,
    instructions: chat.Instructions = None,
    host: chat.Host = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(envvar="GUARD_PORT", min=0, max=65535, help="0 picks a free one.", show_default="3000"),
    ] = None,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    assist: Assist = None,
    workspace: chat.Workspace = "default",
    api_url: ApiUrl = SLACK_API,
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
    sign_in(api_url, token, app_token)
    ledger = {"data_dir": data_dir, "policies": policies, "database": database, "assist": assist}
    with chat.open_assistant(upstream, model, instructions, workspace, **ledger) as (assistant, server):
        from guard.chat.slack.bot import create_bot, on_socket, over_http
        from guard.chat.slack.manifest import PATH
        from guard.chat.slack.middleware import SlackGuard

        app = create_bot(assistant, token, secret, api_url)
        with SlackGuard(app, server.client, journal=chat.journal_of(server.settings)):
            if app_token:
                typer.echo("Connecting to Slack in Socket Mode", err=True)
                served = server.beside(on_socket(app, app_token), [])
                chat.serve(served, host, _free_port(host) if port is None else port, "")
            else:
                served = server.beside(over_http(app), [PATH])
                chat.serve(served, host, _USUAL_PORT if port is None else port, PATH)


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


def sign_in(api_url: str, token: str, app_token: str | None) -> None:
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


def _free_port(host: str) -> int:
    """Slack does not call a Socket Mode bot, so several on one machine need not be given a port each."""
    from guard.server.running import listen

    try:
        with listen(host, _USUAL_PORT):
            return _USUAL_PORT
    except Unavailable:
        return 0
