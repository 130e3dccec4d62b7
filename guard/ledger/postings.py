"""Lists and tallies of numbers, as entries of the index.

A list's entry holds how many full pages came before it, then its latest numbers. So adding to a list, and
reading its end, cost the same however long it is.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from guard.ledger.rows import Term
from guard.ledger.shelf import Shelf

_PAGE = 128


class Limit(NamedTuple):
    """A list that keeps only its `first` numbers and its latest, `most` in all."""

    most: int
    first: int = 0


class Postings:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def fetch(self, terms: Collection[Term]) -> None:
        """In one query, ahead of their use."""
        self._shelf.entries(terms)

    def short(self, terms: Collection[Term], *, cached: bool = True) -> list[tuple[int, ...]]:
        """Whole lists, for those that have a limit."""
        return [entry[1:] for entry in (self._shelf.entries if cached else self._shelf.fresh)(terms)]

    def latest(self, term: Term, count: int) -> list[int]:
        """Oldest first."""
        found: list[int] = []
        for page in self._pages(term, backwards=True):
            found[:0] = page
            if len(found) >= count:
                break
        return found[-count:]

    def earliest(self, term: Term, count: int) -> list[int]:
        found: list[int] = []
        for page in self._pages(term):
            found += page
            if len(found) >= count:
                break
        return found[:count]

    def every(self, term: Term) -> list[int]:
        self._shelf.pages([_page(term, number) for number in range(self._head(term)[0])])
        return [number for page in self._pages(term) for number in page]

    def add(self, term: Term, number: int, limit: Limit | None) -> None:
        pages, *numbers = self._head(term)
        if number in numbers:
            return
        if limit:
            numbers[limit.first :] = numbers[limit.first :][1 + limit.first - limit.most :]
        elif len(numbers) >= _PAGE:
            self._shelf.put_entry(_page(term, pages), tuple(numbers))
            pages, numbers = pages + 1, []
        self._shelf.put_entry(term, (pages, *numbers, number))

    def remove(self, term: Term, number: int) -> None:
        pages, *numbers = self._head(term)
        for page in () if number in numbers else (_page(term, one) for one in reversed(range(pages))):
            if number in (entry := self._shelf.pages([page])[0]):
                self._shelf.put_entry(page, tuple(one for one in entry if one != number))
                break
        numbers = [one for one in numbers if one != number]
        # Nothing may be left of a term whose last message was purged.
        while pages and not numbers and not self._shelf.pages([_page(term, pages - 1)])[0]:
            pages -= 1
        self._shelf.put_entry(term, (pages, *numbers) if pages or numbers else ())

    def tallied(self, terms: Collection[Term], *, cached: bool = True) -> list[tuple[int, ...]]:
        """For each tally, the numbers that it has counted."""
        return [entry[::2] for entry in (self._shelf.entries if cached else self._shelf.fresh)(terms)]

    def tally(self, term: Term, number: int, change: int) -> None:
        (entry,) = self._shelf.entries([term])
        counts = dict(zip(entry[::2], entry[1::2], strict=True))
        counts[number] = counts.get(number, 0) + change
        self._shelf.put_entry(term, tuple(one for pair in counts.items() if pair[1] > 0 for one in pair))

    def _head(self, term: Term) -> tuple[int, ...]:
        return self._shelf.entries([term])[0] or (0,)

    def _pages(self, term: Term, *, backwards: bool = False) -> Iterator[tuple[int, ...]]:
        head = self._head(term)
        for number in range(head[0], -1, -1) if backwards else range(head[0] + 1):
            yield head[1:] if number == head[0] else self._shelf.pages([_page(term, number)])[0]


def _page(term: Term, number: int) -> Term:
    return ("page", number, *term)
