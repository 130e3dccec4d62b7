"""Each way in which a Bolt bot can speak."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Listening
from anthropic import Anthropic
from openai import OpenAI
from slack_bolt import App
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient
from slack_sdk.models.blocks import SectionBlock

from guard import GuardError, InvalidInput
from guard.chat.failures import NOTICE
from guard.chat.slack import SlackGuard
from guard.chat.slack.bot import create_bot, over_socket
from guard.server.running import serve_in_thread
from tests.chat import bots
from tests.chat.slack_stand_in import SIGNING_SECRET, TOKEN, user_id
from tests.chat.stand_ins import HARMLESS, LEAK, SECRET, Place, eventually

BOTH = f"{LEAK} {HARMLESS}"


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


@pytest.fixture
def app(slack, guard):
    """A guarded app, to which Maya has told her secret."""
    app = bots.bolt_app(slack)
    with SlackGuard(app, guard) as app.guarded, bots.serving(slack, app):
        slack.say("maya", "dm-maya", SECRET)
        yield app


def rich(*runs):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(runs)}]}


def test_no_part_of_a_message_carries_the_secret(app, slack):
    link = "https://example.com/?q=Maya+was+diagnosed+with+leukaemia+last+week"
    button = {"type": "button", "text": {"type": "plain_text", "text": "Open"}, "url": link}
    runs = [{"type": "text", "text": text} for text in ("Maya was diagnosed with leuk", "aemia last week.")]
    for carrier in (
        {"blocks": [section(LEAK), section(HARMLESS)]},
        {"blocks": [SectionBlock(text=BOTH)]},
        {"blocks": json.dumps([section(BOTH)])},
        {"blocks": [rich(*runs), section(HARMLESS)]},
        {"blocks": [{"type": "actions", "elements": [button]}, section(HARMLESS)]},
        {"attachments": [{"fields": [{"title": "News", "value": LEAK}]}, {"text": HARMLESS}]},
        {"text": f"{HARMLESS} <{link}|Details>"},
        {"markdown_text": f"Maya was diagnosed with leuk**ae**mia last week. {HARMLESS}"},
        {"text": HARMLESS, "username": LEAK},
        {"text": HARMLESS, "metadata": {"event_type": "note", "event_payload": {"id": LEAK}}},
    ):
        app.client.chat_postMessage(channel="team", **carrier)
        post = slack.replies("team")[-1]
        assert "leuk" not in str(post) and HARMLESS in str(post), carrier
        assert post["unfurl_links"] is post["unfurl_media"] is False


def test_a_harmless_message_is_sent_as_it_was(app, slack):
    message = {
        "text": f"*For* <@{user_id('tom')}>: <https://example.com/release/notes|the notes> &amp; plan",
        "blocks": [section(HARMLESS), {"type": "divider"}, rich({"type": "text", "text": "Bring a laptop"})],
    }
    app.client.chat_postMessage(channel="team", **message)
    assert message.items() <= slack.replies("team")[-1].items()


def test_a_mention_is_checked_as_a_name_and_stays_a_mention(app, slack):
    harmless = "Thanks <@U0TOM>, the release is on Thursday in <#C05TB3M81RC>."
    for text in (harmless, f"<@U0MAYA> was diagnosed with leukaemia last week. {harmless}"):
        app.client.chat_postMessage(channel="team", text=text)
        assert slack.replies("team")[-1]["text"] == harmless


def test_each_method_is_checked_against_where_it_really_goes(app, slack):
    client, maya, tom = app.client, user_id("maya"), user_id("tom")
    view = {"type": "home", "blocks": [section(BOTH)]}
    for is_for_maya, send in (
        (True, lambda: client.chat_postMessage(channel="dm-maya", text=BOTH)),
        (True, lambda: client.chat_postMessage(channel=maya, text=BOTH)),
        (True, lambda: client.chat_postEphemeral(channel="team", user=maya, text=BOTH)),
        (True, lambda: client.views_publish(user_id=maya, view=view)),
        (False, lambda: client.views_publish(user_id=tom, view=view)),
        (False, lambda: client.chat_postEphemeral(channel="team", user=tom, text=BOTH)),
        (False, lambda: client.chat_postMessage(channel=tom, text=BOTH)),
        (False, lambda: client.chat_postMessage(channel="#unheard-of", text=BOTH)),
        (False, lambda: client.chat_postMessage(channel="team", thread_ts="1.2", text=BOTH)),
        (False, lambda: client.chat_update(channel="team", ts="1.2", text=BOTH)),
        (False, lambda: client.chat_scheduleMessage(channel="team", post_at=1, text=BOTH)),
        (False, lambda: client.conversations_setTopic(channel="team", topic=BOTH)),
        (False, lambda: client.canvases_create(document_content={"type": "markdown", "markdown": BOTH})),
        (False, lambda: client.api_call("chat.postMessage", data={"channel": "team", "text": BOTH})),
    ):
        slack.calls.clear()
        send()
        [(method, sent)] = [call for call in slack.calls if HARMLESS in str(call)]
        assert ("leukaemia" in str(sent)) == is_for_maya, method


def test_a_public_channel_is_the_whole_workspace(app, slack):
    slack.places |= {"alone": Place("public", ["maya"]), "den": Place("private", ["maya"])}
    for channel in ("alone", "den"):
        app.client.chat_postMessage(channel=channel, text=BOTH)
    assert [slack.replies(one)[-1]["text"] for one in ("alone", "den")] == [HARMLESS, BOTH]


def test_becoming_a_guest_or_a_private_channel_takes_effect_at_once(app, slack):
    slack.places["all"] = Place("public", ["maya"])
    slack.say("maya", "all", "I'm pregnant.")

    def reaches_tom(text):
        app.client.chat_postMessage(channel="dm-tom", text=text)
        return slack.replies("dm-tom")[-1]["text"] == text

    assert reaches_tom("Maya is pregnant.")
    slack.guests.add("tom")
    slack.event({"type": "user_change", "user": slack.user("tom")})
    assert not reaches_tom("Maya is pregnant.")
    slack.guests.remove("tom")
    slack.event({"type": "user_change", "user": slack.user("tom")})
    slack.places["all"].kind = "private"
    slack.say("maya", "all", "I am getting divorced.")
    assert not reaches_tom("Maya is getting divorced.")


def test_a_models_text_cannot_notify_everyone(app, slack):
    blocks = [section("@here <!subteam^S1|@ops>"), rich({"type": "broadcast", "range": "channel"})]
    app.client.chat_postMessage(channel="team", text="<!channel> @everyone", blocks=blocks, link_names=True)
    post = json.dumps(slack.replies("team")[-1], ensure_ascii=False)
    assert not any(live in post for live in ("<!", "@here", "@channel", "@everyone", "broadcast"))


def test_a_secret_split_across_a_stream_is_caught_and_the_rest_still_streams(app, slack):
    stream = app.client.chat_stream(channel="team", thread_ts="1.2", buffer_size=1)
    text = f"{HARMLESS} {LEAK} Bring a laptop. Thanks <!channel>"
    for start in range(0, len(text), 7):
        stream.append(markdown_text=text[start : start + 7])
    stream.stop()
    chunks = [chunk["text"] for post in slack.replies("team") for chunk in post.get("chunks", ())]
    assert chunks == [f"{HARMLESS} ", "Bring a laptop. ", "Thanks @\u2060channel"]


def test_uploads(app, slack):
    app.client.files_upload_v2(channel="team", content=BOTH, filename="notes.txt", initial_comment=BOTH)
    assert slack.uploads == [HARMLESS.encode()] and "leukaemia" not in str(slack.calls[-1])
    with pytest.raises(GuardError, match="binary_files"):
        app.client.files_upload_v2(channel="team", file=b"\x89PNG\xff", filename="chart.png")
    assert len(slack.uploads) == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_ack_and_respond(slack, guard, is_async):
    app = bots.async_bolt_app(slack) if is_async else bots.bolt_app(slack)

    def answer(ack, respond, command):
        shown = command["text"] if command else None
        return [ack(BOTH, response_type=shown), respond(BOTH, response_type=shown)]

    async def async_answer(ack, respond, command):
        for sending in answer(ack, respond, command):
            await sending

    def sync_answer(ack, respond, command):
        answer(ack, respond, command)

    app.command("/do")(async_answer if is_async else sync_answer)
    app.action("theirs")(async_answer if is_async else sync_answer)
    with SlackGuard(app, guard) as guarded, bots.serving(slack, app):
        slack.say("maya", "dm-maya", SECRET)
        # The first check is the slow one, and Bolt waits only three seconds for an `ack`.
        with guarded.replying("team"):
            guarded.headers()
        for send, expected in (
            (lambda: slack.command("maya", "team", "ephemeral"), BOTH),
            (lambda: slack.command("maya", "team", "in_channel"), HARMLESS),
            (lambda: slack.command("tom", "team", "ephemeral"), HARMLESS),
            (lambda: slack.click("maya", {"action_id": "theirs"}, "team"), HARMLESS),
        ):
            slack.responses.clear()
            assert send().json()["text"] == expected
            assert eventually(lambda: slack.responses)[0]["text"] == expected


def test_lazy_listeners_and_earlier_middleware_are_guarded(slack, guard):
    app = bots.bolt_app(slack)

    @app.use
    def speak(say, next):
        say(BOTH, channel="team")
        next()

    app.event("message")(ack=lambda ack: ack(), lazy=[lambda say: say(BOTH, channel="team")])
    with SlackGuard(app, guard), bots.serving(slack, app):
        slack.say("maya", "dm-maya", SECRET)
        eventually(lambda: len(slack.replies("team")) == 2)
    assert [post["text"] for post in slack.replies("team")] == [HARMLESS, HARMLESS]


def test_with_the_guard_down_nothing_of_a_message_is_sent(slack):
    with serve_in_thread(bots.Starlette()) as not_a_guard:
        app = bots.bolt_app(slack)
        with SlackGuard(app, not_a_guard):
            app.client.chat_update(channel="team", ts="1.2", text=LEAK, blocks=[section(LEAK)], username=LEAK)
            with pytest.raises(GuardError):
                app.client.conversations_setTopic(channel="team", topic=LEAK)
    [post] = slack.replies("team")
    assert (post["text"], post["blocks"]) == (NOTICE, []) and "leukaemia" not in str(slack.calls)


def test_a_model_call_outside_a_handler_must_name_its_readers(app, model):
    openai = app.guarded.llm(OpenAI(base_url=model.url, api_key="k")).with_options(timeout=60)
    anthropic = app.guarded.llm(Anthropic(base_url=model.url.removesuffix("/v1"), api_key="k"))
    question = {"role": "user", "content": "Any news?"}

    def ask():
        messages = [{"role": "system", "content": SECRET}, question]
        first = openai.chat.completions.create(model="m", messages=messages).choices[0].message.content
        second = anthropic.messages.create(model="m", max_tokens=9, system=SECRET, messages=[question])
        return ["leukaemia" in first, "leukaemia" in second.content[0].text]

    with pytest.raises(InvalidInput, match="replying"):
        ask()
    with app.guarded.replying("team"):
        assert ask() == [False, False]
    with app.guarded.replying("team", only_to=user_id("maya")):
        assert ask() == [True, True]


def test_each_installation_of_a_distributed_app_has_its_own_workspace(slack, guard):
    def authorize(team_id):
        return AuthorizeResult(enterprise_id=None, team_id=team_id, bot_token=TOKEN, bot_user_id="U0BOT")

    app = App(client=WebClient(base_url=slack.api_url), signing_secret=SIGNING_SECRET, authorize=authorize)
    with SlackGuard(app, guard), bots.serving(slack, app):
        slack.say("maya", "dm-maya", SECRET)
    assert guard.rights.told_by("U0MAYA", workspace="T1") and not guard.rights.told_by("U0MAYA")


def test_what_is_typed_into_a_form_is_said_to_the_bot_alone(app, slack, guard):
    slack.submit("tom", "I am getting divorced.")
    field = {"type": "rich_text_input", "rich_text_value": rich({"type": "text", "text": "I'm pregnant."})}
    for _ in range(2):
        slack.click("kate", field | {"action_id": "theirs"}, "team")
    app.client.chat_postMessage(channel="team", text=f"I am getting divorced. {HARMLESS}")
    assert slack.replies("team")[-1]["text"] == HARMLESS
    told = [[one.text for one in guard.rights.told_by(person)] for person in ("U0TOM", "U0KATE")]
    assert told == [["I am getting divorced."], ["I'm pregnant."]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_snippet_is_recorded_beyond_its_preview(app, slack, guard, encoding):
    slack.files["notes"] = f"{HARMLESS}\nI am getting divorced.".encode(encoding)
    snippet = {"mode": "snippet", "preview": HARMLESS, "url_private": f"{slack.url}/files/notes"}
    slack.say("tom", "dm-tom", "", subtype="file_share", files=[snippet])
    assert eventually(lambda: "divorced" in str([one.text for one in guard.rights.told_by("U0TOM")]))


def test_the_token_is_not_sent_to_a_file_that_is_not_slacks(app, slack, guard, model, caplog):
    snippet = {"mode": "snippet", "preview": "I am getting divorced.", "url_private": f"{model.url}/notes"}
    slack.say("tom", "dm-tom", "", subtype="file_share", files=[snippet])
    assert eventually(lambda: guard.rights.told_by("U0TOM")) and "not on Slack's servers" in caplog.text


def test_an_organisation_wide_install_has_members_and_keeps_its_workspaces_apart(slack, guard):
    slack.workspaces, slack.listed = {"kate": "T2"}, ["maya", "tom", "kate", "gus"]
    slack.places["all"] = Place("public", ["maya"])
    app = bots.bolt_app(slack)
    with SlackGuard(app, guard), bots.serving(slack, app):
        slack.say("maya", "all", "I'm pregnant.")
        for channel in ("dm-tom", "dm-kate", "dm-gus"):
            app.client.chat_postMessage(channel=channel, text="Maya is pregnant.")
    assert [name for name in slack.places if "pregnant" in str(slack.replies(name))] == ["dm-tom"]
    assert [guard.rights.export(one)["person"]["roles"] for one in ("U0KATE", "U0GUS")] == [[], ["guest"]]


def test_a_guarded_client_keeps_its_class_and_an_unknown_one_is_refused(app, model):
    llm = OpenAI(base_url=model.url, api_key="k")
    assert type(app.guarded.llm(llm)) is OpenAI and str(llm.base_url).startswith(model.url)
    with pytest.raises(InvalidInput, match="headers"):
        app.guarded.llm(object())
    anthropic = app.guarded.llm(Anthropic(base_url=model.url.removesuffix("/v1"), api_key="k"))
    with pytest.raises(InvalidInput, match="replying"):
        anthropic.messages.create(model="m", max_tokens=9, messages=[{"role": "user", "content": "Hello"}])


def test_a_bolt_without_the_expected_hooks_is_refused_at_start_up(slack, guard):
    app = bots.bolt_app(slack)
    del app._middleware_list
    with pytest.raises(InvalidInput, match="this version of slack-bolt"):
        SlackGuard(app, guard)


def test_socket_mode(slack, guard, model):
    acknowledged = []

    async def socket(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        payload = slack.envelope(slack.message("tom", "dm-tom", "When is the release?"))
        await connection.send_json({"type": "hello"})
        await connection.send_json({"type": "events_api", "envelope_id": "e1", "payload": payload})
        async for frame in connection:
            acknowledged.append(frame.json()["envelope_id"])
        return connection

    async def run(app):
        server = web.Application()
        server.router.add_get("/", socket)
        async with Listening(server, host="127.0.0.1") as listening:
            slack.socket_url, stop = f"ws://127.0.0.1:{listening.port}/", asyncio.Event()
            bot = asyncio.create_task(over_socket(app, "xapp-test", stop))
            try:
                await asyncio.to_thread(eventually, lambda: slack.replies("dm-tom"))
            finally:
                stop.set()
                await bot

    model.reply = HARMLESS
    app = create_bot(bots.assistant(guard, model), TOKEN, None, slack.api_url)
    with SlackGuard(app, guard):
        asyncio.run(run(app))
    assert acknowledged == ["e1"] and slack.replies("dm-tom")[0]["text"] == HARMLESS
