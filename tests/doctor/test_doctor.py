import json
import re
from urllib.parse import parse_qsl

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from typer.testing import CliRunner

from guard import Guard
from guard.chat.slack.manifest import SCOPES, manifest
from guard.chat.teams import manifest as teams_manifest
from guard.cli import app
from guard.ledger.keys import new_key
from guard.server.running import serve_in_thread
from tests.chat import bots
from tests.chat.gateways import free_port
from tests.chat.slack_stand_in import APP_TOKEN, TOKEN, USER_TOKEN

UNSET = dict.fromkeys(["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "CLIENT_ID", "OPENAI_API_KEY", "GUARD_URL"])


@pytest.fixture(scope="module")
def provider():
    """Stands for the model's provider, and for Microsoft's sign-in."""

    def models(request):
        return JSONResponse({}, 200 if request.headers.get("authorization") == "Bearer good" else 401)

    async def token(request):
        is_right = dict(parse_qsl((await request.body()).decode()))["client_secret"] == "good"
        return JSONResponse({} if is_right else {"error": "invalid_client"}, 200 if is_right else 401)

    routes = [Route("/v1/models", models), Route("/tenant/oauth2/v2.0/token", token, methods=["POST"])]
    with serve_in_thread(Starlette(routes=routes)) as url:
        yield url


@pytest.fixture
def doctor(tmp_path, slack, provider, reader):
    with Guard.open(tmp_path / "data", reader=reader) as guard:
        guard.record(
            [{"type": "person", "id": "a"}, {"type": "channel", "id": "C1", "kind": "dm", "members": ["a"]}]
        )
    slack.scopes, slack.manifest = list(SCOPES), manifest("Assistant", None)
    healthy = {"SLACK_BOT_TOKEN": TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "SLACK_CONFIG_TOKEN": USER_TOKEN}
    healthy |= {"SLACK_API_URL": slack.api_url, "TEAMS_LOGIN_URL": provider, "OPENAI_API_KEY": "good"}
    healthy |= {"GUARD_UPSTREAM": f"{provider}/v1", "GUARD_DATA_DIR": str(tmp_path / "data")}

    def run(*arguments, **variables):
        """What is not in order, by subject."""
        result = CliRunner().invoke(
            app, ["doctor", *map(str, arguments)], env=UNSET | healthy | variables, catch_exceptions=False
        )
        assert result.exit_code == ("FAIL" in result.stdout) and TOKEN not in result.output
        found = re.findall(r"^(?:FAIL|WARN) +(\w+) +(.*(?:\n .*)*)", result.stdout, re.MULTILINE)
        assert all("Fix: " in text for _, text in found)
        return dict(found)

    return run


def test_a_healthy_deployment_has_nothing_to_fix(doctor, guard, model):
    with serve_in_thread(bots.guard_server(guard, model)) as url:
        assert doctor("--url", url, GUARD_API_KEY=bots.KEY) == {}
        assert "GUARD_API_KEY" in doctor("--url", url, GUARD_API_KEY="another")["guard"]


def test_slacks_tokens_scopes_events_and_rosters(doctor, slack, tmp_path):
    assert "invalid_auth" in doctor(SLACK_BOT_TOKEN="xoxb-wrong")["token"]
    assert "connections:write" in doctor(SLACK_APP_TOKEN="xapp-wrong")["delivery"]
    assert "--manifest" in doctor(SLACK_CONFIG_TOKEN=None)["events"]
    slack.scopes.remove("groups:read")
    slack.manifest["settings"]["event_subscriptions"]["bot_events"].remove("member_joined_channel")
    slack.is_roster_failing = True
    saved = tmp_path / "manifest.json"
    saved.write_text(json.dumps(slack.manifest, indent="\t"), encoding="utf-8-sig")
    for found in (doctor(), doctor("--manifest", saved, SLACK_CONFIG_TOKEN=None)):
        assert found.keys() == {"scopes", "events", "rosters"}
        assert "groups:read" in found["scopes"] and "member_joined_channel" in found["events"]
        assert "team (fatal_error)" in found["rosters"]
    assert "No such file" in doctor("--manifest", tmp_path / "missing.json")["events"]


def test_the_upstream(doctor):
    assert "OPENAI_API_KEY" in doctor(OPENAI_API_KEY="bad")["upstream"]
    assert "cannot be reached" in doctor("--upstream", f"http://127.0.0.1:{free_port()}/v1")["upstream"]


def test_policies_the_ledger_its_rosters_and_waiting_events(doctor, tmp_path, reader, journal):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "ours.yaml").write_text("extends: teem\n")
    assert "ours.yaml" in doctor("--policies", tmp_path / "rules")["policies"]
    assert "key is wrong" in doctor(GUARD_KEY=new_key())["ledger"]
    assert (
        "no ledger" in doctor("--data-dir", tmp_path / "typo")["ledger"] and not (tmp_path / "typo").exists()
    )
    with Guard.open(tmp_path / "data", reader=reader) as guard:
        guard.record([{"type": "channel", "id": "C2", "name": "leads", "kind": "private"}])
    journal.mkdir()
    (journal / "some.waiting").touch()
    found = doctor()
    assert found.keys() == {"rosters", "journal"} and "#leads" in found["rosters"]


def test_teams(doctor, tmp_path):
    teams = UNSET | {
        "OPENAI_API_KEY": "good",
        "CLIENT_ID": "id",
        "TENANT_ID": "tenant",
        "CLIENT_SECRET": "good",
    }
    written = teams_manifest.manifest("Assistant", "id", "https://bot.example")
    teams_manifest.write_package(tmp_path / "app.zip", written)
    assert doctor("--manifest", tmp_path / "app.zip", **teams) == {}
    del written["bots"][0]["supportsTargetedMessages"], written["authorization"]
    (tmp_path / "manifest.json").write_text(json.dumps(written))
    found = doctor("--manifest", tmp_path / "manifest.json", **teams | {"CLIENT_SECRET": "bad"})
    assert "invalid_client" in found["token"]
    assert "ChannelMember.Read.Group" in found["permissions"] and "Targeted" in found["permissions"]
