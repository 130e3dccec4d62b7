"""What is not kept in memory: messages, bulky notes and index entries, fetched as they are needed."""

from array import array
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from guard.core.messages import Message
from guard.ledger.cache import Cache, Lineage, Sized
from guard.ledger.records import Address, Record
from guard.ledger.rows import Entry, Rows, Term

T = TypeVar("T")

# Roughly, in bytes of memory.
_MESSAGE, _CLAUSE, _NUMBER = 900, 900, 40
_SCANNED = 200


def keys_of(where: Address) -> tuple[Hashable, ...]:
    """What a change to that record makes stale, apart from the index."""
    return where, ("derived", *where)


@dataclass(slots=True)
class _Remembered:
    result: Any
    used: "array[int]"
    # The latest moment at which it is known to hold.
    head: int


class Shelf:
    """Changes stay here until the transaction ends, so no other thread sees them."""

    def __init__(self, rows: Rows, cache: Cache, lineage: Lineage, head: int, *, is_writing: bool) -> None:
        self._rows, self._cache, self._moment, self._is_writing = rows, cache, (lineage, head), is_writing
        # Records by address, a message's address by its arrival, and entries by term.
        self._known: dict[Any, Any] = {}
        self.changed_entries: dict[Term, Entry] = {}
        self._has_changes = False
        # The hashes of the keys asked for by the work that `remembered` is watching.
        self._used: set[int] | None = None
        self._changed: dict[int, set[int] | None] = {}

    def record(self, where: Address) -> Record | None:
        self._fetch_records([where])
        record: Record | None = self._known[where]
        return record

    def messages(self, arrivals: Collection[int]) -> list[Message]:
        """In the order given. A number may have outlived its message."""
        known = self._known
        if unknown := self._uncached(arrivals):
            found: dict[Any, Sized] = dict.fromkeys(unknown, Sized(None))
            for message in self._rows.messages(unknown):
                where = ("message", message.key)
                found[message.serial] = Sized(where)
                if where not in known:
                    found[where] = _sized(message)
            self._keep(found)
        self._fetch_records([where for one in arrivals if (where := known[one])])
        return [kept for one in arrivals if (kept := known.get(known[one])) and kept.serial == one]

    def scan(self, arrivals: Sequence[int]) -> Iterator[Message]:
        """As they were before this transaction, and past the cache, which one pass would only empty."""
        for start in range(0, len(arrivals), _SCANNED):
            some = arrivals[start : start + _SCANNED]
            stored = {one.serial: one for one in self._rows.messages(some)}
            yield from (stored[arrival] for arrival in some if arrival in stored)

    def entries(self, terms: Collection[Term]) -> list[Entry]:
        """In the order given, and empty where there is none."""
        # A cached entry may still list what another replica has removed, which must not be written back.
        if self._is_writing:
            return self.fresh(terms)
        if unknown := self._uncached(terms):
            found = dict.fromkeys(unknown, ()) | self._rows.entries(unknown)
            self._keep({term: Sized(entry, _NUMBER * len(entry)) for term, entry in found.items()})
        return [self._known[term] for term in terms]

    def pages(self, terms: Collection[Term]) -> list[Entry]:
        """The feed does not show when one of a list's older pages changes, so those are not cached."""
        return self.fresh(terms)

    def fresh(self, terms: Collection[Term]) -> list[Entry]:
        """Entries past the cache."""
        self._note_use(terms)
        if unknown := [term for term in terms if term not in self._known]:
            self._known |= dict.fromkeys(unknown, ()) | self._rows.entries(unknown)
        return [self._known[term] for term in terms]

    def derived(self, message: Message, make: Callable[[Message], T]) -> T:
        """Something worked out from a message, and kept for as long as that stays the same."""
        key = ("derived", "message", message.key)
        if self._uncached([key]) or self._known[key][0] != message:
            self._keep({key: Sized((message, make(message)), 3 * _sized(message).size)})
        made: T = self._known[key][1]
        return made

    def remembered(self, key: Hashable, size: int, work: Callable[[], tuple[T, bool]]) -> T:
        """What `work` gave before, if no record or entry that it used has changed since.

        It also says whether its result may be kept. `key` must cover all else that the result depends on.
        """
        if self._has_changes:
            return work()[0]
        lineage, head = self._moment
        kept = self._cache.get(lineage, head, [key]).get(key)
        if kept and self._still_holds(kept):
            kept.head = max(kept.head, head)
            if self._used is not None:
                self._used.update(kept.used)
            result: T = kept.result
            return result
        outer, used = self._used, set[int]()
        self._used = used
        try:
            result, may_keep = work()
            if may_keep and not self._is_writing:
                kept = _Remembered(result, array("q", used), head)
                self._cache.offer(lineage, head, {key: Sized(kept, size + kept.used.itemsize * len(used))})
            return result
        finally:
            self._used = outer
            if outer is not None:
                outer |= used

    def _still_holds(self, kept: _Remembered) -> bool:
        (lineage, head), since = self._moment, kept.head
        if since not in self._changed:
            self._changed[since] = self._cache.changed(lineage, since, head)
        changed = self._changed[since]
        return changed is not None and (not changed or changed.isdisjoint(kept.used))

    def put(self, where: Address, record: Record | None) -> None:
        self._known[where], self._has_changes = record, True
        if isinstance(record, Message):
            self._known[record.serial] = where

    def put_entry(self, term: Term, entry: Entry) -> None:
        self._known[term] = self.changed_entries[term] = entry
        self._has_changes = True

    def _fetch_records(self, addresses: Collection[Address]) -> None:
        if unknown := self._uncached(addresses):
            found = dict.fromkeys(unknown) | self._rows.records(unknown)
            self._keep({where: _sized(record) for where, record in found.items()})

    def _uncached(self, keys: Collection[T]) -> list[T]:
        self._note_use(keys)
        if unknown := [key for key in keys if key not in self._known]:
            self._known |= self._cache.get(*self._moment, unknown)
        return [key for key in unknown if key not in self._known]

    def _note_use(self, keys: Iterable[Hashable]) -> None:
        if self._used is not None:
            self._used.update(map(hash, keys))

    def _keep(self, found: dict[Any, Sized]) -> None:
        self._known.update((key, one.value) for key, one in found.items())
        self._cache.offer(*self._moment, found)


def _sized(record: Record | None) -> Sized:
    if not isinstance(record, Message):
        return Sized(record, 0 if record is None else _MESSAGE)
    numbers = sum(len(clause.stems) for clause in record.clauses) + 2 * len(record.origin.readers or ())
    return Sized(
        record, _MESSAGE + len(record.text or "") + _CLAUSE * len(record.clauses) + _NUMBER * numbers
    )
