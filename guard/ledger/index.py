"""Finds messages by fingerprint, person, channel or age, in time that does not grow with the ledger.

It gives their serial numbers, oldest first. One may outlive its reason, so callers check what they get.
"""

from collections.abc import Collection, Iterable, Sequence

from guard.core.messages import Clause, Message
from guard.ledger.filing import ANY_IDENTIFIER, LIMITS, WEEK, filing_of
from guard.ledger.postings import Postings
from guard.ledger.shelf import Shelf

_MOST_ORIGINS = 200
_LONG, _CLAUSES_PER_FINGERPRINT, _RISKIEST = 16, 4, -1


class Index:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._postings = shelf, Postings(shelf)

    def refile(self, serial: int, previous: Message | None, message: Message | None) -> None:
        old, new, postings = filing_of(previous), filing_of(message), self._postings
        postings.fetch([*(old.lists ^ new.lists), *(term for term, _ in old.tallies ^ new.tallies)])
        for term in old.lists - new.lists:
            postings.remove(term, serial)
        for term in new.lists - old.lists:
            postings.add(term, serial, LIMITS.get(term[0]))
        for counted in old.tallies ^ new.tallies:
            postings.tally(*counted, 1 if counted in new.tallies else -1)
        if any(term[0] == "identifier" for term in new.lists - old.lists):
            # Rewritten unchanged, so that whatever was remembered on the strength of them is forgotten.
            for term, number in old.tallies & new.tallies:
                if term[0] == "identifier opening" or term == ANY_IDENTIFIER:
                    postings.tally(term, number, 0)

    def lengths(self, openings: Collection[int]) -> dict[int, tuple[int, ...]]:
        """In words, of the messages and clauses that begin with each."""
        # There is one for every word of a text, and few come again, so they would only empty the cache.
        lengths = self._postings.tallied([("opening", one) for one in openings], cached=False)
        return dict(zip(openings, lengths, strict=True))

    def recorded_wordings(self, wordings: Collection[int]) -> set[int]:
        terms = [(f"{kind} wording", one) for one in wordings for kind in ("guarded", "plain")]
        return {int(term[1]) for term, entry in zip(terms, self._shelf.entries(terms), strict=True) if entry}

    def with_wording(self, wording: int) -> list[int]:
        guarded = ("guarded wording", wording)
        # The first to say something is its origin, however often it was repeated since.
        return [
            *self._postings.earliest(guarded, _MOST_ORIGINS),
            *self._postings.latest(guarded, _MOST_ORIGINS),
            *self._postings.short([("plain wording", wording)])[0],
        ]

    def with_stems(self, stems: Collection[int], *, guarded: bool) -> list[tuple[int, ...]]:
        return self._postings.short([("guarded stem" if guarded else "plain stem", one) for one in stems])

    def confided_or_told_in(self, channel: str, stems: Collection[int]) -> list[tuple[int, ...]]:
        """For each stem, the likely secrets that have it and were told in confidence, or in that channel."""
        terms = [term for one in stems for term in (("confided stem", one), ("secret stem", channel, one))]
        found = self._postings.short(terms)
        return [confided + here for confided, here in zip(found[::2], found[1::2], strict=True)]

    def opening_identifiers(self, openings: Collection[int]) -> list[bool]:
        """Whether an identifier may begin with each. Few do, which spares the search for most spellings."""
        terms = [ANY_IDENTIFIER, *(("identifier opening", one) for one in openings)]
        any_may, *known = self._postings.tallied(terms)
        return [bool(any_may or one) for one in known]

    def with_identifiers(self, identifiers: Collection[int]) -> list[tuple[int, ...]]:
        # Without openings to go by, there are so many that they would empty the cache.
        are_few = not self._postings.tallied([ANY_IDENTIFIER])[0]
        return self._postings.short([("identifier", one) for one in identifiers], cached=are_few)

    def secrets(self, count: int, channel: str | None = None) -> list[int]:
        """The latest messages with a likely secret."""
        return self._postings.latest(("secret",) if channel is None else ("secret", channel), count)

    def secrets_of(self, person: str, count: int, category: str | None = None) -> list[int]:
        term = ("subject", person) if category is None else ("matter", person, category)
        return self._postings.latest(term, count)

    def having_secrets(self, people: Collection[str]) -> list[str]:
        self._postings.fetch([("subject", one) for one in people])
        return [one for one in people if self.secrets_of(one, 1)]

    def in_channel(self, channel: str, count: int | None = None) -> list[int]:
        term = ("channel", channel)
        return self._postings.every(term) if count is None else self._postings.latest(term, count)

    def said_by(self, person: str) -> list[int]:
        return self._postings.every(("speaker", person))

    def naming(self, person: str) -> list[int]:
        """Those that mention them, are about them, or are replies shown to them alone."""
        return self._postings.every(("named", person))

    def versions(self, messages: Collection[tuple[str, str]]) -> list[int]:
        """For each channel and message id."""
        terms = [("versions", *one) for one in messages]
        self._postings.fetch(terms)
        return [serial for term in terms for serial in self._postings.every(term)]

    def with_circles(self) -> list[int]:
        """Those that list who could read them, or who may be told."""
        return self._postings.every(("circle",))

    def echoing(self, fingerprints: Collection[int]) -> dict[int, list[int]]:
        """The replies and pastes that use each stem or identifier."""
        self._postings.fetch([("echo", one) for one in fingerprints])
        return {one: self._postings.every(("echo", one)) for one in fingerprints}

    def with_content(self, channel: str, before: float) -> list[int]:
        """Those not yet deleted that were said before then, and up to a week's more."""
        weeks = (
            one for one in self._postings.tallied([("weeks", channel)])[0] if one * WEEK <= max(before, 0)
        )
        return [serial for week in weeks for serial in self._postings.every(("week", channel, week))]

    def clauses(
        self, message: Message, fingerprints: Iterable[int], *, likely: bool = False
    ) -> Sequence[Clause]:
        """All of a short message. Of a long one, those with these fingerprints, and its `likely` secrets."""
        if len(message.clauses) <= _LONG:
            return message.clauses
        within = self._shelf.derived(message, _by_fingerprint)
        wanted = (*fingerprints, _RISKIEST) if likely else fingerprints
        return list({clause.start: clause for one in wanted for clause in within.get(one, ())}.values())


def _by_fingerprint(message: Message) -> dict[int, list[Clause]]:
    riskiest = sorted(message.clauses, key=lambda clause: -clause.risk)
    found = {_RISKIEST: riskiest[:_LONG]}
    for clause in riskiest:
        for fingerprint in (clause.wording, *clause.stems, *clause.identifiers):
            if len(holders := found.setdefault(fingerprint, [])) < _CLAUSES_PER_FINGERPRINT:
                holders.append(clause)
    return found
