"""Sums up the tags of a clause's words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from guard.core.beliefs import CORROBORATED_ODDS, DOUBT, LIKELY, with_odds
from guard.core.messages import VALUES
from guard.reader.clauses import Tagged
from guard.reader.identifiers import Identifier
from guard.reader.labels import GUESS, HUSH, OK, OTHERS, PHRASE, SHARE, TELLING
from guard.reader.network import Floats
from guard.reader.reading import VECTOR_SCALE, Part
from guard.reader.weighing import belief
from guard.text.spellings import value_keys
from guard.text.words import Word

_INSIDE_A_VALUE = frozenset("-_/.!@#$%&*+")


def part_of(clause: Tagged) -> Part:
    words, chances, meanings, _ = clause
    mean = chances.mean(0)
    request: Literal["hush", "share"] | None = None
    if max(mean[HUSH], mean[SHARE]) > LIKELY:
        request = "hush" if mean[HUSH] > LIKELY else "share"
    named = _telling(words, chances) if request else []
    meaning = meanings.sum(0)
    scaled = meaning * (VECTOR_SCALE / max(float(np.linalg.norm(meaning)), 1e-6))
    return Part(
        start=words[0].start,
        end=words[-1].end,
        personal=belief(clause),
        practical=round(float(mean[OK]), 3),
        category=clause.category,
        others=bool(mean[OTHERS] > LIKELY),
        guess=bool(mean[GUESS] > LIKELY),
        request=request,
        vector=scaled.round().clip(-127, 127).astype(np.int8).tobytes(),
        phrase=bool(mean[PHRASE] > LIKELY),
        listeners=(named[0].start, named[-1].end) if named else None,
        for_anyone=request == "share" and bool(mean[OTHERS] > LIKELY),
    )


def plain_part(words: Sequence[Word], identifiers: Sequence[Identifier]) -> Part:
    """A whole sentence that the skimmer passed."""
    start, end = words[0].start, words[-1].end
    keys = {key for found in identifiers if found.start < end and found.end > start for key in found.keys}
    return Part(start, end, 0.0, 0.0, "other", identifiers=tuple(sorted(keys)), skimmed=True)


def with_identifiers(
    part: Part,
    text: str,
    clause: Tagged,
    identifiers: Sequence[Identifier],
    rarity: Callable[[str], float],
) -> Part:
    """A known form adds to the belief, and a value that no library knows is found by its tags."""
    words, chances = clause.words, clause.chances
    inside = [found for found in identifiers if found.start < part.end and found.end > part.start]
    keys = {key for found in inside for key in found.keys}
    has_number = any(not word.plain.isalpha() for word in words)
    is_address = part.category == "location" and any(word.plain.isdigit() for word in words)
    # A value is withheld wherever it turns up, which is too much to do to a plain word on a doubt.
    if (part.category in VALUES or is_address) and part.personal >= (DOUBT if has_number else LIKELY):
        keys.update(value_keys(words if part.phrase else _value(text, words, chances), rarity))
    surest = max(inside, key=lambda found: (found.is_certain, found.category is not None), default=None)
    if surest and surest.category:
        personal = 1.0 if surest.is_certain else with_odds(part.personal, CORROBORATED_ODDS)
        category = part.category if part.personal >= LIKELY and not surest.is_certain else surest.category
        part = replace(part, personal=personal, category=category)
    return replace(part, identifiers=tuple(sorted(keys))) if keys else part


def _value(text: str, words: Sequence[Word], chances: Floats) -> Sequence[Word]:
    """The most telling words, and any that only a dash or a slash parts from them."""
    first, *_, last = (
        2 * np.flatnonzero(chances[:, TELLING] >= min(LIKELY, chances[:, TELLING].max())).tolist()
    )
    while first and text[words[first - 1].end : words[first].start] in _INSIDE_A_VALUE:
        first -= 1
    while last + 1 < len(words) and text[words[last].end : words[last + 1].start] in _INSIDE_A_VALUE:
        last += 1
    return words[first : last + 1]


def _telling(words: Sequence[Word], chances: Floats) -> Sequence[Word]:
    marked = np.flatnonzero(chances[:, TELLING] > LIKELY)
    return words[marked[0] : marked[-1] + 1] if len(marked) else ()
