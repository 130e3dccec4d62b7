"""Opened records and index entries, shared by threads that may each see another moment of the ledger."""

import threading
from array import array
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import cachetools

CACHE_BYTES = 48_000_000
# For an entry's key, and the cache's own books.
_OVERHEAD = 600
# What each commit changed is cached too. Past so many changes, it is quicker to work things out again.
_STEP, _MOST_CHANGES = "step", 200_000


class Sized(NamedTuple):
    value: Any
    # Roughly, in bytes of memory.
    size: int = 0


@dataclass(eq=False, slots=True)
class Lineage:
    """One history of one workspace. Its entries are true from their own moment up to `head`."""

    head: int


class Cache:
    def __init__(self, size: int = CACHE_BYTES) -> None:
        self._entries = cachetools.LRUCache[tuple[Lineage, Hashable], tuple[Any, int, int]](
            size, lambda one: one[1]
        )
        self._lock = threading.Lock()

    def get(self, lineage: Lineage, head: int, keys: Iterable[Hashable]) -> dict[Any, Any]:
        """Those that are known to have held at `head`."""
        found, entries = {}, self._entries
        with self._lock:
            for key in keys:
                if (entry := entries.get((lineage, key))) and entry[2] <= head:
                    found[key] = entry[0]
        return found

    def changed(self, lineage: Lineage, since: int, head: int) -> set[int] | None:
        """The hashes of the keys that changed between those moments, or None if that is no longer known."""
        changed = set[int]()
        with self._lock:
            while since < head:
                step = self._entries.get((lineage, (_STEP, since)))
                if step is None or len(changed) > _MOST_CHANGES:
                    return None
                hashes, _, since = step
                changed.update(hashes)
        return changed

    def offer(self, lineage: Lineage, head: int, values: Mapping[Any, Sized]) -> None:
        """What was read at an earlier moment may have changed since, and is not kept."""
        with self._lock:
            for key, (value, size) in values.items() if head == lineage.head else ():
                if size + _OVERHEAD <= self._entries.maxsize:
                    self._entries[lineage, key] = (value, size + _OVERHEAD, head)

    def advance(self, lineage: Lineage, head: int, changed: Collection[Hashable]) -> None:
        hashes = array("q", map(hash, changed))
        size = hashes.itemsize * len(hashes) + _OVERHEAD
        with self._lock:
            if head > lineage.head and size <= self._entries.maxsize:
                self._entries[lineage, (_STEP, lineage.head)] = (hashes, size, head)
            lineage.head = head
            for key in changed:
                self._entries.pop((lineage, key), None)
