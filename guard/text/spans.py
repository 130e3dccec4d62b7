"""Finds the clauses that a stretch of text touches, without a scan of them all."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Span(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Extent(NamedTuple):
    start: int
    end: int


def touched(spans: Sequence[Span], start: int, end: int) -> range:
    """Positions in `spans`, which are in order and do not overlap."""
    first = bisect_right(spans, start, key=lambda span: span.end)
    return range(first, bisect_left(spans, end, key=lambda span: span.start))
