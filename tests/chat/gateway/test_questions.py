import pytest

from guard.chat.gateway.questions import Questions
from guard.chat.values import Address

MAYAS, TOMS = "I start my treatment on Monday", "When can we all meet?"


class Chat:
    def __init__(self):
        self.now = 0
        self.questions = Questions(lambda: self.now)

    def say(self, channel, text, is_for_bot=True):
        self.questions.note(object(), Address(channel, "someone"), text, is_for_bot=is_for_bot)

    def tie(self, prompt):
        return [one.address.channel for one in self.questions.tie(prompt)]

    def answer(self, channel, text):
        self.say(channel, text)
        assert self.tie(text) == [channel]
        self.questions.posted_in(channel)


@pytest.fixture
def chat():
    return Chat()


@pytest.mark.parametrize(
    "prompt",
    [
        "<@U0BOT> is <@U1> in &amp; free today?",
        "is Maya Okafor in & free today?",
        "<question>IS @maya in & free today?</question> Answer in one line.",
    ],
)
def test_a_question_is_known_however_the_bot_wrote_it(chat, prompt):
    chat.say("team", "<@U0BOT> is <@U1> in &amp; free today?")
    assert chat.tie(prompt) == ["team"]


def test_different_questions_at_once_are_kept_apart(chat):
    chat.say("dm", MAYAS)
    chat.say("team", TOMS)
    assert (chat.tie(TOMS), chat.tie(MAYAS)) == (["team"], ["dm"])


def test_the_same_words_later_are_a_new_question(chat):
    chat.answer("team", TOMS)
    chat.answer("dm", TOMS)


def test_the_same_words_at_once_stay_together_until_each_has_had_its_call(chat):
    chat.say("dm", TOMS)
    chat.say("team", TOMS)
    assert chat.tie(TOMS) == ["dm", "team"]
    chat.questions.posted_in("team")
    assert chat.tie(TOMS) == ["dm", "team"]


def test_a_post_before_the_call_answers_nothing(chat):
    chat.say("dm", MAYAS)
    chat.questions.posted_in("dm")
    assert chat.tie(f"Answer this: {MAYAS}") == ["dm"]


def test_a_dm_pasted_in_as_memory_does_not_make_the_call_its_own(chat):
    chat.answer("dm", MAYAS)
    assert chat.tie(f"Summarise:\n{MAYAS}") == []
    chat.say("other-dm", "I have a hearing in May")
    chat.say("team", "")
    assert chat.tie("Summarise:\nI have a hearing in May") == ["other-dm", "team"]


def test_a_short_or_old_message_ties_nothing(chat):
    chat.say("dm", "yes")
    assert chat.tie("Say yes or no for each person.") == []
    chat.say("dm", MAYAS)
    chat.now += 121
    assert chat.tie(MAYAS) == []
