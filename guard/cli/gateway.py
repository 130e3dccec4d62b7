"""`guard gateway`."""

import os
from typing import Annotated
from urllib.parse import urlsplit

import typer

from guard.cli import chat
from guard.cli.options import Assist, Database, DataDir, Policies
from guard.cli.slack import SLACK_API, ApiUrl, sign_in
from guard.core.errors import InvalidInput

gateway = typer.Typer(no_args_is_help=True, help="Guard a bot in any language, with no change to its code.")


@gateway.command("slack")
def slack(
    bot: Annotated[
        str | None,
        typer.Option(
            envvar="GUARD_BOT", help="Where the bot takes Slack's requests. Not needed in Socket Mode."
        ),
    ] = None,
    upstream: Annotated[
        str | None, typer.Option(envvar="GUARD_UPSTREAM", help="The provider's base URL.")
    ] = None,
    host: chat.Host = "127.0.0.1",
    port: chat.Port = 8000,
    own_url: Annotated[
        str | None,
        typer.Option(
            envvar="GUARD_OWN_URL", help="Where the bot reaches the gateway, if not at --host and --port."
        ),
    ] = None,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    assist: Assist = None,
    workspace: chat.Workspace = "default",
    api_url: ApiUrl = SLACK_API,
    roles: Annotated[
        list[str] | None,
        typer.Option("--role", envvar="GUARD_ROLES", help="A role for policies: U123=hr. Repeatable."),
    ] = None,
    roster_seconds: Annotated[
        float, typer.Option(envvar="GUARD_ROSTER_SECONDS", min=0, help="How long a roster is trusted.")
    ] = 60,
    consent: Annotated[
        bool, typer.Option(envvar="GUARD_CONSENT", help="Consent requests and privacy commands.")
    ] = True,
    previews: Annotated[
        bool, typer.Option(envvar="GUARD_PREVIEWS", help="Let Slack fetch links in replies.")
    ] = False,
    broadcasts: Annotated[
        bool, typer.Option(envvar="GUARD_BROADCASTS", help="Let replies notify @channel.")
    ] = False,
    binary_files: Annotated[
        bool, typer.Option(envvar="GUARD_BINARY_FILES", help="Pass on, unchecked, files that are not text.")
    ] = False,
) -> None:
    """Stand between Slack, a bot and its model.

    Set the bot's SLACK_BOT_TOKEN, and its SLACK_SIGNING_SECRET for HTTP or SLACK_APP_TOKEN for Socket Mode.
    """
    for package in ("slack_sdk", "websockets", "python_multipart"):
        chat.require_extra("slack", package)
    from guard.chat.bridge import Options
    from guard.chat.gateway.app import create_gateway
    from guard.chat.gateway.workspace import GatewaySettings
    from guard.chat.spool import Spool
    from guard.server import running
    from guard.server.access import is_loopback
    from guard.server.settings import load_settings

    settings = load_settings(
        upstream=upstream, data_dir=data_dir, policies=policies, database=database, assist=assist
    )
    if settings.upstream is None and settings.anthropic_upstream is None:
        raise InvalidInput("name the model's provider with --upstream URL")
    if settings.api_key is None and not is_loopback(host):
        raise InvalidInput(f"listening on {host} needs a key: set GUARD_API_KEY, or use 127.0.0.1")
    if own_url is None and host in ("0.0.0.0", "::"):
        raise InvalidInput(
            f"listening on {host} needs --own-url, the address at which the bot reaches the gateway"
        )
    for name, url in (("--bot", bot), ("--own-url", own_url), ("--api-url", api_url)):
        if url is not None and (urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname):
            raise InvalidInput(f"{name} must be a URL such as http://127.0.0.1:3000")
    options = Options(roster_seconds, _by_person(roles or []), consent)
    token = chat.variable("SLACK_BOT_TOKEN", "the app's bot token, which starts with xoxb-")
    app_token, secret = (
        os.environ.get("SLACK_APP_TOKEN") or None,
        os.environ.get("SLACK_SIGNING_SECRET") or None,
    )
    if bot and not app_token:
        secret = chat.variable("SLACK_SIGNING_SECRET", "the app's signing secret, or set SLACK_APP_TOKEN")
    with running.listen(host, port) as listener:
        own_url = own_url or running.url_of(listener)
        if api_url.startswith((f"{own_url}/", f"http://localhost:{port}/")):
            raise InvalidInput("SLACK_API_URL points at the gateway itself: set it for the bot alone")
        sign_in(api_url, token, app_token)
        own = GatewaySettings(
            token, own_url, api_url, bot, secret, app_token, previews, broadcasts, binary_files
        )
        with chat.open_server(settings, workspace) as server:
            app = create_gateway(server, own, options, Spool(chat.journal_of(settings), f"slack {workspace}"))
            listener.listen()
            typer.echo(f"Listening on {running.url_of(listener)}", err=True)
            typer.echo(
                f"Give the bot {own_url}/api/ as Slack's API, and {own_url}/v1 as its model's.", err=True
            )
            running.serve(app, listener, sockets=True)


def _by_person(roles: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for person, _, role in (one.partition("=") for one in roles):
        if not (person and role):
            raise InvalidInput("--role must look like U123=hr")
        found.setdefault(person, []).append(role)
    return found
