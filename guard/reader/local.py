"""The built-in reader: the trained tagger plus the identifier recognisers."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from guard.core.messages import CATEGORIES, SLIGHT_RISK
from guard.reader import phrases
from guard.reader.clauses import clauses
from guard.reader.identifiers import Identifier, IdentifierFinder
from guard.reader.labels import GUESS, HUSH, OK, OTHERS, PERSONAL, SHARE
from guard.reader.reading import VECTOR_SCALE, Part, Reading
from guard.reader.tagger import Floats, Tagger
from guard.text.sentences import sentences
from guard.text.vocabulary import is_unreadable
from guard.text.words import Word, undisguised, words

# Raised whenever the code around the tagger changes what a reading holds.
_REVISION = 1
# Sentences are tagged together up to about the length of the training text.
_PASSAGE = 320
_MENTION = re.compile(r"<([@#])[A-Z][A-Z0-9]{3,20}\b>?")
_LONGEST_CACHED = 2000
_LIKELY, _TELLING_ALONE = 0.5, 0.3


class LocalReader:
    def __init__(self, model_dir: Path | None = None) -> None:
        self._tagger = Tagger(model_dir)
        self._identifiers = IdentifierFinder()
        self._cached_read = lru_cache(maxsize=8192)(self._read)

    @property
    def version(self) -> str:
        return f"{_REVISION}-{self._tagger.digest[:8]}"

    def read(self, text: str) -> Reading:
        return self._cached_read(text) if len(text) <= _LONGEST_CACHED else self._read(text)

    def read_message(self, text: str) -> Reading:
        return self.read(text)

    def rarity(self, word: str) -> float:
        return self._tagger.rarity(word)

    def _read(self, text: str) -> Reading:
        text = undisguised(text)
        return tuple(part for passage in _passages(text) for part in self._read_passage(text, passage))

    def _read_passage(self, whole: str, spans: list[tuple[int, int]]) -> Iterator[Part]:
        offset = spans[0][0]
        text = whole[offset : spans[-1][1]]
        by_sentence = [words(text, start - offset, end - offset) for start, end in spans]
        every_word = [word for sentence in by_sentence for word in sentence]
        if not every_word:
            return
        text = _MENTION.sub(_as_a_name, text)
        chances, meanings = self._tagger.tag(text, every_word)
        identifiers = self._identifiers.find(text, every_word)
        position, parts = 0, list[tuple[Part, list[Word]]]()
        for sentence in filter(None, by_sentence):
            unreadable = is_unreadable(text, sentence, self.rarity)
            permission = phrases.permission(text, sentence[0].start, _sentence_end(text, sentence))
            for first, last in clauses(text, sentence, chances[position : position + len(sentence)]):
                rows, said = slice(position + first, position + last), sentence[first:last]
                part = _part(said, offset, chances[rows], meanings[rows], identifiers, unreadable)
                start, end = said[0].start, said[-1].end
                if phrases.ASKS_SILENCE.search(text, start, end):
                    part = replace(part, request="hush")
                elif permission and start < permission[1] and end > permission[0]:
                    part = replace(part, request="share")
                parts.append((part, said))
            position += len(sentence)
        has_secret = any(part.personal >= _LIKELY for part, _ in parts)
        for part, said in parts:
            yield self._read_alone(part, said, text) if has_secret else part

    def _read_alone(self, part: Part, said: Sequence[Word], text: str) -> Part:
        """Beside a secret the tagger expects a constraint, and can take a second secret for one."""
        if part.personal >= _LIKELY or part.request or part.identifiers or len(said) < 2:
            return part
        start = said[0].start
        shifted = [Word(word.plain, word.start - start, word.end - start) for word in said]
        alone = _part(shifted, 0, *self._tagger.tag(text[start : said[-1].end], shifted), (), False)
        if alone.personal >= max(_TELLING_ALONE, part.personal):
            return replace(part, personal=alone.personal, practical=alone.practical, category=alone.category)
        return replace(part, personal=round(math.sqrt(part.personal * alone.personal), 3))


def _sentence_end(text: str, sentence: Sequence[Word]) -> int:
    """With its closing mark."""
    return min(sentence[-1].end + 1, len(text))


def _as_a_name(mention: re.Match[str]) -> str:
    """A platform's id looks like an account number. The stand-in keeps every offset."""
    return f"  {'Sam' if mention[1] == '@' else 'here'}".ljust(len(mention[0]))


def _passages(text: str) -> list[list[tuple[int, int]]]:
    passages: list[list[tuple[int, int]]] = []
    for start, end in sentences(text):
        if passages and end - passages[-1][0][0] <= _PASSAGE and text[start - 1] != "\n":
            passages[-1].append((start, end))
        else:
            passages.append([(start, end)])
    return passages


def _part(
    clause: Sequence[Word],
    offset: int,
    chances: Floats,
    meanings: Floats,
    identifiers: Sequence[Identifier],
    unreadable: bool,
) -> Part:
    start, end = clause[0].start, clause[-1].end
    mean = chances.mean(0)
    # The most telling half decides: one word can give a secret away.
    personal = float(np.sort(chances[:, PERSONAL].sum(1))[len(clause) // 2 :].mean())
    category = CATEGORIES[int(mean[PERSONAL].argmax())]
    certainty = personal * float(np.sort(mean[PERSONAL])[-2:].sum() / max(mean[PERSONAL].sum(), 1e-6))
    inside = [found for found in identifiers if found.start < end and found.end > start]
    if surest := max(inside, key=lambda found: found.personal, default=None):
        # Unless its form settles it, an identifier in a plainly impersonal clause is a firm's or a thing's.
        by_form = surest.personal if surest.personal == 1 else min(surest.personal, 30 * personal)
        if by_form > personal:
            personal, certainty, category = by_form, by_form, surest.category
    # Many a "don't" is no request for silence: a doubtful one must speak of telling or keeping.
    hushes = mean[HUSH] > (0.4 if any(phrases.OF_SECRECY.match(word.plain) for word in clause) else 0.9)
    request: Literal["hush", "share"] | None = "hush" if hushes else "share" if mean[SHARE] > 0.7 else None
    meaning = meanings.sum(0)
    scaled = meaning * (VECTOR_SCALE / max(float(np.linalg.norm(meaning)), 1e-6))
    return Part(
        start=offset + start,
        end=offset + end,
        personal=round(personal, 3),
        practical=round(float(mean[OK]), 3),
        category=category if personal >= SLIGHT_RISK else "other",
        others=bool(mean[OTHERS] > 0.5),
        guess=bool(mean[GUESS] > 0.3),
        request=request,
        vector=scaled.round().clip(-127, 127).astype(np.int8).tobytes(),
        identifiers=tuple(sorted({key for found in inside for key in found.keys})),
        unreadable=unreadable,
        certainty=1.0 if unreadable else certainty,
    )
