"""Slack's real rate limits, which the stand-in holds every test to."""

import pytest

from guard.chat.slack import SlackGuard
from tests.chat import bots
from tests.chat.stand_ins import HARMLESS, LEAK, SECRET, Place, eventually

BOTH = f"{LEAK} {HARMLESS}"


@pytest.fixture
def app(slack, guard):
    app = bots.bolt_app(slack)
    with SlackGuard(app, guard), bots.serving(slack, app):
        yield app


def posted(app, slack, channel, text):
    app.client.chat_postMessage(channel=channel, text=text)
    return slack.replies(channel)[-1]["text"]


def test_a_limit_on_one_channel_holds_up_no_other(app, slack):
    """Slack asks for ten minutes, so to wait for it would end in the notice."""
    slack.places["busy"], slack.limited_channels = Place("private", ["maya"]), {"busy"}
    slack.say("maya", "busy", "I'm pregnant.")
    slack.say("maya", "dm-maya", SECRET)
    assert posted(app, slack, "dm-maya", BOTH) == BOTH
    assert posted(app, slack, "team", f"Maya is pregnant. {HARMLESS}") == HARMLESS
    assert posted(app, slack, "busy", BOTH) == HARMLESS
    assert slack.refused.total() == 1


def test_a_webhooks_messages_cost_one_roster(app, slack):
    for number in range(10):
        alert = {"type": "message", "subtype": "bot_message", "bot_id": "B0HOOK", "channel": "team"}
        slack.event(alert | {"ts": f"1.{number}", "text": f"Build {number} passed"})
    assert posted(app, slack, "team", HARMLESS) == HARMLESS
    assert len(slack.called("conversations.info")) == 1


def test_a_workspace_of_ten_thousand(slack, guard, monkeypatch):
    for module in ("bridge", "rosters"):
        monkeypatch.setattr(f"guard.chat.{module}._RETRY_SECONDS", 0.2)
    # At Slack's advised page size the list takes 50 calls, and 20 are allowed a minute.
    slack.listed, slack.page_size = ["maya", "tom", *(f"p{number}" for number in range(9998))], 200
    slack.places["everyone"] = Place("private", list(slack.listed))
    app = bots.bolt_app(slack)
    with SlackGuard(app, guard) as guarded, bots.serving(slack, app):

        def knows_readers():
            if slack.refused["users.list"] or slack.refused["conversations.members"]:
                slack.next_minute()
            with guarded.replying("everyone"):
                return "X-Guard-Audience" not in guarded.headers()

        slack.say("maya", "dm-maya", SECRET)
        assert posted(app, slack, "everyone", BOTH) == HARMLESS
        assert posted(app, slack, "dm-maya", BOTH) == BOTH
        eventually(knows_readers, 180)
        assert len(slack.called("users.list")) == 50 and not slack.called("users.info")

        slack.calls.clear()
        slack.say("tom", "everyone", "I am getting divorced.")
        slack.join("kate", "everyone")
        assert "divorced" in posted(app, slack, "dm-kate", "Tom is getting divorced.")
        assert not slack.called("conversations.members")
