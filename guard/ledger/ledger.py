"""Keeps each workspace's view in step with the store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from guard.errors import InvalidInput
from guard.events import require_text
from guard.ledger.store import Store
from guard.ledger.workspace import Workspace


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._views: dict[str, tuple[threading.RLock, Workspace]] = {}

    def load(self) -> None:
        """Reads every workspace now, so that no request has to wait for one."""
        for name in self.store.workspaces():
            with self.reading(name):
                pass

    @contextmanager
    def reading(self, name: str) -> Iterator[Workspace]:
        """The workspace with every change that any replica has acknowledged."""
        lock, view = self._view(name)
        with lock:
            with self.store.database.reading() as connection:
                self._catch_up(connection, name, view)
            yield view

    @contextmanager
    def writing(self, name: str, *, durable: bool = True) -> Iterator[Workspace]:
        """What the block puts and removes is stored when it ends; if it raises, none of it is."""
        lock, view = self._view(name)
        with lock:
            try:
                with self.store.database.writing(durable=durable) as connection:
                    self.store.lock(connection, name)
                    self._catch_up(connection, name, view)
                    yield view
                    head = self.store.write(
                        connection, name, view.head, {at: view.get(at) for at in view.undo}
                    )
                view.head = head
            except BaseException:
                for where, previous in reversed(view.undo.items()):
                    view.apply(where, previous)
                raise
            finally:
                view.undo.clear()

    def _view(self, name: str) -> tuple[threading.RLock, Workspace]:
        if view := self._views.get(name):
            return view
        if not require_text(name, "the workspace's name", 512):
            raise InvalidInput("the workspace's name is empty")
        return self._views.setdefault(name, (threading.RLock(), Workspace(self.store.fingerprints(name))))

    def _catch_up(self, connection: Connection, name: str, view: Workspace) -> None:
        for serial, where, record in self.store.changes(connection, name, view.head):
            view.apply(where, record)
            view.head = serial
