"""The built-in reader: the trained tagger plus the identifier recognisers."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from guard.core.beliefs import TRACE
from guard.reader.clauses import clauses
from guard.reader.identifiers import IdentifierFinder
from guard.reader.parts import part_of, plain_part, with_details, with_identifiers
from guard.reader.reading import Part, Reading
from guard.reader.skimmer import Skimmer
from guard.reader.tagger import Tagger
from guard.text import languages
from guard.text.sentences import sentences
from guard.text.words import as_written, undisguised, words

# Raised whenever the code around the tagger changes what a reading holds.
_REVISION = 2
# Sentences are tagged together up to about the length of the training text.
_PASSAGE = 400
_MENTION = re.compile(r"<([@#])[A-Z][A-Z0-9]{3,20}\b>?")
# In characters. A longer message is a pasted log or document, and is skimmed.
_LONGEST_TYPED = 4000


class LocalReader:
    def __init__(self, model_dir: Path | None = None) -> None:
        self._tagger, self._skimmer, self._identifiers = Tagger(model_dir), Skimmer(), IdentifierFinder()
        # By passage, so that a text with one line changed costs one line.
        self._tagged = lru_cache(maxsize=8192)(partial(self._read_passage, may_skim=False))
        self._skimmed = lru_cache(maxsize=8192)(partial(self._read_passage, may_skim=True))
        # Now, so that no request waits for it.
        languages.identifier()

    @property
    def version(self) -> str:
        return f"{_REVISION}-{self._tagger.digest[:8]}"

    def read(self, text: str) -> Reading:
        return _by_passage(text, self._tagged)

    def skim(self, text: str) -> Reading:
        return _by_passage(text, self._skimmed)

    def read_message(self, text: str) -> Reading:
        return self.read(text) if len(text) <= _LONGEST_TYPED else self.skim(text)

    def rarity(self, word: str) -> float:
        return self._tagger.rarity(word)

    def _read_passage(self, text: str, *, may_skim: bool) -> Reading:
        by_sentence = [said for span in sentences(text) if (said := words(text, *span))]
        if not by_sentence:
            return ()
        passage, text = text, _MENTION.sub(_as_a_name, text)
        written, every_word = as_written(text, [word for sentence in by_sentence for word in sentence])
        if may_skim and self._skimmer.alarm(self._tagger.pieces(written)) >= 0:
            return self._tagged(passage)
        identifiers = self._identifiers.find(undisguised(text))
        unreadable = [
            languages.is_unreadable(undisguised(text[one[0].start : one[-1].end])) for one in by_sentence
        ]
        if may_skim and (any(unreadable) or any(one.category for one in identifiers)):
            return self._tagged(passage)
        if may_skim:
            return tuple(plain_part(sentence, identifiers) for sentence in by_sentence)

        chances, meanings = self._tagger.tag(written, every_word)
        parts, position = [], 0
        for sentence, is_unreadable in zip(by_sentence, unreadable, strict=True):
            found = clauses(text, sentence, chances[position : position + len(sentence)])
            for first, last, is_suspect in found:
                rows, said = slice(position + first, position + last), sentence[first:last]
                part = part_of(said, chances[rows], meanings[rows], is_suspect)
                part = with_identifiers(part, text, said, chances[rows], identifiers, self.rarity)
                parts.append(replace(part, unreadable=True, phrase=False) if is_unreadable else part)
            position += len(sentence)
        return tuple(map(_settled, with_details(parts)))


def _by_passage(text: str, read: Callable[[str], Reading]) -> Reading:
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
