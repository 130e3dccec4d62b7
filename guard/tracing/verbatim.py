"""Finds recorded messages and clauses quoted in a text, however the bot framed them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guard.core.messages import Clause, Message
from guard.ledger.workspace import Workspace
from guard.reader.annotation import FIRST_PERSON
from guard.text.fingerprints import OPENING_WORDS
from guard.text.words import Word

# Fewer words than this occur by chance, so they count only when they stand alone.
DISTINCTIVE = 5
_MOST_ORIGINS = 200
_NO_COINCIDENCE = 7


@dataclass(frozen=True, slots=True)
class Quote:
    """The words `first` to `last` are these clauses of each of these messages."""

    first: int
    last: int
    origins: Sequence[tuple[Message, Sequence[Clause]]]


def quotes(text: str, words: Sequence[Word], workspace: Workspace) -> Iterator[Quote]:
    plain = [word.plain for word in words]
    prints, index = workspace.fingerprints, workspace.index
    position = 0
    while position < len(plain):
        lengths: set[int] = set()
        for size in range(OPENING_WORDS, 0, -1):
            if size == OPENING_WORDS or _stands_alone(text, words, position, position + size):
                lengths.update(index.lengths.get(prints.wording(plain[position : position + size]), ()))
        for length in sorted(lengths, reverse=True):
            last = position + length
            if last > len(plain) or (length < DISTINCTIVE and not _stands_alone(text, words, position, last)):
                continue
            if origins := _origins(prints.wording(plain[position:last]), workspace):
                yield Quote(position, last, origins)
                position = last - 1
                break
        position += 1


def is_own_story(words: Sequence[Word]) -> bool:
    """Two people may well say the same short sentence of themselves."""
    return len(words) < _NO_COINCIDENCE and any(word.plain in FIRST_PERSON for word in words)


def _origins(wording: int, workspace: Workspace) -> list[tuple[Message, Sequence[Clause]]]:
    guarded = workspace.index.guarded_wordings.get(wording, [])
    # The first to say something is its origin, however often it was repeated since.
    keys = (*guarded[:_MOST_ORIGINS], *guarded[_MOST_ORIGINS:][-_MOST_ORIGINS:])
    found: list[tuple[Message, Sequence[Clause]]] = []
    for message in workspace.existing(
        dict.fromkeys((*keys, *workspace.index.plain_wordings.get(wording, ())))
    ):
        if message.wording == wording:
            found.append((message, message.clauses))
        elif same := [one for one in workspace.index.clauses(message, (wording,)) if one.wording == wording]:
            found.append((message, [max(same, key=lambda clause: clause.risk)]))
    return found


def _stands_alone(text: str, words: Sequence[Word], first: int, last: int) -> bool:
    if last > len(words):
        return False
    opens = first == 0 or text[words[first - 1].end : words[first].start] != " "
    return opens and (last == len(words) or text[words[last - 1].end : words[last].start] != " ")
