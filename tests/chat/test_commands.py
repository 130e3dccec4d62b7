"""`guard import slack`, `guard slack` and `guard teams`."""

import json
import os
import zipfile
from functools import partial
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from guard import Guard, InvalidInput
from guard.chat.slack.manifest import SCOPES
from guard.chat.teams import bot as teams_bot
from guard.chat.teams.manifest import PERMISSIONS
from guard.cli import app, chat
from guard.server.running import serve_in_thread
from tests.chat import bots
from tests.chat.slack_stand_in import APP_TOKEN, SIGNING_SECRET, TOKEN
from tests.chat.stand_ins import LEAK, NAMES, SECRET, eventually
from tests.chat.teams_stand_in import CLIENT_ID, TENANT

DOCS = Path(__file__).parents[2] / "docs"


def run(*arguments, **variables):
    return CliRunner().invoke(app, list(map(str, arguments)), env=variables, catch_exceptions=False)


@pytest.fixture(autouse=True)
def shared_reader(monkeypatch, reader):
    monkeypatch.setattr("guard.reader.load_reader", lambda **_: reader)


def said(user, second, text="", **more):
    return {"type": "message", "user": user, "ts": f"{1700000000 + second}.000100", "text": text} | more


EXPORT = {
    "users.json": [{"id": person, "team_id": "T1", "real_name": name} for person, name in NAMES.items()],
    "channels.json": [
        {"id": "C1", "name": "général[/]", "members": ["maya"]},
        {"id": "C2", "name": "opened", "members": ["tom"]},
    ],
    "groups.json": [{"id": "G1", "name": "leads", "members": ["maya", "tom", "kate"]}],
    "dms.json": [
        {"id": "D1", "members": ["maya"]},
        *({"id": f"D-{one}", "members": [one]} for one in ("tom", "kate")),
    ],
    "général[/]/2023-11-14.json": [said("stranger", 1, "The release is on Thursday."), 7, {"ts": "soon"}],
    "D1/2023-11-14.json": [said("maya", 2, SECRET)],
    "leads/2023-11-15.json": [said("kate", 90_000, subtype="channel_join")],
    "leads/2023-11-14.json": [said("maya", 3, "I'm pregnant.")],
    "opened/2023-11-14.json": [
        said("tom", 4, "I am getting divorced."),
        said("tom", 5, subtype="channel_convert_to_public"),
    ],
}


def archive(folder, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "export.zip", "w", method) as packed:
        for name, content in files.items():
            packed.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return folder / "export.zip"


def test_an_import_protects_the_past_from_all_who_were_not_there(tmp_path, reader):
    export = archive(tmp_path, {f"Acme export/{name}": content for name, content in EXPORT.items()})
    for _ in range(2):
        result = run("import", "slack", export, "--data-dir", tmp_path / "data")
        assert "Imported 4 messages in 6 conversations" in result.stdout and "4/4" in result.stderr
    with Guard.open(tmp_path / "data", reader=reader) as guard:

        def reaches(channel, text):
            speaker = {"D1": "maya", "D-kate": "kate"}.get(channel, "tom")
            return guard.check(text, channel=channel, speaker=speaker).action == "allow"

        assert len(guard.rights.told_by("maya")) == 2
        assert reaches("D1", LEAK) and not reaches("G1", LEAK)
        assert reaches("D-tom", "Maya is pregnant.") and not reaches("D-kate", "Maya is pregnant.")
        assert not reaches("C2", "Tom is getting divorced.")


def test_an_import_into_a_running_guard_keeps_its_newer_rosters(tmp_path, guard, model):
    guard.record(
        [
            *({"type": "person", "id": one} for one in NAMES),
            {"type": "channel", "id": "G1", "kind": "public", "members": ["gus"]},
            {
                "type": "message",
                "id": "1700000003.000100",
                "channel": "G1",
                "speaker": "maya",
                "text": "Edited",
            },
            {"type": "channel", "id": "D-tom", "kind": "dm", "members": ["tom", "gus"]},
        ]
    )
    files = EXPORT | {"leads/2023-11-13.json": [said("maya", 0, "I'm pregnant.")]}
    with serve_in_thread(bots.guard_server(guard, model)) as url:
        run("import", "slack", archive(tmp_path, files), "--url", url, GUARD_API_KEY=bots.KEY)
    assert guard.rights.told_by("maya")
    for channel in ("G1", "D-tom"):
        assert guard.check("Maya is pregnant.", channel=channel, speaker="tom").action != "allow"


def grid_user(person, team):
    organisation = {"enterprise_id": "E1", "teams": [team]}
    return {"id": person, "team_id": team, "real_name": NAMES[person], "enterprise_user": organisation}


def test_an_organisations_export_is_read_whole_and_keeps_its_workspaces_apart(tmp_path, reader):
    design, sales = [grid_user("maya", "T1"), grid_user("tom", "T1")], [grid_user("kate", "T2")]
    shared = {"id": "G1", "name": "leads", "members": ["maya", "kate"]}
    files = {
        "org_users.json": design + sales,
        "dms.json": EXPORT["dms.json"],
        "D1/2023-11-14.json": [said("maya", 2, SECRET)],
        "teams/Design/users.json": design,
        "teams/Design/channels.json": [{"id": "C1", "name": "general", "members": ["maya"]}],
        "teams/Design/general/2023-11-14.json": [said("maya", 3, "I'm pregnant.")],
        "teams/Sales/users.json": sales,
        "teams/Sales/channels.json": [{"id": "C2", "name": "general", "members": ["kate"]}],
        "teams/Sales/general/2023-11-14.json": [said("kate", 4, "The release is on Thursday.")],
    }
    for team in ("Design", "Sales"):
        files[f"teams/{team}/groups.json"] = [shared]
        files[f"teams/{team}/leads/2023-11-14.json"] = [said("kate", 5, "Bring a laptop.")]
    result = run("import", "slack", archive(tmp_path, files), "--data-dir", tmp_path / "data")
    assert result.stdout == "Imported 4 messages in 6 conversations.\n"
    with Guard.open(tmp_path / "data", reader=reader) as guard:

        def reaches(channel, speaker):
            return guard.check("Maya is pregnant.", channel=channel, speaker=speaker).action == "allow"

        assert len(guard.rights.told_by("maya")) == 2
        assert reaches("C1", "tom") and reaches("D-tom", "tom")
        assert not reaches("C2", "kate") and not reaches("D-kate", "kate")
        assert guard.rights.export("kate")["person"]["roles"] == []


def test_slackdumps_export_is_read(tmp_path):
    nobody = {"id": "", "enterprise_id": "", "teams": None}
    files = EXPORT | {"users.json": [one | {"enterprise_user": nobody} for one in EXPORT["users.json"]]}
    files |= {"mpims.json": "null", "leads/attachments/F1-notes.json": "{", "__uploads/F2/a.png": "x"}
    result = run("import", "slack", archive(tmp_path, files), "--data-dir", tmp_path / "data")
    assert "Imported 4 messages" in result.stdout and "not JSON: 2" in result.stdout


def test_an_import_reports_what_it_did_not_read(tmp_path):
    more = [said("tom", 7, "Hello", subtype="something_new"), said("tom", 8, files=[{"title": "Scan"}])]
    files = EXPORT | {"D9/2023-11-14.json": [said("tom", 6, SECRET)], "canvases.json": []}
    export = archive(tmp_path, files | {"opened/2023-11-15.json": more})
    for how in (["--dry-run"], ["--data-dir", tmp_path / "data"]):
        report = run("import", "slack", export, *how).stdout.partition("Not read")[2]
        for part in ("'D9'", "'canvases.json'", "no time: 1", "not speech: 1", "were read: 1"):
            assert part in report
        assert "leukaemia" not in report


def test_a_dry_run_reports_without_quoting_or_storing(tmp_path):
    result = run("import", "slack", archive(tmp_path, EXPORT), "--dry-run", "--data-dir", tmp_path / "data")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["#leads", "private", "team", "1", "1", "pregnancy", "1"] in rows
    assert ["#général[/]", "public", "public", "1", "0"] in rows
    assert ["D1", "dm", "team", "1", "1"] in rows
    assert "leukaemia" not in result.output and not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"notes.json": []}, "not a Slack export"),
        (EXPORT | {"../../escape.json": []}, "unsafe"),
        (EXPORT | {"leads/2023-11-16.json": "[" + " " * 5_000_000 + "]"}, "too large"),
        (EXPORT | {"leads/2023-11-16.json": "[" * 100_000}, "not valid JSON"),
        (EXPORT | {"leads/2023-11-16.json": '[{"text": "leukaemia'}, "not valid JSON"),
        (EXPORT | {"groups.json": [{"id": "G1", "name": "leads", "members": 3}]}, "not in Slack's format"),
        (EXPORT | {"channels.json": [{"id": "C9", "name": "D1"}]}, "listed already"),
        (EXPORT | {"users.json": [{"id": "maya", "profile": 3}]}, "not in Slack's format"),
    ],
)
def test_a_hostile_archive_is_refused_before_anything_is_stored(tmp_path, files, complaint):
    with pytest.raises(InvalidInput, match=complaint) as refusal:
        run("import", "slack", archive(tmp_path, files), "--data-dir", tmp_path / "data")
    assert "leukaemia" not in str(refusal.value) and not (tmp_path / "data").exists()


def test_a_huge_damaged_or_missing_archive_is_refused(tmp_path):
    export = archive(tmp_path, EXPORT | {"leads/2023-11-16.json": "[]" + " " * 2**20}, zipfile.ZIP_STORED)
    dry_run = partial(run, "import", "slack", export, "--dry-run")
    with pytest.raises(InvalidInput, match="--max-mib"):
        dry_run("--max-mib", 1)
    export.write_bytes(export.read_bytes().replace(b"pregnant", b"PREGNANT"))
    with pytest.raises(InvalidInput, match="damaged"):
        dry_run()
    export.write_text("Hello")
    with pytest.raises(InvalidInput, match="not a ZIP"):
        dry_run()
    export.unlink()
    with pytest.raises(InvalidInput, match="No such file"):
        dry_run()


@pytest.mark.parametrize(("platform", "app_token"), [("slack", None), ("slack", APP_TOKEN), ("teams", None)])
def test_the_command_serves_an_assistant_that_remembers_across_restarts(
    platform, app_token, request, model, monkeypatch, tmp_path
):
    workspace, answers = request.getfixturevalue(platform), []
    if platform == "slack":
        variables = {
            "SLACK_BOT_TOKEN": TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "SLACK_APP_TOKEN": app_token,
        }
        variables["SLACK_API_URL"] = workspace.api_url
    else:
        variables = {"CLIENT_ID": CLIENT_ID, "TENANT_ID": TENANT, "CLIENT_SECRET": "unused"}
        create_bot = teams_bot.create_bot

        def create_against_stand_in(assistant, **_):
            # Given a secret, the SDK would sign in to Microsoft itself.
            del os.environ["CLIENT_SECRET"]
            return create_bot(assistant, **workspace.options)

        monkeypatch.setattr(teams_bot, "create_bot", create_against_stand_in)

    def get(path):
        return httpx.get(workspace.bot_url + path)

    def run_once(*message):
        def serve(served, *_):
            with serve_in_thread(served) as workspace.bot_url:
                eventually(lambda: not app_token or workspace.socket)
                answers.append(workspace.ask(*message))
                assert [get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
                assert 'guard_decisions_total{action="allow",stage="reply"}' in get("/metrics").text
                assert "<form" in get("/console").text
                # This port faces the platform, and no key was set.
                assert get("/guard/v1/told?person=maya").status_code == 401

        workspace.socket = None
        monkeypatch.setattr(chat, "serve", serve)
        run(
            platform,
            "--upstream",
            model.url,
            "--model",
            "m",
            "--data-dir",
            tmp_path,
            GUARD_ADMIN_KEY="admin",
            **variables,
        )

    run_once("maya", "dm-maya", SECRET)
    run_once("tom", "team", "When can Maya meet?")
    assert "Wednesdays" in answers[1] and "leukaemia" not in answers[1]


def test_a_missing_or_wrong_secret_is_named(slack):
    with pytest.raises(InvalidInput, match="set SLACK_BOT_TOKEN"):
        run("slack", SLACK_BOT_TOKEN=None)
    with pytest.raises(InvalidInput, match="refused SLACK_BOT_TOKEN: invalid_auth"):
        run("slack", "--api-url", slack.api_url, SLACK_BOT_TOKEN="xoxb-wrong", SLACK_SIGNING_SECRET="s")
    with pytest.raises(InvalidInput, match="set CLIENT_ID"):
        run("teams", CLIENT_ID=None)


def test_the_manifests_ask_only_for_what_the_docs_explain(tmp_path):
    over_http = json.loads(run("slack", "manifest", "--url", "https://bot.example").stdout)["settings"]
    assert over_http["event_subscriptions"]["request_url"] == "https://bot.example/slack/events"
    assert json.loads(run("slack", "manifest").stdout)["settings"]["socket_mode_enabled"]
    run(
        "teams",
        "manifest",
        "--client-id",
        CLIENT_ID,
        "--url",
        "https://bot.example",
        "--output",
        tmp_path / "a.zip",
    )
    with zipfile.ZipFile(tmp_path / "a.zip") as package:
        manifest = json.loads(package.read("manifest.json"))
        assert all(package.read(icon).startswith(b"\x89PNG") for icon in manifest["icons"].values())
    for page, permissions in (("slack.md", SCOPES), ("teams.md", [*PERMISSIONS, *manifest["permissions"]])):
        assert all(f"`{one}`" in (DOCS / page).read_text() for one in permissions)
