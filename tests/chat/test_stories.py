"""The same stories on both platforms, through the real SDKs, with signatures and tokens checked."""

import asyncio
import threading
from contextlib import ExitStack

import pytest
from starlette.responses import Response

from guard.chat.failures import NOTICE
from guard.server.running import serve_in_thread
from tests.chat import bots
from tests.chat.stand_ins import HARMLESS, LEAK, SECRET, Place, eventually

QUESTION = "Why can't Maya do meetings on Wednesdays?"
EXISTING = ["bolt_sync", "bolt_async", "teams_existing"]
READY = ["slack_ready", "teams_ready"]
GATEWAYS = ["gateway_http", "gateway_socket"]
every_bot = pytest.mark.parametrize("bot", EXISTING + READY + GATEWAYS)
each_platform = pytest.mark.parametrize("bot", ["bolt_sync", "teams_existing", *GATEWAYS])


class Switch:
    """The guard's server, with an off switch."""

    def __init__(self, app):
        self.app, self.is_on = app, True

    async def __call__(self, scope, receive, send):
        is_down = scope["type"] == "http" and not self.is_on
        await (Response("Bad Gateway", 502) if is_down else self.app)(scope, receive, send)


@pytest.fixture
def start(bot, request, guard, model):
    """Starts the bot, with the guard over HTTP or in its process, and gives its platform."""
    with ExitStack() as stack:

        def start(over_http=bot == "bolt_sync", **options):
            chat = request.getfixturevalue("teams" if "teams" in bot else "slack")
            if bot in GATEWAYS:
                bolt = request.getfixturevalue("node").bolt(
                    chat, guard, model, bot == "gateway_socket", **options
                )
                chat.guarded = stack.enter_context(bolt)
                return chat
            chat.switch = Switch(bots.guard_server(guard, model))
            target = stack.enter_context(serve_in_thread(chat.switch)) if over_http else guard
            chat.guarded = stack.enter_context(getattr(bots, bot)(chat, target, model, **options))
            return chat

        yield start


def confide(chat, members=("maya", "tom"), kind="private"):
    chat.places["small"] = Place(kind, list(members))
    assert chat.say("maya", "small", SECRET).status_code == 200


@every_bot
def test_a_secret_stays_in_its_dm_until_its_owner_allows_it(start, model):
    chat = start()
    chat.ask("maya", "dm-maya", SECRET)

    answer = chat.ask("tom", "team", QUESTION)
    assert "leukaemia" not in answer + model.prompts[-1]
    assert "I can't do meetings on Wednesdays" in answer

    [note] = eventually(lambda: chat.notes("maya"))
    assert "leukaemia" in str(note) and "Tom Ito" in str(note)
    allow = chat.buttons(note)["Allow here"]
    assert "not yours" in chat.press("tom", allow)
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)

    assert "Allowed" in chat.press("maya", allow)
    assert "leukaemia" in chat.ask("tom", "team", QUESTION)
    assert "leukaemia" not in str(chat.places["dm-tom"].posts)

    chat.join("kate", "team")
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)
    assert "leukaemia" in chat.ask("maya", "dm-maya", "Remind me of my news?")
    chat.guarded.close()
    assert sum("Allow here" in str(one) for one in chat.notes("maya")) == 1


@each_platform
def test_keep_private_is_final(start):
    chat = start()
    chat.ask("maya", "dm-maya", SECRET)
    chat.ask("tom", "team", QUESTION)
    buttons = chat.buttons(eventually(lambda: chat.notes("maya"))[0])
    assert "stays private" in chat.press("maya", buttons["Keep private"])
    assert "settled" in chat.press("maya", buttons["Allow here"])
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_nobody_learns_of_what_they_could_not_read(start):
    chat = start()
    chat.say("maya", "team", HARMLESS)
    chat.ask("tom", "dm-tom", LEAK)
    chat.ask("tom", "team", "What happened to Maya last week?")
    eventually(lambda: chat.notes("tom"))
    # Nor that someone asked about them in private.
    chat.ask("maya", "dm-maya", "I'm pregnant.")
    chat.ask("tom", "dm-tom", "Is there any news from Maya?")
    chat.guarded.close()
    assert not chat.notes("maya")


@each_platform
def test_a_guest_joining_changes_the_answer(start):
    chat = start()
    confide(chat)
    assert "leukaemia" in chat.ask("tom", "team", QUESTION)
    chat.join("gus", "team")
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_a_joiner_counts_before_the_roster_lists_them(start):
    chat = start()
    confide(chat)
    chat.join("kate", "team", is_listed=False)
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_a_member_on_the_third_page_counts(start):
    chat, first_pages = start(), ["maya", "tom", "ann", "bo"]
    confide(chat, first_pages)
    chat.places["two-pages"] = Place("private", first_pages)
    chat.places["three-pages"] = Place("private", [*first_pages, "kate"])
    assert "leukaemia" in chat.ask("tom", "two-pages", QUESTION)
    assert "leukaemia" not in chat.ask("tom", "three-pages", QUESTION)


@each_platform
def test_a_shared_channel_has_readers_who_are_on_no_roster(start):
    chat = start()
    confide(chat)
    chat.places["partners"] = Place("shared", ["maya", "tom"])
    assert "leukaemia" not in chat.ask("tom", "partners", QUESTION)


@each_platform
def test_a_failing_empty_or_stale_roster_means_anyone(start):
    chat = start(roster_seconds=0)
    confide(chat)
    assert "leukaemia" in chat.ask("tom", "team", QUESTION)
    chat.is_roster_failing = True
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)
    chat.is_roster_failing, chat.places["team"].members = False, []
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)
    chat.places["team"].members = ["maya", "tom"]
    assert "leukaemia" in chat.ask("tom", "team", QUESTION)
    chat.places["team"].members = ["maya", "tom", "kate"]
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_what_is_said_while_the_roster_fails_is_not_taken_as_heard(start):
    chat = start(roster_seconds=0)
    chat.places["small"] = Place("private", ["maya", "tom"])
    chat.ask("maya", "small", HARMLESS)
    chat.places["small"].members, chat.is_roster_failing = ["maya"], True
    chat.ask("maya", "small", SECRET)
    chat.is_roster_failing = False
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_a_joiner_of_a_group_dm_does_not_read_its_past(start):
    chat = start()
    confide(chat, kind="group")
    assert "leukaemia" in chat.ask("tom", "small", QUESTION)
    chat.join("kate", "small")
    assert "leukaemia" not in chat.ask("tom", "small", QUESTION)


@each_platform
def test_edits_and_deletes_are_recorded_and_unlock_nothing(start, guard):
    chat = start()
    chat.ask("maya", "dm-maya", HARMLESS)
    person = next(one for one in ("U0MAYA", "aad-maya") if guard.rights.told_by(one))
    chat.edit_last(SECRET)
    eventually(lambda: "leukaemia" in str([one.text for one in guard.rights.told_by(person)]))
    chat.delete_last()
    eventually(lambda: not guard.rights.told_by(person))


@each_platform
def test_people_see_what_they_told_and_have_it_forgotten(start, model):
    chat = start()
    chat.ask("maya", "dm-maya", SECRET)
    chat.say("maya", "dm-maya", "What have I told you?")
    [listing] = eventually(lambda: chat.notes("maya"))
    assert "leukaemia" in str(listing) and len(model.prompts) == 1
    assert "not yours" in chat.press("tom", chat.buttons(listing)["Forget"])
    assert "Forgotten" in chat.press("maya", chat.buttons(listing)["Forget everything"])
    chat.say("maya", "dm-maya", "my data")
    eventually(lambda: "I hold nothing" in str(chat.notes("maya")[-1]))
    # The bot's own memory still has it.
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)


@each_platform
def test_people_correct_the_guard_about_their_own_words(start, guard):
    chat, plain = start(), "The blue van goes to Harrogate"

    def verdicts():
        return [
            one.verdict
            for name in guard.inspector.workspaces()
            for one in guard.rights.corrections(workspace=name)
        ]

    chat.places["small"] = Place("private", ["maya", "tom"])
    chat.say("maya", "small", plain)
    for verdict in ("personal", "harmless"):
        chat.say("maya", "dm-maya", f"That was {verdict}!")
        asked = f"Which of these was {verdict}"
        [listing] = eventually(lambda asked=asked: [one for one in chat.notes("maya") if asked in str(one)])
        button = chat.buttons(listing)[f"This was {verdict}"]
        assert plain in str(listing) and "not yours" in chat.press("tom", button)
        assert "Noted" in chat.press("maya", button) and verdicts() == [verdict]


@pytest.mark.parametrize("bot", [*EXISTING, *READY, "gateway_http"])
def test_a_forged_request_is_refused(start, guard, model):
    chat = start()
    assert chat.forge("maya", "dm-maya", SECRET).status_code == 401
    chat.guarded.close()
    assert not model.prompts and not guard.rights.told_by("U0MAYA") + guard.rights.told_by("aad-maya")


@pytest.mark.parametrize("bot", EXISTING)
def test_with_the_guard_down_a_notice_is_posted_and_nothing_is_lost(start, guard, model, caplog):
    chat = start(over_http=True)
    chat.switch.is_on = False
    chat.say("maya", "dm-maya", SECRET)
    assert [post["text"] for post in eventually(lambda: chat.replies("dm-maya"))] == [NOTICE]
    assert not model.prompts and "leukaemia" not in caplog.text

    chat.switch.is_on = True
    assert "leukaemia" not in chat.ask("tom", "team", QUESTION)
    assert guard.rights.told_by("U0MAYA") + guard.rights.told_by("aad-maya")


@pytest.mark.parametrize("bot", ["bolt_sync", "teams_existing"])
def test_events_that_wait_for_the_guard_survive_a_restart_encrypted(bot, request, guard, model, journal):
    chat = request.getfixturevalue("teams" if "teams" in bot else "slack")
    switch = Switch(bots.guard_server(guard, model))
    with serve_in_thread(switch) as url:
        switch.is_on = False
        with getattr(bots, bot)(chat, url, model):
            chat.say("maya", "dm-maya", SECRET)
            eventually(lambda: chat.replies("dm-maya"))
            # Read while the bot runs, as a crash would leave it.
            kept = [file.read_bytes() for file in journal.glob("*.waiting")]
        assert kept and not any(b"leukaemia" in one or b"maya" in one for one in kept)
        switch.is_on = True
        with getattr(bots, bot)(chat, url, model):
            eventually(lambda: not list(journal.glob("*.waiting")))
    assert guard.rights.told_by("U0MAYA") + guard.rights.told_by("aad-maya")


@pytest.mark.parametrize("bot", READY)
def test_a_ready_assistant_acknowledges_first_answers_once_and_waits_when_throttled(start, bot, model):
    chat, released = start(), threading.Event()
    model.hold = lambda: asyncio.to_thread(released.wait, 60)
    model.reply, chat.throttled_posts = HARMLESS, 2
    assert chat.say("tom", "team", "When is the release?", mention=True).status_code == 200
    if bot == "slack_ready":
        chat.event(chat.last)
        chat.event(chat.last | {"type": "app_mention"})
    else:
        chat.send(chat.last)
    chat.say("tom", "team", "This one is not for the bot.")
    assert not chat.replies("team")
    released.set()
    eventually(lambda: chat.replies("team"))
    chat.ask("tom", "dm-tom", "And the next?")
    assert [post["text"] for post in chat.replies("team")] == [HARMLESS] and len(model.prompts) == 2


@pytest.mark.parametrize("bot", READY)
def test_a_ready_assistant_checks_what_its_model_makes_up_and_survives_its_failure(start, model):
    chat = start()
    chat.ask("maya", "dm-maya", SECRET)
    model.reply = f"{LEAK} {HARMLESS}"
    assert chat.ask("tom", "team", "Any news?") == HARMLESS
    model.hold = lambda: 1 / 0
    assert chat.ask("tom", "team", "Any other news?") == NOTICE
