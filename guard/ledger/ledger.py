"""Keeps each workspace's view in step with the store."""

import gc
import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from guard.core.errors import InvalidInput
from guard.core.events import require_text
from guard.ledger.positions import Position
from guard.ledger.store import Store
from guard.ledger.workspace import Workspace

_LOG = logging.getLogger(__name__)


class _View:
    """A workspace as of a position in its feed. It is only a cache: any number may exist."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self.lock = threading.RLock()
        self._forget()

    def _forget(self) -> None:
        self.workspace = Workspace(self._store.fingerprints(self._name))
        self.position = Position()
        self.writer = secrets.token_hex(6)

    def catch_up(self, connection: Connection, position: Position) -> None:
        """`connection` must see the feed exactly as it was at `position`."""
        if position == self.position:
            return
        if not position.follows(self.position):
            self._store.require_own_ledger(connection)
            _LOG.warning("the ledger is not as this process last saw it (restored?): reading it again")
            self._forget()
        for where, record in self._store.changes(connection, self._name, self.position.head):
            self.workspace.apply(where, record)
        self.position = position


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._views: dict[str, _View] = {}

    def load(self) -> None:
        """Reads every workspace now, so that no request has to wait for one."""
        # Nothing made here is garbage, and the collector would walk all of it again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            for name in self.store.workspaces():
                with self.reading(name):
                    pass
        finally:
            if was_collecting:
                gc.enable()

    @contextmanager
    def reading(self, name: str) -> Iterator[Workspace]:
        """The workspace with every change that any replica has acknowledged."""
        store = self.store
        with self._view(name) as view:
            if store.latest(name) != view.position:
                with store.database.snapshot() as connection:
                    view.catch_up(connection, store.position(connection, name))
            yield view.workspace

    @contextmanager
    def writing(self, name: str, *, durable: bool = True) -> Iterator[Workspace]:
        """What the block puts and removes is stored when it ends; if it raises, none of it is."""
        store = self.store
        with self._view(name) as view:
            try:
                with store.database.writing(durable=durable) as connection:
                    view.catch_up(connection, store.lock(connection, name))
                    yield view.workspace
                    changes = {where: view.workspace.get(where) for where in view.workspace.undo}
                    position = store.write(connection, name, view.position, view.writer, changes)
                view.position = position
            except BaseException:
                for where, previous in reversed(view.workspace.undo.items()):
                    view.workspace.apply(where, previous)
                raise
            finally:
                view.workspace.undo.clear()

    @contextmanager
    def _view(self, name: str) -> Iterator[_View]:
        if not require_text(name, "the workspace's name", 512):
            raise InvalidInput("the workspace's name is empty")
        view = self._views.get(name) or self._views.setdefault(name, _View(self.store, name))
        with view.lock:
            try:
                yield view
            finally:
                # Any caller can make up names, so only workspaces that hold something are kept.
                if view.position.head:
                    self._views.setdefault(name, view)
                elif self._views.get(name) is view:
                    del self._views[name]
