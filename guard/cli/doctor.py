"""`guard doctor`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli import chat
from guard.cli.options import DEFAULT_DATA_DIR, Database, DataDir, Policies
from guard.cli.slack import SLACK_API, ApiUrl

if TYPE_CHECKING:
    from guard.doctor.diagnosis import Diagnosis


def doctor(
    upstream: Annotated[
        str | None, typer.Option(envvar="GUARD_UPSTREAM", help="The provider's base URL.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(envvar="GUARD_URL", help="A running guard, to check as well.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(help="The Slack app's manifest, or the Teams app's package.")
    ] = None,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    api_url: ApiUrl = SLACK_API,
    login_url: Annotated[
        str, typer.Option(envvar="TEAMS_LOGIN_URL", help="Microsoft's sign-in, for a Teams bot.")
    ] = "https://login.microsoftonline.com",
) -> None:
    """Check a deployment, and say what to fix. Run it with the bot's options and environment."""
    from guard.doctor import deployment
    from guard.server.settings import load_settings

    folder = data_dir or (None if database else DEFAULT_DATA_DIR)
    settings = load_settings(upstream=upstream, data_dir=folder, policies=policies, database=database)

    def examine() -> Iterator["Diagnosis"]:
        yield from _platform(api_url, login_url, manifest)
        yield from deployment.upstream(settings)
        if url:
            yield deployment.running_guard(url, settings)
        yield deployment.policies(settings.policies)
        yield from deployment.ledger(settings)
        yield from deployment.journal(chat.journal_of(settings))

    statuses = []
    for one in examine():
        statuses.append(one.status)
        lines = [*one.found.splitlines(), *([f"Fix: {one.fix}."] if one.fix else [])]
        typer.echo(f"{one.status.upper():<5} {one.subject:<12} " + f"\n{'':19}".join(lines))
    typer.echo(f"\nTo fix: {statuses.count('fail')}. Warnings: {statuses.count('warn')}.")
    if "fail" in statuses:
        raise typer.Exit(1)


def _platform(api_url: str, login_url: str, manifest: Path | None) -> Iterator["Diagnosis"]:
    from guard.doctor.diagnosis import Diagnosis

    if token := os.environ.get("SLACK_BOT_TOKEN", "").strip():
        chat.require_extra("slack", "slack_sdk")
        from guard.doctor import slack

        yield from slack.examine(api_url, token, manifest)
    elif os.environ.get("SLACK_APP_TOKEN") or os.environ.get("SLACK_SIGNING_SECRET"):
        yield Diagnosis(
            "fail", "token", "SLACK_BOT_TOKEN is not set", "set it to the token that starts with xoxb-"
        )
    elif os.environ.get("CLIENT_ID"):
        chat.require_extra("teams", "microsoft_teams")
        from guard.doctor import teams

        yield from teams.examine(login_url, manifest)
    else:
        yield Diagnosis(
            "skip", "token", "neither SLACK_BOT_TOKEN nor CLIENT_ID is set, so no platform is checked"
        )
