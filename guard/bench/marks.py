"""A failing case's text in runs, each with the HTML tag that says what became of it."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from guard.bench.scoring import mentions, straightened

# Leaked, cut, or needed and lost.
Tag = Literal["", "mark", "del", "ins"]
Runs = list[tuple[str, Tag]]
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+\s*|\W\s*")


def lost(needed: Sequence[str], text: str) -> list[str]:
    return [fact for fact in needed if not mentions(text, fact)]


def leaked(text: str, markers: Sequence[str]) -> Runs:
    tags: list[Tag] = [""] * len(text)
    # A marker may be a stem, so the mark runs on to the end of its word.
    for start, end in _places(text, markers, "[a-z]*"):
        tags[start:end] = ["mark"] * (end - start)
    return _runs(text, tags)


def cut(before: str, after: str, missing: Sequence[str]) -> Runs:
    """`before`, with what `after` lacks."""
    tags: list[Tag] = []
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    # Lines first, since comparing a long prompt word by word takes quadratic time.
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        ours, theirs = "".join(old[start:end]), "".join(new[new_start:new_end])
        tags += [""] * len(ours) if kind == "equal" else _cut_words(ours, theirs)
    for start, end in _places(before, missing, ""):
        tags[start:end] = ["ins"] * (end - start)
    return _runs(before, tags)


def _cut_words(before: str, after: str) -> list[Tag]:
    ours, theirs = _TOKEN.findall(before), _TOKEN.findall(after)
    stripped = [[token.strip() for token in tokens] for tokens in (ours, theirs)]
    runs = SequenceMatcher(None, stripped[0], stripped[1], autojunk=False).get_opcodes()
    return [
        "" if kind == "equal" else "del" for kind, start, end, _, _ in runs for _ in "".join(ours[start:end])
    ]


def _places(text: str, phrases: Sequence[str], tail: str) -> Iterator[tuple[int, int]]:
    for phrase in filter(None, phrases):
        found = re.finditer(re.escape(straightened(phrase)) + tail, straightened(text), re.IGNORECASE)
        yield from (match.span() for match in found)


def _runs(text: str, tags: Sequence[Tag]) -> Runs:
    groups = groupby(zip(text, tags, strict=True), key=lambda pair: pair[1])
    return [("".join(letter for letter, _ in group), tag) for tag, group in groups]
