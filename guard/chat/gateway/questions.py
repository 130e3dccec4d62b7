"""Works out which of Slack's recent events a model call is answering."""

import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from guard.chat.slack import markup
from guard.chat.values import NOBODY, Address

# How long after an event, or after the last call for it, a call may still be for it.
_OPEN_SECONDS = 120
# How long an event that no call has quoted may be the unseen cause of one.
_UNQUOTED_SECONDS = 30
_MOST = 5000
# "Yes" turns up in any long prompt.
_FEWEST_WORDS_WITHIN = 4
_WORDS_OF_A_NAME = 3
_MENTION = re.compile(r"<[@#][\w-]{1,40}>")
_WORD = re.compile(r"\w+")


@dataclass(eq=False, slots=True)
class Question:
    address: Address
    # Its words between mentions, which a bot may drop or turn into names.
    phrases: tuple[str, ...] = field(repr=False)
    mentions: int
    # A DM, a mention, a command or a click, as against talk that the bot only overheard.
    is_for_bot: bool
    touched: float
    # The calls made for it. One that several identical questions share counts as a part for each.
    calls: float = 0
    is_answered: bool = False
    has_had_notice: bool = False

    @property
    def words(self) -> int:
        return sum(phrase.count(" ") - 1 for phrase in self.phrases)

    def is_in(self, prompt: str) -> bool:
        position = 0
        for phrase in self.phrases:
            if (position := prompt.find(phrase, position)) < 0:
                return False
            position += len(phrase) - 1
        return bool(self.phrases)


class Questions:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._recent: dict[Hashable, Question] = {}

    def note(self, key: Hashable, address: Address, text: str, *, is_for_bot: bool) -> None:
        """A repeated `key` is the same event again."""
        parts = _MENTION.split(_plain(text))
        phrases = tuple(filter(str.strip, map(_spaced, parts)))
        with self._lock:
            question = Question(address, phrases, len(parts) - 1, is_for_bot, self._clock())
            self._recent.setdefault((key, phrases), question)
            if len(self._recent) > _MOST:
                del self._recent[next(iter(self._recent))]

    def tie(self, last_said: str) -> list[Question]:
        """The questions that a prompt ending in this user message may be for, oldest first."""
        prompt = _spaced(_MENTION.sub(" ", _plain(last_said)))
        length = prompt.count(" ") - 1
        with self._lock:
            current = self._current()
            quoted = [one for one in current if one.is_in(prompt)]
            whole = [one for one in quoted if length <= one.words + one.mentions * _WORDS_OF_A_NAME]
            within = [
                one
                for one in quoted
                if not one.is_answered
                and (one.words >= _FEWEST_WORDS_WITHIN or prompt.endswith(one.phrases[-1]))
            ]
            # A bot may call its model again after it has answered, to name the thread, say.
            fitting = [one for one in whole if not one.is_answered] or whole or within
            twins = Counter(one.phrases for one in fitting)
            for one in fitting:
                one.calls, one.touched = one.calls + 1 / twins[one.phrases], self._clock()
            if whole or not fitting:
                return fitting
            # What is quoted inside a longer message may be only memory, pasted in to serve something else.
            return [one for one in current if one in fitting or self._may_be_behind_any_call(one)]

    def posted_in(self, channel: str) -> None:
        """A post before the model was called is only a "thinking…"."""
        with self._lock:
            for one in self._recent.values():
                one.is_answered |= one.address.channel == channel and round(one.calls, 6) >= 1

    def asker_in(self, channel: str) -> str:
        """Whom a post there most likely answers."""
        with self._lock:
            here = [one for one in self._current() if one.address.channel == channel]
        latest = max(here, key=lambda one: (one.is_for_bot, one.touched), default=None)
        return latest.address.speaker if latest else NOBODY

    def _current(self) -> list[Question]:
        oldest = self._clock() - _OPEN_SECONDS
        self._recent = {key: one for key, one in self._recent.items() if one.touched > oldest}
        return list(self._recent.values())

    def _may_be_behind_any_call(self, question: Question) -> bool:
        is_fresh = question.touched > self._clock() - _UNQUOTED_SECONDS
        return question.is_for_bot and not question.calls and is_fresh


def _plain(text: str) -> str:
    """A prompt's own tags must not join the words on either side of them."""
    return markup.plain(text.replace("<", " <").replace(">", "> "))


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
