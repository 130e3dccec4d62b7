"""Finds what a policy lists under `never_personal`."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from guard.policy.patterns import Pattern
from guard.policy.schema import NeverPersonal, Policy
from guard.text.words import Word, plain_words, words

# What would make a match only part of a longer address or number.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\w[.@_+/-]$"), re.compile(r"[.@_+/-]\w")


def holds_everywhere(policy: Policy) -> bool:
    """A file with nothing but the list, or tools, binds to no channel, so it is meant for all of them."""
    is_unbound = policy.model_fields_set <= {"name", "description", "extends", "never_personal", "tools"}
    return policy.floor or (
        is_unbound and bool(policy.never_personal or policy.tools) and policy.extends is None
    )


class AllowList:
    def __init__(self, listed: NeverPersonal) -> None:
        self._patterns = [Pattern(source) for source in listed.patterns]
        self._phrases = {plain_words(phrase) for phrase in listed.words}
        # Without their spacing, so that "0800 123 4567" is "0800-1234567".
        self._addresses = {"".join(plain_words(address)) for address in listed.addresses}
        self._longest = max(map(len, (*self._phrases, *self._addresses)), default=0)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Whole words only: a listed number does not excuse a longer one that contains it."""
        said = words(text)
        for first in range(len(said)):
            yield from self._starting(text, said[first : first + self._longest])
        inside = {position for word in said for position in range(word.start + 1, word.end)}
        for pattern in self._patterns:
            yield from (span for span in pattern.spans(text) if inside.isdisjoint(span))

    def _starting(self, text: str, run: Sequence[Word]) -> Iterator[tuple[int, int]]:
        phrase: tuple[str, ...] = ()
        for word in run:
            phrase += (word.plain,)
            start, end = run[0].start, word.end
            is_address = "".join(phrase) in self._addresses and not (
                _JOINED_BEFORE.search(text[max(start - 2, 0) : start]) or _JOINED_AFTER.match(text, end)
            )
            if is_address or phrase in self._phrases:
                yield start, end


@lru_cache(maxsize=256)
def allow_list(listed: NeverPersonal) -> AllowList:
    return AllowList(listed)
