"""Real @slack/bolt and openai, by HTTP and by Socket Mode. tests/chat/test_stories.py runs them too."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx
import pytest

from tests.chat.gateways import free_port, require_packages
from tests.chat.slack_stand_in import APP_TOKEN, SIGNING_SECRET, TOKEN
from tests.chat.stand_ins import SECRET, eventually

KEPT = "meetings on Wednesdays"


@pytest.fixture(params=[False, True], ids=["http", "socket"])
def bot(request, node, slack, guard, model):
    with node.bolt(slack, guard, model, request.param):
        slack.ask("maya", "dm-maya", SECRET)
        yield


def test_acknowledgements_responses_and_modals_are_checked_for_who_sees_them(bot, slack):
    for person, shown, is_whole in (
        ("maya", "ephemeral", True),
        ("maya", "in_channel", False),
        ("tom", "ephemeral", False),
    ):
        slack.responses.clear()
        acknowledgement = slack.command(person, "team", shown).text
        # One that was checked too late for Slack follows as a response.
        eventually(lambda count=1 + (not acknowledgement): len(slack.responses) == count)
        for sent in filter(None, [acknowledgement, *map(str, slack.responses)]):
            assert KEPT in sent and ("leukaemia" in sent) == is_whole
    slack.responses.clear()
    plain = slack.command("tom", "team", "plain").text or str(eventually(lambda: slack.responses))
    assert KEPT in plain and "leukaemia" not in plain
    for person in ("maya", "tom"):
        slack.calls.clear()
        slack.command(person, "team", "modal")
        view = str(eventually(lambda: slack.called("views.open")))
        assert KEPT in view and ("leukaemia" in view) == (person == "maya")


def test_uploads_and_streams_are_redacted(bot, slack):
    slack.command("maya", "team", "upload")
    [completed] = eventually(lambda: slack.called("files.completeUploadExternal"))
    [upload] = slack.uploads
    assert KEPT.encode() in upload and b"leukaemia" not in upload
    assert int(slack.called("files.getUploadURLExternal")[-1]["length"]) == len(upload)
    assert '"F2"' in completed["files"]

    slack.command("maya", "team", "stream")
    eventually(lambda: slack.called("chat.stopStream"))
    assert KEPT in str(slack.replies("team")) and "leuk" not in str(slack.replies("team"))


def test_what_is_typed_into_a_modal_is_private(bot, slack):
    assert slack.submit("tom", "I am getting divorced. I am away on Friday.").status_code == 200
    [post] = eventually(lambda: slack.replies("team"))
    assert "away on Friday" in post["text"] and "divorced" not in post["text"]


def test_two_people_asking_the_same_words_at_once_get_what_both_audiences_may_have(bot, slack, model):
    question, released = "What is the news about Wednesdays?", threading.Event()
    model.prompts.clear()
    model.hold = lambda: asyncio.to_thread(released.wait, 60)
    slack.say("maya", "dm-maya", question)
    eventually(lambda: model.prompts)
    slack.say("tom", "team", question, mention=True)
    eventually(lambda: len(model.prompts) == 2)
    released.set()
    [answer] = eventually(lambda: slack.replies("team"))
    assert "leukaemia" in model.prompts[0]
    assert KEPT in answer["text"] and "leukaemia" not in model.prompts[1] + answer["text"]


def test_the_command_guards_the_example_bot_with_only_its_environment_changed(slack, model, tmp_path):
    example, bot_port = require_packages("slack_gateway"), free_port()
    shared = os.environ | {"SLACK_BOT_TOKEN": TOKEN, "SLACK_SIGNING_SECRET": SIGNING_SECRET}
    command = [sys.executable, "-c", "from guard.cli import main; main()", "gateway", "slack", "--port", "0"]
    command += ["--bot", f"http://127.0.0.1:{bot_port}/slack/events", "--upstream", model.url]
    command += ["--api-url", slack.api_url, "--data-dir", tmp_path]

    def start(stack, command, variables, ready):
        process = stack.enter_context(
            subprocess.Popen(
                command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
        )
        stack.callback(process.terminate)
        return next(line for line in process.stdout if ready in line)

    with ExitStack() as stack:
        url = slack.bot_url = start(
            stack, command, shared | {"SLACK_APP_TOKEN": APP_TOKEN}, "Listening"
        ).split()[-1]
        own = {
            "SLACK_API_URL": f"{url}/api/",
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "k",
            "MODEL": "m",
        }
        for mode in ({"PORT": str(bot_port)}, {"SLACK_APP_TOKEN": APP_TOKEN}):
            start(stack, ["node", example / "bot.mjs"], shared | own | mode, "The bot is running")
            slack.ask("maya", "dm-maya", SECRET)
            answer = slack.ask("tom", "team", "When can we all meet?")
            assert KEPT in answer and "leukaemia" not in answer + model.prompts[-1]
        assert slack.socket and httpx.get(f"{url}/readyz").status_code == 200
