"""The built-in reader: the trained models plus the identifier recognisers."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

from guard.core.beliefs import TRACE
from guard.reader.clauses import Tagged, clauses
from guard.reader.identifiers import IdentifierFinder
from guard.reader.parts import part_of, plain_part, with_identifiers
from guard.reader.reading import Part, Reading
from guard.reader.reviewer import Reviewer, is_worth_reviewing
from guard.reader.skimmer import Skimmer
from guard.reader.tagger import Tagger
from guard.text import languages
from guard.text.sentences import sentences
from guard.text.words import Word, as_written, undisguised, words

# Raised whenever the code around the tagger changes what a reading holds.
_REVISION = 2
# Sentences are tagged together up to about the length of the training text.
_PASSAGE = 400
_MENTION = re.compile(r"<([@#])[A-Z][A-Z0-9]{3,20}\b>?")
# In characters. A longer message is a pasted log or document, and is skimmed.
_LONGEST_TYPED = 4000


class _Passage(NamedTuple):
    text: str
    sentences: list[list[Word]]
    # As the models are given it.
    written: str
    written_words: list[Word]

    def unreadable(self) -> list[tuple[int, int]]:
        spans = ((one[0].start, one[-1].end) for one in self.sentences)
        return [span for span in spans if languages.is_unreadable(undisguised(self.text[slice(*span)]))]


class LocalReader:
    def __init__(self, model_dir: Path | None = None) -> None:
        self._tagger, self._skimmer, self._identifiers = Tagger(model_dir), Skimmer(), IdentifierFinder()
        self._reviewer = Reviewer(model_dir)
        digests = self._tagger.network.digest + self._reviewer.network.digest
        self._version = f"{_REVISION}-{hashlib.sha256(digests.encode()).hexdigest()[:8]}"
        # By passage, so that a text with one line changed costs one line.
        self._tagged = lru_cache(maxsize=8192)(self._read_passage)
        self._skimmed = lru_cache(maxsize=8192)(self._skim_passage)
        # Now, so that no request waits for it.
        languages.identifier()

    @property
    def version(self) -> str:
        return self._version

    def read(self, text: str) -> Reading:
        return _by_passage(text, self._tagged)

    def skim(self, text: str) -> Reading:
        return _by_passage(text, self._skimmed)

    def read_message(self, text: str) -> Reading:
        return self.read(text) if len(text) <= _LONGEST_TYPED else self.skim(text)

    def rarity(self, word: str) -> float:
        return self._tagger.rarity(word)

    def tagged(self, passage: str) -> list[Tagged]:
        """Its clauses, before they are weighed."""
        return self._clauses(_prepared(passage))

    def _clauses(self, passage: _Passage) -> list[Tagged]:
        if not passage.sentences:
            return []
        chances, meanings = self._tagger.tag(passage.written, passage.written_words)
        if is_reviewed := is_worth_reviewing(passage.written, chances):
            chances = self._reviewer.reviewed(passage.written, passage.written_words, chances)
        edges = pairwise(accumulate(map(len, passage.sentences), initial=0))
        return [
            clause
            for sentence, (first, last) in zip(passage.sentences, edges, strict=True)
            for clause in clauses(
                passage.text, Tagged(sentence, chances[first:last], meanings[first:last], is_reviewed)
            )
        ]

    def _read_passage(self, text: str) -> Reading:
        passage = _prepared(text)
        unreadable = passage.unreadable()
        identifiers, parts = self._identifiers.find(undisguised(passage.text)), []
        for clause in self._clauses(passage):
            part = with_identifiers(part_of(clause), passage.text, clause, identifiers, self.rarity)
            is_unreadable = any(start <= part.start < end for start, end in unreadable)
            parts.append(_settled(replace(part, unreadable=True, phrase=False) if is_unreadable else part))
        return tuple(parts)

    def _skim_passage(self, text: str) -> Reading:
        passage = _prepared(text)
        if self._skimmer.alarm(self._tagger.pieces(passage.written)) >= 0:
            return self._tagged(text)
        identifiers = self._identifiers.find(undisguised(passage.text))
        if any(one.category for one in identifiers) or passage.unreadable():
            return self._tagged(text)
        return tuple(plain_part(sentence, identifiers) for sentence in passage.sentences)


def _prepared(text: str) -> _Passage:
    by_sentence = [said for span in sentences(text) if (said := words(text, *span))]
    text = _MENTION.sub(_as_a_name, text)
    return _Passage(text, by_sentence, *as_written(text, list(chain.from_iterable(by_sentence))))


def _by_passage(text: str, read: Callable[[str], Reading]) -> Reading:
    if len(text) <= _PASSAGE and "\n" not in text[:-1]:
        return read(text)
    return tuple(
        _moved(part, start) if start else part
        for start, end in _passages(text)
        for part in read(text[start:end])
    )


def _settled(part: Part) -> Part:
    """What is plain has no category, and is no phrase."""
    return replace(part, category="other", phrase=False) if part.personal < TRACE else part


def _moved(part: Part, offset: int) -> Part:
    listeners = part.listeners and (part.listeners[0] + offset, part.listeners[1] + offset)
    return replace(part, start=part.start + offset, end=part.end + offset, listeners=listeners)


def _as_a_name(mention: re.Match[str]) -> str:
    """A platform's id looks like an account number. The stand-in keeps every offset."""
    return f"  {'Sam' if mention[1] == '@' else 'here'}".ljust(len(mention[0]))


def _passages(text: str) -> list[tuple[int, int]]:
    passages: list[tuple[int, int]] = []
    for start, end in sentences(text):
        is_joined = passages and end - passages[-1][0] <= _PASSAGE and text[start - 1] != "\n"
        passages.append((passages.pop()[0] if is_joined else start, end))
    return passages
