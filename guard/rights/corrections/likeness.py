"""A keyed hash that a text shares with its near copies.

One more word can turn a harmless sentence into a secret, so a near copy may differ only in case, punctuation,
inflection, words that say nothing, and the way its subject is named.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.text.vocabulary import content, stem
from guard.text.words import Word, words


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Not a stop list: those hold "not", "ill", "due" and the numbers.
_FILLERS = _set(
    """a an the this that these those all our is are am was were be been and but so also too just very really
    quite pretty totally completely absolutely honestly frankly actually apparently clearly simply still again
    now today oh ok okay btw fyi lol please"""
)
_FOR_THE_SUBJECT = _set("i im me my he hes him his she shes her")
_SAME = {"has": "have", "had": "have"}
# These take their meaning from the question.
_ANSWERS = _set(
    """nope yup indeed correct incorrect right wrong true false exactly absolutely definitely certainly
    confirm confirmed bingo good guess"""
)
_SUBJECT = "@"
_PAUSE = re.compile(r"[,;:.!?…](?!\w)|\\n|[\n\"“”()\[\]{}|—。！？、，]")
_REACH, _TELLING = 200, 3


@dataclass(frozen=True, slots=True)
class Wording:
    """The words of a finding, and those around them."""

    text: str
    finding: Finding
    workspace: Workspace

    def widened(self) -> tuple[int, int]:
        """The finding's span, out to the punctuation on either side."""
        start, end = self.finding.start, self.finding.end
        first = max(start - _REACH, 0)
        opening = max((pause.end() for pause in _PAUSE.finditer(self.text, first, start)), default=first)
        closing = _PAUSE.search(self.text, end, end + _REACH)
        said = words(self.text, opening, closing.start() if closing else end + _REACH)
        return (min(said[0].start, start), max(said[-1].end, end)) if said else (start, end)

    def likeness(self) -> str | None:
        """None for a bare yes or no, which would answer any guess."""
        span = self.finding.start, self.finding.end
        # "Sick" alone is not what was harmless about "sick of the tests".
        if len(self._tokens(*span)) <= _TELLING:
            span = self.widened()
        if all(word.plain in _ANSWERS for word in content(words(self.text, *span))):
            return None
        return self._hashed(self._tokens(*span))

    def likenesses(self, lengths: Collection[int]) -> Iterator[str]:
        """Those of each run of words, of one of these lengths, that holds all of the finding."""
        start, end = self.finding.start, self.finding.end
        opening, closing = self.widened()
        tokens = self._tokens(opening, closing)
        inside = [n for n, token in enumerate(tokens) if token.start < end and token.end > start]
        for length in lengths if inside else ():
            for first in range(max(inside[-1] + 1 - length, 0), min(inside[0], len(tokens) - length) + 1):
                yield self._hashed(tokens[first : first + length])

    def _hashed(self, tokens: Sequence[Word]) -> str:
        """The same words about someone else are another matter."""
        finding = self.finding
        about = ("about", finding.subject) if finding.subject else ("by", finding.shared_by or "")
        return f"{len(tokens)}-{self.workspace.fingerprints.name(*about, *(one.plain for one in tokens))}"

    def _tokens(self, start: int, end: int) -> list[Word]:
        subject, said = self.finding.subject, words(self.text, start, end)
        names = [one for one in self.workspace.names.find(self.text, said) if subject in one.people]
        tokens: list[Word] = []
        for word in said:
            name = next((one for one in names if one.start <= word.start < one.end), None)
            if name or (subject and word.plain in _FOR_THE_SUBJECT):
                if name is None or name.start == word.start:
                    tokens.append(word._replace(plain=_SUBJECT))
            elif word.plain not in _FILLERS:
                tokens.append(word._replace(plain=stem(_SAME.get(word.plain, word.plain))))
        return tokens


def length_of(likeness: str) -> int:
    return int(likeness.partition("-")[0])
