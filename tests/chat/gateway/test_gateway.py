"""The gateway's three sides, driven by hand."""

import asyncio
import json
import threading
from contextlib import ExitStack
from urllib.parse import parse_qsl

import httpx
import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from guard.chat.failures import NOTICE
from guard.chat.gateway import methods
from guard.chat.slack.outbound import is_checked
from guard.core.errors import Unavailable
from guard.server.running import serve_in_thread
from tests.chat.gateways import gateway
from tests.chat.slack_stand_in import APP_TOKEN, SIGNING_SECRET, TOKEN, USER_TOKEN
from tests.chat.stand_ins import HARMLESS, LEAK, SECRET, Place, eventually

BOTH = f"{LEAK} {HARMLESS}"


class Bot:
    """Checks signatures and keeps what it is sent. The test does its talking."""

    def __init__(self):
        self.requests, self.answer, self.hold = [], Response(), None

    async def take(self, request):
        body = await request.body()
        if not SignatureVerifier(SIGNING_SECRET).is_valid_request(body, dict(request.headers)):
            return Response(status_code=401)
        self.requests.append(body.decode())
        if self.hold:
            await asyncio.to_thread(self.hold.wait, 60)
        return self.answer

    def ask_model(self, question, notes=SECRET, path="/v1/chat/completions", **headers):
        messages = [{"role": "system", "content": notes}, {"role": "user", "content": question}]
        return self.http.post(path, json={"model": "m", "messages": messages}, headers=headers)

    def model_sees(self, *question, word="leukaemia", **more):
        assert self.ask_model(*question, **more).status_code == 200
        return word in self.model.prompts[-1]


@pytest.fixture
def start(slack, guard, model):
    with ExitStack() as stack:

        def start(**settings):
            bot = Bot()
            routes = [Route("/slack/events", bot.take, methods=["POST"])]
            bot_url = stack.enter_context(serve_in_thread(Starlette(routes=routes)))
            bot.url = stack.enter_context(gateway(slack, guard, model, bot_url=bot_url, **settings))
            bot.http, bot.model = stack.enter_context(httpx.Client(base_url=bot.url, timeout=60)), model
            bot.web = WebClient(TOKEN, base_url=f"{bot.url}/api/")
            assert slack.say("maya", "dm-maya", SECRET).status_code == 200
            return bot

        yield start


@pytest.fixture
def bot(start):
    return start()


def test_a_call_is_minimised_for_the_event_it_answers_or_else_for_anyone(bot, slack):
    slack.say("maya", "dm-maya", "What did I say about my week?")
    slack.say("tom", "team", "Who is free &amp; around, <@U0MAYA>?", mention=True)
    assert not bot.model_sees("Who is free & around, Maya Okafor?")
    assert bot.model_sees("What did I say about my week?")
    assert not bot.model_sees("Write the daily digest.")
    assert "Wednesdays" in bot.model.prompts[-1]


def test_streams_and_the_other_apis_are_tied_too(bot, slack, model):
    slack.say("maya", "dm-maya", "What is my news?")
    slack.say("tom", "team", "Any news today?", mention=True)
    for question, is_kept in (("What is my news?", True), ("Any news today?", False)):
        asked = [{"role": "user", "content": question}]
        streamed = {"model": "m", "stream": True, "messages": [{"role": "system", "content": SECRET}, *asked]}
        anthropic = {"model": "m", "max_tokens": 9, "system": SECRET, "messages": asked}
        for path, body in (("/v1/chat/completions", streamed), ("/v1/messages", anthropic)):
            answer = bot.http.post(path, json=body).text
            assert "Wednesdays" in answer and ("leukaemia" in answer) == is_kept, path
        first = bot.http.post("/v1/responses", json={"model": "m", "input": question}).json()
        result = {"type": "function_call_output", "call_id": "c1", "output": SECRET}
        following = {"model": "m", "previous_response_id": first["id"], "input": [result]}
        assert bot.http.post("/v1/responses", json=following).status_code == 200
        assert ("leukaemia" in model.prompts[-1]) == is_kept


def test_headers_win(bot, slack):
    slack.say("maya", "dm-maya", "What is my news?")
    assert not bot.model_sees("What is my news?", **{"X-Guard-Channel": "team", "X-Guard-Speaker": "U0TOM"})
    assert bot.model_sees("Write a digest.", **{"X-Guard-Channel": "dm-maya", "X-Guard-Speaker": "U0MAYA"})


@pytest.mark.parametrize(("other", "is_kept"), [("private", True), ("public", False), ("shared", False)])
def test_a_call_that_fits_several_events_is_minimised_for_all_their_readers(bot, slack, other, is_kept):
    slack.places["other"] = Place(other, ["maya", "tom"])
    slack.say("tom", "team", "I am getting divorced.")
    slack.say("maya", "dm-maya", "Is there any news?")
    slack.say("tom", "other", "Is there any news?", mention=True)
    for _ in range(2):
        assert not bot.model_sees("Is there any news?", f"{SECRET}\n<@U0TOM>: I am getting divorced.")
        assert ("divorced" in bot.model.prompts[-1]) == is_kept


def test_each_encoding_of_a_post_is_checked(bot, slack):
    escaped = json.dumps([{"type": "section", "text": {"type": "mrkdwn", "text": BOTH}}]).replace(
        "euk", r"\u0065uk"
    )
    auth, post = {"authorization": f"Bearer {TOKEN}"}, {"channel": "team", "text": BOTH}
    for method, how in (
        ("POST", {"json": post, "headers": auth}),
        ("POST", {"data": post | {"token": TOKEN, "reply_broadcast": "true"}}),
        ("POST", {"data": {"channel": "team", "blocks": escaped}, "headers": auth}),
        ("POST", {"files": {key: (None, value) for key, value in post.items()}, "headers": auth}),
        ("POST", {"json": {"channel": "team"}, "params": {"text": BOTH}, "headers": auth}),
        ("GET", {"params": post, "headers": auth}),
        ("POST", {"json": post, "headers": {"authorization": f"Bearer {USER_TOKEN}"}}),
    ):
        slack.places["team"].posts.clear()
        assert bot.http.request(method, "/api/chat.postMessage", **how).json()["ok"], how
        [sent] = slack.replies("team")
        assert HARMLESS in str(sent) and "euk" not in str(sent), how


def test_what_cannot_be_checked_never_reaches_slack(bot, slack):
    def refusal(method, token=TOKEN, **how):
        return bot.http.post(f"/api/{method}", headers={"authorization": f"Bearer {token}"}, **how).json()[
            "error"
        ]

    post = {"channel": "dm-maya", "text": BOTH}
    assert refusal("chat.postSomethingNew", json=post) == "guard_unknown_method"
    assert refusal("CHAT.POSTMESSAGE", json=post) == "guard_unknown_method"
    assert refusal("notes.list", json={"about": {"phone": "07700900461"}}) == "guard_unknown_method"
    assert refusal("rtm.connect") == "guard_unknown_method"
    assert refusal("files.upload", data={"channels": "team", "content": BOTH}) == "guard_withheld"
    assert refusal("files.completeUploadExternal", json={"files": [{"id": "F9"}]}) == "guard_withheld"
    assert refusal("conversations.setTopic", json={"channel": "team", "topic": LEAK}) == "guard_withheld"
    assert refusal("chat.postMessage", json=post, params={"channel": "team"}) == "invalid_arguments"
    assert refusal("chat.postMessage", data=post, files={"file": ("a", BOTH)}) == "invalid_arguments"
    assert refusal("views.publish", json={"view": BOTH}) == "guard_withheld"
    assert refusal("views.publish", json={"view": {"title": BOTH}}) == "invalid_arguments"
    assert refusal("chat.postMessage", "xoxb-another", json=post) == "invalid_auth"
    assert refusal("apps.connections.open", "xapp-another") == "invalid_auth"
    assert "leukaemia" not in str([call for call in slack.calls if "Allow here" not in str(call)])
    assert bot.web.api_call("notes.archive", json={"channel": "team", "note": "N0123ABCD", "force": True})[
        "ok"
    ]
    for route in ("respond", "upload"):
        assert bot.http.post(f"/{route}/made-up", json=post).status_code == 404


def test_the_middleware_checks_every_method_that_the_gateway_does():
    assert [one for one in methods.SHOWING if not is_checked(one)] == []


def test_a_file_that_is_not_text_is_refused_and_one_that_is_harmless_keeps_its_id(bot, slack):
    assert bot.web.files_upload_v2(channel="team", content=HARMLESS, filename="a.txt")["files"] == [
        {"id": "F1"}
    ]
    with pytest.raises(SlackApiError, match="binary_files"):
        bot.web.files_upload_v2(channel="team", file=b"\x89PNG\xff", filename="chart.png")
    assert slack.uploads == [HARMLESS.encode()]


def test_slacks_rate_limit_reaches_the_bot(bot, slack):
    slack.throttled_posts = 1
    with pytest.raises(SlackApiError) as refused:
        bot.web.chat_postMessage(channel="team", text=HARMLESS)
    assert refused.value.response.status_code == 429 and refused.value.response.headers["retry-after"] == "0"


@pytest.mark.parametrize("method", ["conversations.history", "conversations.replies", "search.messages"])
def test_what_the_bot_reads_is_recorded_with_its_origin(bot, slack, guard, method):
    slack.places["pair"] = Place("private", ["kate", "tom"])
    slack.history["pair"] = [slack.message("kate", "pair", "I am getting divorced.")]
    found = bot.web.api_call(method, params={"channel": "pair", "ts": "1.2", "query": "any news"})
    assert "divorced" in str(found.data)
    for channel in ("dm-tom", "team"):
        bot.web.chat_postMessage(channel=channel, text=f"Kate is getting divorced. {HARMLESS}")
    assert "divorced" in slack.replies("dm-tom")[0]["text"] and slack.replies("team")[0]["text"] == HARMLESS
    assert [one.channel for one in guard.rights.told_by("U0KATE")] == ["pair"]


def test_slack_is_acknowledged_while_the_bot_is_still_busy(bot, slack, monkeypatch):
    monkeypatch.setattr("guard.chat.gateway.inbox.ACK_SECONDS", 0.1)
    bot.hold, bot.answer = threading.Event(), JSONResponse({"text": BOTH, "response_type": "in_channel"})
    assert slack.say("tom", "team", HARMLESS).status_code == 200
    # An empty answer would close the form, as if the bot had taken it.
    assert slack.submit("tom", HARMLESS).status_code == 503
    late = slack.command("tom", "team", "news")
    assert (late.status_code, late.text) == (200, "")
    bot.hold.set()
    assert [one["text"] for one in eventually(lambda: slack.responses)] == [HARMLESS]


def test_a_bot_that_fails_lets_slack_try_again_and_its_words_go_nowhere(bot, slack, monkeypatch):
    monkeypatch.setattr("guard.chat.gateway.inbox.ACK_SECONDS", 60)
    bot.answer = Response(LEAK, 500)
    failed = slack.command("tom", "team", "news")
    assert failed.status_code == 502 and "leukaemia" not in failed.text


def test_the_bot_never_learns_slacks_own_response_url(bot, slack):
    slack.command("tom", "team", "news")
    request = eventually(lambda: bot.requests[1:])[0]
    assert dict(parse_qsl(request))["response_url"].startswith(f"{bot.url}/respond/")
    assert slack.url.rpartition(":")[2] + "%2F" not in request


def test_slacks_own_checks_are_answered_and_bad_requests_are_not_passed_on(bot, slack):
    challenge = slack.send('{"type": "url_verification", "challenge": "abc"}', "application/json")
    assert (
        challenge.text == "abc" and bot.http.post("/slack/events", data={"ssl_check": "1"}).status_code == 200
    )
    headers = {"x-slack-request-timestamp": "soon", "x-slack-signature": "v0=0"}
    assert bot.http.post("/slack/events", json={}, headers=headers).status_code == 401
    assert slack.send("{", "application/json").status_code == 400
    assert slack.event({"type": "member_joined_channel"}).status_code == 400
    assert len(eventually(lambda: bot.requests)) == 1


def test_with_the_ledger_down_nothing_passes_and_the_asker_is_told(bot, slack, guard, model, monkeypatch):
    def down(*_, **__):
        raise Unavailable("the store does not answer")

    monkeypatch.setattr(guard, "record", down)
    slack.say("tom", "team", "Is there any news?", mention=True)
    assert [bot.ask_model("Is there any news?").status_code for _ in range(2)] == [503, 503]
    eventually(lambda: slack.replies("team"))
    bot.web.chat_postMessage(channel="team", text=BOTH)
    assert [post["text"] for post in slack.replies("team")] == [NOTICE, NOTICE] and not model.prompts


def test_without_a_key_only_this_machine_may_call_the_model_or_read_the_ledger(bot):
    for outside in ({"host": "bot.example"}, {"x-forwarded-for": "203.0.113.9"}):
        assert bot.ask_model("Hello", **outside).status_code == 401
        assert bot.http.get("/guard/v1/told?person=U0MAYA", headers=outside).status_code == 401
        assert bot.http.get("/healthz", headers=outside).status_code == 200


def test_a_key_can_be_given_in_the_base_url(start):
    bot = start(server={"api_key": "the-key"}, app_token=APP_TOKEN)
    paths = [f"{prefix}/v1/chat/completions" for prefix in ("", "/key/wrong", "/key/the-key")]
    assert [bot.ask_model("Hello", path=path).status_code for path in paths] == [401, 401, 200]
    assert bot.web.apps_connections_open(app_token=APP_TOKEN)["url"].startswith(bot.url.replace("http", "ws"))
    metrics = bot.http.get("/key/the-key/metrics").text
    assert 'route="/slack/"' in metrics and "the-key" not in metrics
