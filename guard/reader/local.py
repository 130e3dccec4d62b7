"""The built-in reader: the trained tagger plus the identifier recognisers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from guard.core.beliefs import TRACE
from guard.reader.clauses import clauses
from guard.reader.identifiers import IdentifierFinder
from guard.reader.parts import part_of, with_details, with_identifiers
from guard.reader.reading import Part, Reading
from guard.reader.tagger import Tagger
from guard.text import languages
from guard.text.sentences import sentences
from guard.text.words import as_written, undisguised, words

# Raised whenever the code around the tagger changes what a reading holds.
_REVISION = 2
# Sentences are tagged together up to about the length of the training text.
_PASSAGE = 400
_MENTION = re.compile(r"<([@#])[A-Z][A-Z0-9]{3,20}\b>?")
_LONGEST_CACHED = 2000


class LocalReader:
    def __init__(self, model_dir: Path | None = None) -> None:
        self._tagger = Tagger(model_dir)
        self._identifiers = IdentifierFinder()
        self._cached_read = lru_cache(maxsize=8192)(self._read)
        # Now, so that no request waits for it.
        languages.identifier()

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
        return tuple(
            _placed(part, passage[0][0])
            for passage in _passages(text)
            for part in with_details(list(self._read_passage(text, passage)))
        )

    def _read_passage(self, whole: str, spans: list[tuple[int, int]]) -> Iterator[Part]:
        offset = spans[0][0]
        text = whole[offset : spans[-1][1]]
        by_sentence = [words(text, start - offset, end - offset) for start, end in spans]
        every_word = [word for sentence in by_sentence for word in sentence]
        if not every_word:
            return
        text = _MENTION.sub(_as_a_name, text)
        chances, meanings = self._tagger.tag(*as_written(text, every_word))
        identifiers, position = self._identifiers.find(undisguised(text)), 0
        for sentence in filter(None, by_sentence):
            unreadable = languages.is_unreadable(undisguised(text[sentence[0].start : sentence[-1].end]))
            found = clauses(text, sentence, chances[position : position + len(sentence)])
            for first, last, is_suspect in found:
                rows, said = slice(position + first, position + last), sentence[first:last]
                part = part_of(said, chances[rows], meanings[rows], is_suspect)
                part = with_identifiers(part, text, said, chances[rows], identifiers, self.rarity)
                yield replace(part, unreadable=True, phrase=False) if unreadable else part
            position += len(sentence)


def _placed(part: Part, offset: int) -> Part:
    """At its offsets in the whole text. What is plain has no category, and is no phrase."""
    is_plain = part.personal < TRACE
    return replace(
        part,
        start=part.start + offset,
        end=part.end + offset,
        listeners=part.listeners and (part.listeners[0] + offset, part.listeners[1] + offset),
        category="other" if is_plain else part.category,
        phrase=part.phrase and not is_plain,
    )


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
