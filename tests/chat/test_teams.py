"""Each way in which a Teams bot can speak."""

import asyncio

import pytest
from microsoft_teams.api import Account, Attachment, CreateConversationParams, MessageActivityInput

from guard.chat.teams import TeamsGuard, cards
from tests.chat import bots
from tests.chat.stand_ins import HARMLESS, LEAK, SECRET, Place, eventually
from tests.chat.teams_stand_in import BOT, TENANT, account

BOTH = f"{LEAK} {HARMLESS}"


def card(*elements, **more):
    return {
        "type": "AdaptiveCard",
        "version": "1.5",
        "body": [*elements, {"type": "TextBlock", "text": HARMLESS}],
    } | more


def with_card(*elements, **more):
    return MessageActivityInput(
        attachments=[Attachment(content_type=cards.CONTENT_TYPE, content=card(*elements, **more))]
    )


@pytest.fixture
def app(teams, guard):
    """A guarded app, to which Maya has told her secret. `handle` runs a handler, and gives the last post."""
    app, handlers = bots.teams_app(teams), []

    @app.on_message
    async def on_message(context):
        if handlers:
            await handlers.pop()(context)

    def handle(handler, person="tom", place="team", **more):
        handlers.append(handler)
        assert teams.say(person, place, "Go on", **more).status_code == 200
        return next(reversed(teams.replies(place)), None)

    app.handle = handle
    with TeamsGuard(app, guard), bots.serving(teams, app):
        teams.say("maya", "dm-maya", SECRET)
        yield app


def saying(message):
    return lambda context: context.send(message)


def test_no_part_of_an_activity_carries_the_secret(app):
    link = "https://example.com/Maya-was-diagnosed-with-leukaemia-last-week"
    runs = ["Maya was diagnosed with leuk", {"type": "TextRun", "text": "aemia last week."}]
    for carrier in (
        f"<p>Maya was diagnosed with leuk<b>ae</b>mia last week.</p>{HARMLESS}",
        f"Maya was diagnosed with &#108;eukaemia last week. {HARMLESS}",
        f"{HARMLESS} [Details]({link})",
        f'{HARMLESS} <a href="{link}">Details</a>',
        with_card({"type": "TextBlock", "text": LEAK}),
        with_card({"type": "RichTextBlock", "inlines": runs}),
        with_card({"type": "FactSet", "facts": [{"title": "Maya", "value": "diagnosed with leukaemia"}]}),
        with_card({"type": "Image", "url": link}),
        with_card(actions=[{"type": "Action.OpenUrl", "title": "Open", "url": link}]),
        MessageActivityInput(text=HARMLESS, summary=LEAK),
    ):
        post = str(app.handle(saying(carrier)))
        assert "euk" not in post and HARMLESS in post, carrier


def test_a_harmless_card_is_sent_as_it_was_and_an_image_is_not_fetched(app):
    facts = {"type": "FactSet", "facts": [{"title": "Room", "value": "Second floor"}]}
    assert app.handle(saying(with_card(facts)))["attachments"][0]["content"] == card(facts)
    assert app.handle(saying("![chart](https://example.com/c)"))["text"] == "[chart](https://example.com/c)"


def test_a_mention_survives_redaction(app):
    message = MessageActivityInput(text=f"{BOTH} Thanks ").add_mention(Account(**account("tom")))
    post = app.handle(saying(message))
    assert post["text"] == f"{HARMLESS} Thanks <at>Tom Ito</at>" and len(post["entities"]) == 1


@pytest.mark.filterwarnings("ignore:.*in preview")
def test_a_targeted_message_has_one_reader(app):
    def targeted(person):
        return MessageActivityInput(text=BOTH).with_recipient(Account(id=f"29:{person}"), is_targeted=True)

    async def send_then_update(context):
        sent = await context.send(targeted("maya"))
        await context.send(targeted("maya").with_id(sent.id))

    assert app.handle(send_then_update)["text"] == BOTH
    assert app.handle(saying(targeted("tom")))["text"] == HARMLESS
    assert app.handle(saying(targeted("maya").with_id("one-we-never-sent")))["text"] == HARMLESS


@pytest.mark.filterwarnings("ignore:.*in preview")
def test_a_targeted_message_to_the_bot_was_private(app, teams):
    teams.say("tom", "team", "I am getting divorced.", recipient=BOT | {"isTargeted": True})
    assert "divorced" not in app.handle(saying("Tom is getting divorced."))["text"]


def test_each_send_is_checked_against_where_it_really_goes(app, teams):
    def opening(person):
        first = MessageActivityInput(text=BOTH)
        params = CreateConversationParams(
            members=[Account(**account(person))], tenant_id=TENANT, activity=first
        )
        return lambda context: context.api.conversations.create(params)

    app.handle(saying(HARMLESS))
    teams.places["unheard-of"] = Place("private", ["maya"])
    for place, expected, handler in (
        ("dm-maya", BOTH, lambda context: app.send("dm-maya", BOTH)),
        ("team", HARMLESS, lambda context: app.send("team", BOTH)),
        ("team", HARMLESS, lambda context: app.send("team;messageid=1", BOTH)),
        ("unheard-of", HARMLESS, lambda context: app.send("unheard-of", BOTH)),
        (
            "team",
            HARMLESS,
            lambda c: c.api.conversations.update_activity("team", "1", MessageActivityInput(text=BOTH)),
        ),
        ("dm-maya", BOTH, opening("maya")),
        ("dm-kate", HARMLESS, opening("kate")),
    ):
        teams.places[place].posts.clear()
        app.handle(handler, "maya", "dm-maya")
        assert [post["text"] for post in teams.replies(place)] == [expected], place


def test_a_stream_never_shows_half_a_secret(app, teams):
    async def stream(context):
        context.stream.emit("Maya was diagnosed with leuk")
        await asyncio.to_thread(eventually, lambda: teams.replies("dm-tom"))
        context.stream.emit(f"aemia last week. {HARMLESS}")

    assert app.handle(stream, "tom", "dm-tom")["text"] == HARMLESS
    assert "diagnosed" not in str(teams.replies("dm-tom"))


def test_a_card_given_in_answer_to_a_click_is_checked(app, teams):
    @app.on_card_action
    async def on_click(context):
        return {
            "statusCode": 200,
            "type": cards.CONTENT_TYPE,
            "value": card({"type": "TextBlock", "text": LEAK}),
        }

    answer = teams.click("maya", {"type": "Action.Execute", "verb": "theirs", "data": {}}, "team")
    assert answer.json() == {"statusCode": 200, "type": cards.CONTENT_TYPE, "value": card()}


def test_a_late_joiner_has_not_heard_a_meeting_and_needs_no_event(app, teams):
    teams.places["call"] = Place("meeting", ["maya", "tom"])
    teams.say("maya", "call", "I'm pregnant.")
    assert "pregnant" in app.handle(saying("Maya is pregnant."), place="call")["text"]
    teams.places["call"].members.append("kate")
    assert "pregnant" not in app.handle(saying("Maya is pregnant."), place="call")["text"]


def test_joining_a_team_reaches_its_other_channels(app, teams):
    teams.places["the-team"] = Place("private", ["maya", "tom"])
    teams.say("maya", "the-team", HARMLESS)
    teams.places["pair"] = Place("group", ["maya", "tom"])
    teams.say("maya", "pair", "I'm pregnant.")
    assert "pregnant" in app.handle(saying("Maya is pregnant."))["text"]
    teams.join("kate", "the-team")
    assert "pregnant" not in app.handle(saying("Maya is pregnant."))["text"]


def test_a_channel_of_unknown_type_may_be_read_by_anyone(app, teams):
    teams.places |= {"pair": Place("group", ["maya", "tom"]), "vague": Place("untyped", ["maya", "tom"])}
    teams.say("maya", "pair", "I'm pregnant.")
    assert "pregnant" in app.handle(saying("Maya is pregnant."))["text"]
    assert "pregnant" not in app.handle(saying("Maya is pregnant."), place="vague")["text"]


@pytest.mark.parametrize(
    ("kind", "name", "wrap"),
    [
        ("message", None, lambda data: data),
        ("invoke", "task/submit", lambda data: {"data": data}),
        ("invoke", "adaptiveCard/action", lambda data: {"action": {"type": "Action.Execute", "data": data}}),
    ],
)
def test_what_is_typed_into_a_card_is_said_to_the_bot_alone(app, teams, guard, kind, name, wrap):
    typed = "I am getting divorced."
    teams.send(
        teams.activity("tom", "team", kind, name=name, value=wrap({"action": "save", "reason": typed}))
    )
    assert app.handle(saying(f"{typed} {HARMLESS}"))["text"] == HARMLESS
    assert [one.text for one in guard.rights.told_by("aad-tom")] == [typed]


@pytest.mark.parametrize("status", [412, 502, 504])
def test_the_guards_own_messages_are_sent_again_when_teams_asks(app, teams, status):
    teams.throttled_posts, teams.throttle_status = 2, status
    teams.say("maya", "dm-maya", "my data")
    assert "leukaemia" in str(eventually(lambda: teams.notes("maya")))


def test_another_tenant_has_its_own_workspace(app, teams, guard):
    conversation = {"id": "dm-kate", "conversationType": "personal", "tenantId": "elsewhere"}
    teams.say("kate", "dm-kate", "I'm pregnant.", conversation=conversation)
    eventually(lambda: guard.rights.told_by("aad-kate", workspace="elsewhere"))
    assert not guard.rights.told_by("aad-kate")
