"""Keeps what a process holds of each workspace in step with the store."""

import logging
import secrets
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from guard.core.errors import InvalidInput
from guard.core.events import require_text
from guard.core.messages import Message
from guard.ledger.cache import Cache, Lineage
from guard.ledger.filing import filing_of
from guard.ledger.positions import Position
from guard.ledger.records import Address, Record, is_resident_at
from guard.ledger.residents import Residents
from guard.ledger.rows import PAGE, Rows
from guard.ledger.shelf import Shelf, keys_of
from guard.ledger.shortcuts import Shortcuts
from guard.ledger.store import Store
from guard.ledger.workspace import Workspace

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Moment:
    """A workspace as of a position in its feed. It never changes, so readers need no lock."""

    position: Position = field(default_factory=Position)
    residents: Residents = field(default_factory=Residents)
    shortcuts: Shortcuts = field(default_factory=Shortcuts)
    last_serial: int = 0
    lineage: Lineage = field(default_factory=lambda: Lineage(0))
    writer: str = field(default_factory=lambda: secrets.token_hex(6))


class _View:
    """The latest moment that this process has seen. It is only a cache: any number may exist."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self.moment = cache, _Moment()
        # One is held while `moment` moves on, the other for the length of a write.
        self.moving, self.writing = threading.RLock(), threading.RLock()

    def catch_up(self, rows: Rows, position: Position) -> _Moment:
        """`rows` must show the feed as it was at `position`, which is the latest."""
        seen = self.moment
        if position == seen.position:
            return seen
        if not position.follows(seen.position):
            rows.store.require_own_ledger(rows.connection)
            _LOG.warning("the ledger is not as this process last saw it (restored?): reading it again")
            self._load(rows, position, _Moment().writer)
        elif not seen.position.head or position.head - seen.position.head > PAGE:
            self._load(rows, position, seen.writer)
        else:
            self._follow(rows, position)
        return self.moment

    def advance(
        self,
        position: Position,
        residents: Residents,
        shortcuts: Shortcuts,
        changes: Mapping[Address, Record | None],
        stale: set[Hashable],
    ) -> None:
        seen = self.moment
        serials = [one.serial for one in changes.values() if isinstance(one, Message)]
        stale.update(serials, *map(keys_of, changes))
        self._cache.advance(seen.lineage, position.head, stale)
        last = max([seen.last_serial, *serials])
        self.moment = _Moment(position, residents, shortcuts, last, seen.lineage, seen.writer)

    def _load(self, rows: Rows, position: Position, writer: str) -> None:
        residents = Residents()
        for where, record in rows.residents():
            residents.apply(where, record)
        lineage = Lineage(position.head)
        self.moment = _Moment(position, residents, Shortcuts(), rows.last_arrival(), lineage, writer)

    def _follow(self, rows: Rows, position: Position) -> None:
        seen, stale = self.moment, set[Hashable]()
        residents, shortcuts = seen.residents.fork(), seen.shortcuts
        changes = dict(rows.changes(seen.position.head))
        for where, record in changes.items():
            if is_resident_at(where):
                shortcuts = shortcuts.after(residents.get(where), record)
                residents.apply(where, record)
            elif isinstance(record, Message):
                stale |= filing_of(record).terms
                # What it was before is not at hand.
                shortcuts = shortcuts.after_restriction() if record.serial <= seen.last_serial else shortcuts
        self.advance(position, residents, shortcuts, changes, stale)


class Ledger:
    def __init__(self, store: Store, cache: Cache | None = None) -> None:
        self.store, self._cache = store, cache or Cache()
        self._views: dict[str, _View] = {}

    @contextmanager
    def reading(self, name: str) -> Iterator[Workspace]:
        """The workspace with every change that any replica has acknowledged, and none that comes later."""
        database = self.store.database
        with self._view(name) as view:
            moment = view.moment
            with database.snapshot() as connection:
                rows = Rows(self.store, connection, name)
                if rows.position() != moment.position:
                    with view.moving:
                        # Another thread may have gone further than this snapshot meanwhile.
                        database.renew(connection)
                        moment = view.catch_up(rows, rows.position())
                shelf = Shelf(rows, self._cache, moment.lineage, moment.position.head, is_writing=False)
                yield Workspace(
                    rows.fingerprints, moment.residents, shelf, moment.shortcuts, moment.last_serial
                )

    @contextmanager
    def writing(self, name: str, *, durable: bool = True) -> Iterator[Workspace]:
        """What the block puts and removes is stored when it ends; if it raises, none of it is."""
        with self.transaction(name, durable=durable) as (workspace, _):
            yield workspace

    @contextmanager
    def transaction(self, name: str, *, durable: bool = True) -> Iterator[tuple[Workspace, Rows]]:
        with self._view(name) as view, view.writing, ExitStack() as until_published:
            with self.store.database.writing(durable=durable) as connection:
                rows = Rows(self.store, connection, name)
                position = rows.lock()
                with view.moving:
                    moment = view.catch_up(rows, position)
                residents = moment.residents.fork()
                shelf = Shelf(rows, self._cache, moment.lineage, position.head, is_writing=True)
                workspace = Workspace(
                    rows.fingerprints, residents, shelf, moment.shortcuts, moment.last_serial
                )
                yield workspace, rows
                position = rows.write(position, moment.writer, workspace.changes)
                rows.write_entries(shelf.changed_entries)
                # A reader that sees the commit waits a moment for this, rather than read it all back.
                until_published.enter_context(view.moving)
            view.advance(
                position, residents, workspace.shortcuts, workspace.changes, {*shelf.changed_entries}
            )

    @contextmanager
    def _view(self, name: str) -> Iterator[_View]:
        if not require_text(name, "the workspace's name", 512):
            raise InvalidInput("the workspace's name is empty")
        view = self._views.get(name) or self._views.setdefault(name, _View(self._cache))
        try:
            yield view
        finally:
            # Any caller can make up names, so only workspaces that hold something are kept.
            if view.moment.position.head:
                self._views.setdefault(name, view)
            elif self._views.get(name) is view:
                self._views.pop(name, None)
