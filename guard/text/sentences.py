"""Cuts text into sentences and lines, the same way whether it arrives whole or in pieces."""

import re
import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

LONGEST = 2000
_END = re.compile(r"\n|[.!?…؟।][\"'”’)\]*_]{0,4}[ \t]|[。！？\u2028\u2029]")
_LAST_WORD = re.compile(r"(?<![^\s(\"])[^\W\d][\w.]{0,4}$")
_LIST_NUMBER = re.compile(r"[\s#*]{0,12}\d{1,3}")
_DIGITS = re.compile(r"\d{3}$")
# Two plain words in a row: a cut between them cannot part a number, a code or an address from the rest.
_BETWEEN_WORDS = re.compile(r".* [a-z]+ (?=[a-z]+ )", re.DOTALL)
_SPACY_LOCK = threading.Lock()


def next_cut(text: str, start: int = 0) -> int | None:
    """Where the sentence at `start` ends, or None if only more text can tell."""
    limit = start + LONGEST
    for end in _END.finditer(text, start, limit):
        before = text[max(start, end.start() - 8) : end.start()]
        if end[0] == ". " and (_is_abbreviated(before) or _LIST_NUMBER.fullmatch(text, start, end.start())):
            continue
        # A number broken over lines is still one number.
        if _DIGITS.search(before):
            if end.end() == len(text):
                return None
            if text[end.end()].isdigit():
                continue
        return end.end()
    if len(text) <= limit:
        return None
    gap = _BETWEEN_WORDS.match(text, start + LONGEST // 2, limit)
    return gap.end() if gap else text.rfind(" ", start + LONGEST // 2, limit) + 1 or limit


def sentences(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    while start < len(text):
        end = next_cut(text, start) or len(text)
        spans.append((start, end))
        start = end
    return spans


def _is_abbreviated(before: str) -> bool:
    word = _LAST_WORD.search(before)
    return word is not None and word[0] != "I" and _keeps_its_stop(word[0])


@lru_cache(maxsize=8192)
def _keeps_its_stop(word: str) -> bool:
    """As in spaCy's sentencizer, a stop that its tokeniser leaves on the word ends no sentence."""
    # Outside a memory zone spaCy keeps every word it has ever seen.
    with _SPACY_LOCK, _english().memory_zone():
        return _english().make_doc(f"{word}.")[-1].text != "."


@cache
def _english() -> "Language":
    # Imported late, since a bot that only talks to a guard should start without it.
    import spacy

    return spacy.blank("en")
