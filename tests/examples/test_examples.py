import difflib
import json
import runpy
import shutil
import subprocess
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

from guard.server.running import serve_in_thread
from tests.chat import bots
from tests.chat.gateways import require_packages
from tests.chat.stand_ins import SECRET, Place, eventually
from tests.chat.teams_stand_in import CLIENT_ID, TENANT

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def proxy(guard, model, monkeypatch):
    with serve_in_thread(bots.guard_server(guard, model)) as url:
        variables = {"GUARD_URL": url, "GUARD_API_KEY": bots.KEY, "MODEL": "m"}
        for name, value in (variables | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "k"}).items():
            monkeypatch.setenv(name, value)
        yield


def run(name):
    return runpy.run_path(str(EXAMPLES / name))


def keeps_the_constraint_only(text):
    return "Wednesdays" in text and "leukaemia" not in text


def test_library(capsys, monkeypatch, reader):
    monkeypatch.setattr("guard.facade.load_reader", lambda: reader)
    run("library.py")
    prompt, to_team, to_maya = capsys.readouterr().out.splitlines()
    assert keeps_the_constraint_only(prompt)
    assert "Thursday" in to_team and "leukaemia" not in to_team and "leukaemia" in to_maya


def test_openai_client(proxy, capsys):
    run("openai_client.py")
    assert keeps_the_constraint_only(capsys.readouterr().out)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_bot(proxy):
    assert keeps_the_constraint_only(subprocess.check_output(["node", EXAMPLES / "node_bot.mjs"], text=True))


def test_teams_in_typescript_with_a_client_generated_from_the_running_guard(proxy, teams, model):
    example = require_packages("teams_typescript")
    for script in ("generate", "build"):
        subprocess.run(["npm", "run", "--silent", "--no-update-notifier", script], cwd=example, check=True)
    options = {
        "url": teams.url,
        "clientId": CLIENT_ID,
        "tenantId": TENANT,
        "token": teams.options["token"]("", ""),
    }
    command = ["node", Path(__file__).with_name("teams_typescript.mjs"), json.dumps(options)]
    teams.places |= {
        name: Place("group", ["maya", "tom", *more]) for name, more in (("two", []), ("three", ["kate"]))
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bot:
        try:
            teams.bot_url = next(line for line in bot.stdout if line.startswith("Listening")).split()[-1]
            assert teams.forge("maya", "dm-maya", SECRET).status_code == 401
            teams.say("maya", "two", SECRET)
            assert "leukaemia" in teams.ask("maya", "dm-maya", "What did I say?")
            # A member on the roster's second page, and a channel whose type Teams did not give.
            for place in ("three", "team"):
                assert keeps_the_constraint_only(teams.ask("tom", place, "When can we meet?"))
                assert "leukaemia" not in model.prompts[-1]
        finally:
            bot.terminate()


@pytest.mark.parametrize("version", ["before", "after"])
@pytest.mark.parametrize("platform", ["slack", "teams"])
def test_a_bot_leaks_before_and_not_after(platform, version, proxy, request, monkeypatch):
    chat = request.getfixturevalue(platform)
    if platform == "slack":
        monkeypatch.setattr("slack_bolt.App", partial(bots.bolt_app, chat))
    else:
        monkeypatch.setattr("microsoft_teams.apps.App", partial(bots.teams_app, chat))
    example = run(f"{platform}_{version}.py")
    with example.get("guard", nullcontext()), bots.serving(chat, example["app"]):
        chat.ask("maya", "dm-maya", SECRET)
        eventually(lambda: example["memory"])
        answer = chat.ask("tom", "team", "When can we meet?")
    assert "Wednesdays" in answer and ("leukaemia" in answer) == (version == "before")


@pytest.mark.parametrize("platform", ["slack", "teams"])
def test_the_guard_takes_five_lines_or_fewer(platform):
    before, after = (
        (EXAMPLES / f"{platform}_{one}.py").read_text().splitlines() for one in ("before", "after")
    )
    assert 0 < sum(line.startswith("+ ") for line in difflib.ndiff(before, after)) <= 5
