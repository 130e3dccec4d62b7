"""Checks a Slack app: its tokens, scopes and events, and the rosters of its channels."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import yaml
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from guard.chat.payloads import Json
from guard.chat.slack.lookups import Lookups
from guard.chat.slack.manifest import EVENTS, SCOPES
from guard.core.errors import Unavailable
from guard.doctor.diagnosis import Diagnosis, listed

# Half of what `conversations.members` allows a minute, since the bot needs it too.
_MOST_ROSTERS = 50
_REINSTALL = "add them under OAuth & Permissions, and reinstall the app"


def examine(api_url: str, token: str, manifest_file: Path | None) -> Iterator[Diagnosis]:
    web = WebClient(token, base_url=api_url, timeout=10)
    try:
        auth = web.auth_test()
    except (SlackApiError, OSError, ValueError) as error:
        yield _failure(
            "token", "SLACK_BOT_TOKEN", error, "copy the Bot User OAuth Token from OAuth & Permissions"
        )
        return
    if not auth.get("bot_id"):
        yield Diagnosis(
            "fail", "token", "SLACK_BOT_TOKEN is a user's token", "use the one that starts with xoxb-"
        )
        return
    yield Diagnosis(
        "ok", "token", f"Slack takes SLACK_BOT_TOKEN, for {auth.get('team') or auth.get('team_id')}"
    )
    granted = next((v for k, v in auth.headers.items() if k.lower() == "x-oauth-scopes"), None)
    if granted is None:
        yield Diagnosis(
            "warn", "scopes", "Slack did not list them", "compare them with `guard slack manifest`"
        )
    elif missing := sorted(set(SCOPES) - {one.strip() for one in granted.split(",")}):
        yield Diagnosis("fail", "scopes", f"missing: {', '.join(missing)}", _REINSTALL)
    else:
        yield Diagnosis("ok", "scopes", "the app has all that the guard needs")
    yield _delivery(web)
    yield _events(web, auth["bot_id"], manifest_file)
    yield _rosters(Lookups(web))


def _delivery(web: WebClient) -> Diagnosis:
    if app_token := os.environ.get("SLACK_APP_TOKEN"):
        try:
            web.apps_connections_open(app_token=app_token)
        except (SlackApiError, OSError) as error:
            return _failure(
                "delivery", "SLACK_APP_TOKEN", error, "make an app-level token with connections:write"
            )
        return Diagnosis("ok", "delivery", "Slack takes SLACK_APP_TOKEN, for Socket Mode")
    if os.environ.get("SLACK_SIGNING_SECRET"):
        return Diagnosis("ok", "delivery", "SLACK_SIGNING_SECRET is set; only a real request can test it")
    fix = "set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP"
    return Diagnosis("fail", "delivery", "no event could be taken", fix)


def _events(web: WebClient, bot_id: str, file: Path | None) -> Diagnosis:
    """A bot token cannot read its app's subscriptions, so they come from the manifest."""
    config_token = os.environ.get("SLACK_CONFIG_TOKEN")
    if file is None and not config_token:
        fix = "save the app's manifest from its settings and give --manifest, or set SLACK_CONFIG_TOKEN"
        return Diagnosis("warn", "events", "not checked: a bot token cannot read the subscriptions", fix)
    try:
        if file is not None:
            # JSON is YAML, but for the tabs that Slack indents it with.
            manifest = yaml.safe_load(file.read_bytes().replace(b"\t", b" "))
        else:
            app = web.bots_info(bot=bot_id)["bot"]["app_id"]
            manifest = web.apps_manifest_export(app_id=app, token=config_token)["manifest"]
        settings: Json = manifest.get("settings") or {}
        subscribed = set((settings.get("event_subscriptions") or {}).get("bot_events") or ())
        is_interactive = (settings.get("interactivity") or {}).get("is_enabled")
    except SlackApiError as error:
        return _failure("events", "SLACK_CONFIG_TOKEN", error, "make a new one: they last twelve hours")
    except (OSError, yaml.YAMLError, AttributeError, TypeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a Slack app's manifest"
        return Diagnosis(
            "fail", "events", f"the manifest cannot be read: {cause}", "save it again, as JSON or YAML"
        )
    # A mention also comes as a message.
    if missing := [one for one in EVENTS if one not in subscribed and one != "app_mention"]:
        fix = "add them under Event Subscriptions" + ("" if is_interactive else ", and turn on Interactivity")
        return Diagnosis("fail", "events", f"not subscribed to {', '.join(missing)}", fix)
    if not is_interactive:
        return Diagnosis("fail", "events", "consent buttons cannot work", "turn on Interactivity")
    return Diagnosis("ok", "events", "the app subscribes to all that the guard needs")


def _rosters(lookups: Lookups) -> Diagnosis:
    unreadable, tried = [], 0
    try:
        pages = lookups.pages(
            "users.conversations", types="public_channel,private_channel,mpim", exclude_archived=1
        )
        for channel in islice((one for page in pages for one in page["channels"]), _MOST_ROSTERS):
            name = f"#{channel['name']}" if channel.get("name") else channel["id"]
            try:
                if not lookups.get("conversations.members", channel=channel["id"], limit=1).get("members"):
                    unreadable.append(f"{name} (empty)")
            except SlackApiError as error:
                unreadable.append(f"{name} ({error.response.get('error')})")
            tried += 1
    except (SlackApiError, Unavailable, OSError) as error:
        cause = error.response.get("error") if isinstance(error, SlackApiError) else type(error).__name__
        if not unreadable:
            return Diagnosis(
                "warn", "rosters", f"stopped after {tried} channels: {cause}", "try again in a minute"
            )
    if unreadable:
        found = f"Slack does not give the members of {listed(unreadable)}, so they count as read by anyone"
        return Diagnosis("fail", "rosters", found, "grant the `read` scopes, and invite the bot again")
    return Diagnosis("ok", "rosters", f"Slack gives the members of the {tried} channels tried")


def _failure(subject: str, variable: str, error: Exception, fix: str) -> Diagnosis:
    if isinstance(error, SlackApiError):
        return Diagnosis("fail", subject, f"Slack refused {variable}: {error.response.get('error')}", fix)
    found = f"Slack cannot be reached ({type(error).__name__})"
    return Diagnosis("fail", subject, found, "check the network, HTTPS_PROXY and SLACK_API_URL")
