"""Checks the model's answer against the text that it was asked about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from guard.assist.question import Item
from guard.assist.wording import is_faithful
from guard.core.messages import CATEGORIES, Rewording
from guard.text.names import Names
from guard.text.spans import touched
from guard.text.words import Word, plain_words, words

WRITER = "writer"


class Request(BaseModel):
    """A request for silence, or a permission."""

    phrase: str
    who: str | None = None


class _Personal(BaseModel):
    phrase: str
    category: str = "other"
    about: str = WRITER
    permitted: bool = False


class Answer(BaseModel):
    id: int
    personal: list[_Personal]
    shareable: str | None = None
    silence: Request | None = None
    permission: Request | None = None


class _Answers(BaseModel):
    readings: list[Any]


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    category: str
    about: str = WRITER
    permitted: bool = False


@dataclass(frozen=True, slots=True)
class Checked:
    """What can be believed of an answer."""

    phrases: tuple[Phrase, ...]
    # It passed every check. Otherwise it can only add to what the local reader found.
    is_sound: bool
    rewording: Rewording | None = None
    silence: Request | None = None
    permission: Request | None = None


def parse(completion: str) -> dict[int, Answer]:
    """By the text's number. A malformed or repeated reading costs only its own text."""
    # A provider with no JSON mode puts a code fence round it.
    body = completion[completion.find("{") : completion.rfind("}") + 1]
    try:
        readings = _Answers.model_validate_json(body).readings
    except ValidationError:
        return {}
    answers = list(filter(None, map(_answer, readings)))
    times = Counter(one.id for one in answers)
    return {one.id: one for one in answers if times[one.id] == 1}


def check(answer: Answer, item: Item, names: Names) -> Checked:
    text, said = item.text, words(item.text)
    phrases, is_sound = list[Phrase](), True
    for one in answer.personal:
        places = _places(one.phrase, text, said)
        category = one.category if one.category in CATEGORIES else "other"
        phrases += (Phrase(*place, category, one.about, one.permitted) for place in places)
        is_sound &= bool(places)
    silence, permission = (
        one if one and _is_said(one.phrase, item) else None for one in (answer.silence, answer.permission)
    )
    is_sound &= silence is answer.silence
    if silence:
        # That something is to be kept quiet shows that there is something.
        phrases += (Phrase(*place, "plan") for place in _places(silence.phrase, text, said))
    rewording = None
    if phrases and answer.shareable is not None:
        rewording = Rewording(answer.shareable.strip(), tuple((one.start, one.end) for one in phrases))
        is_sound &= is_faithful(rewording, text, names)
    if not is_sound:
        return Checked(tuple(phrases), False, silence=silence)
    return Checked(tuple(phrases), True, rewording, silence, permission)


def _answer(reading: object) -> Answer | None:
    try:
        return Answer.model_validate(reading)
    except ValidationError:
        return None


def _is_said(phrase: str, item: Item) -> bool:
    own = (item.text, *item.before, *item.after)
    return bool(words(phrase)) and any(_places(phrase, text, words(text)) for text in own)


def _places(phrase: str, text: str, said: Sequence[Word]) -> list[tuple[int, int]]:
    """Wherever it occurs, from a word's start to a word's end."""
    wanted, plain = plain_words(phrase), tuple(word.plain for word in said)
    size = len(wanted)
    firsts = [
        n for n in range(len(plain)) if size and plain[n] == wanted[0] and plain[n : n + size] == wanted
    ]
    if firsts:
        return [(said[n].start, said[n + size - 1].end) for n in firsts]
    # Part of a word, as in Korean or a German compound; or an emoji, which goes with the word before it.
    start = text.find(phrase.strip()) if phrase.strip() and said else -1
    if start < 0:
        return []
    within = touched(said, start, start + len(phrase.strip()))
    within = within or range(max(within.start - 1, 0), max(within.start, 1))
    return [(said[within[0]].start, said[within[-1]].end)]
