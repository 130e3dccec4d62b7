"""Finds recorded messages and clauses quoted in a text, however the bot framed them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from guard.core.beliefs import LIKELY
from guard.core.messages import Clause, Message
from guard.ledger.workspace import Workspace
from guard.text.fingerprints import OPENING_WORDS
from guard.text.vocabulary import FIRST_PERSON
from guard.text.words import Word, is_unspaced, unbroken

_DISTINCTIVE = 5
_NO_COINCIDENCE = 7
# In words, searched for in one query.
_BLOCK = 200


@dataclass(frozen=True, slots=True)
class Quote:
    """These words are these clauses of each of these messages."""

    words: Sequence[Word]
    origins: Sequence[tuple[Message, Sequence[Clause]]]


def quotes(text: str, words: Sequence[Word], workspace: Workspace) -> list[Quote]:
    """In order, and without overlaps."""
    found = list(_quotes(text, words, workspace))
    if (text.isascii() and "\\u" not in text) or len(runs := unbroken(words)) == len(words):
        return found
    # Chinese and Japanese as reader 1 stored them.
    taken = {word.start for quote in found for word in quote.words}
    found += (
        quote
        for quote in _quotes(text, runs, workspace)
        if taken.isdisjoint(range(quote.words[0].start, quote.words[-1].end))
    )
    return sorted(found, key=lambda quote: quote.words[0].start)


def _quotes(text: str, words: Sequence[Word], workspace: Workspace) -> Iterator[Quote]:
    plain, position = [word.plain for word in words], 0
    for start in range(0, len(words), _BLOCK):
        firsts = range(max(start, position), min(start + _BLOCK, len(words)))
        search = partial(_recorded_runs, text, words, plain, firsts, workspace)
        # A new message then costs a long prompt only the blocks that it has words in common with.
        key, is_long = ("runs", text, len(words), firsts), len(words) > _BLOCK
        runs = workspace.remembered(key, _BLOCK, search, by_roster=False) if is_long else search()[0]
        for first, last, wording in runs:
            if first >= position and (origins := _origins(wording, workspace)):
                yield Quote(words[first:last], origins)
                position = last


def _recorded_runs(
    text: str, words: Sequence[Word], plain: list[str], firsts: range, workspace: Workspace
) -> tuple[list[tuple[int, int, int]], bool]:
    """The runs of words from `firsts` whose wording is in the index, the longest first at each place."""
    prints, index = workspace.fingerprints, workspace.index
    openings = [(first, prints.opening(plain[first : first + OPENING_WORDS])) for first in firsts]
    openings += (
        (first, prints.wording(plain[first : first + size]))
        for first in firsts
        if _is_break(text, words, first)
        for size in range(1, OPENING_WORDS)
        if _is_break(text, words, first + size)
    )
    lengths = index.lengths({opening for _, opening in openings})
    runs = {(first, first + length) for first, opening in openings for length in lengths[opening]}
    possible = [
        (first, last, prints.wording(plain[first:last]))
        for first, last in sorted(runs, key=lambda run: (run[0], -run[1]))
        if last <= len(plain)
        and (
            is_distinctive(words[first : min(last, first + 2 * _DISTINCTIVE)])
            or (_is_break(text, words, first) and _is_break(text, words, last))
        )
    ]
    recorded = index.recorded_wordings({wording for _, _, wording in possible})
    return [run for run in possible if run[2] in recorded], True


def is_distinctive(words: Sequence[Word]) -> bool:
    """Fewer words occur by chance. A word of Chinese or Japanese is about two characters."""
    return sum(1 if is_unspaced(word.plain) else 2 for word in words[: 2 * _DISTINCTIVE]) >= 2 * _DISTINCTIVE


def is_own_story(words: Sequence[Word]) -> bool:
    """Two people may well say the same short sentence of themselves."""
    return len(words) < _NO_COINCIDENCE and any(word.plain in FIRST_PERSON for word in words)


def is_look_up(quote: Quote) -> bool:
    """Two people may well ask the assistant the same thing, or about the same address."""
    return all(
        message.source == "asked" and all(c.hearsay or c.identifiers for c in clauses if c.personal >= LIKELY)
        for message, clauses in quote.origins
    )


def _origins(wording: int, workspace: Workspace) -> list[tuple[Message, Sequence[Clause]]]:
    found: list[tuple[Message, Sequence[Clause]]] = []
    for message in workspace.numbered(workspace.index.with_wording(wording)):
        if message.wording == wording:
            found.append((message, message.clauses))
            continue
        # A clause of one word, such as "Additionally", shows no origin. It is screened like any other text.
        clauses = workspace.index.clauses(message, (wording,))
        if same := [one for one in clauses if one.wording == wording and one.length > 1]:
            found.append((message, [max(same, key=lambda clause: clause.risk)]))
    return found


def _is_break(text: str, words: Sequence[Word], place: int) -> bool:
    """Whether more than a space comes before the word at that place."""
    if not 0 < place < len(words):
        return place <= len(words)
    return text[words[place - 1].end : words[place].start] not in ("", " ")
