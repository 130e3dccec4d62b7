"""Policies that were published from the console. They are in force unless the guard was given files."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from guard.admin import OWN_WORKSPACE
from guard.core.errors import InvalidInput, Unavailable, failing_closed
from guard.core.grants import ADMIN
from guard.engine import Engine
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.policy.loading import Loaded, load_files
from guard.policy.problems import PolicyError
from guard.policy.reloading import INTERVAL
from guard.rights import trail

_TOPIC = "policies"


@dataclass(frozen=True, slots=True)
class Version:
    """Every published policy, as of one change. Version 0 is the presets alone."""

    number: int
    # YAML, by the policy's name.
    texts: dict[str, str]
    change: str = "The presets alone"
    admin: str = ""
    at: float = 0


_STORED = TypeAdapter(Version)


def load_texts(texts: Mapping[str, str]) -> Loaded:
    return load_files({f"{name}.yaml": text.encode() for name, text in texts.items()})


class Publications:
    def __init__(self, engine: Engine, *, has_files: bool) -> None:
        self._engine = engine
        self.has_files = has_files
        self._lock, self._in_force, self._next_look = threading.Lock(), 0, 0.0

    def follow(self, *, now: bool = False) -> None:
        """Puts the latest version in force. Unless it must be `now`, the store is asked only now and then."""
        if self.has_files or not (now or time.monotonic() >= self._next_look):
            return
        with self._lock, failing_closed():
            with self._engine.ledger.reading(OWN_WORKSPACE) as view:
                number = _count(view)
                latest = _version(view, number) if number != self._in_force else None
            if latest is not None:
                try:
                    self._engine.use(load_texts(latest.texts).policies)
                except PolicyError as error:
                    raise Unavailable(f"the published policies cannot be used:\n{error}") from None
            self._in_force, self._next_look = number, time.monotonic() + INTERVAL

    def latest(self) -> Version:
        with self._engine.ledger.reading(OWN_WORKSPACE) as view:
            return _version(view, _count(view))

    def versions(self) -> list[Version]:
        """Newest first."""
        with self._engine.ledger.reading(OWN_WORKSPACE) as view:
            return [_version(view, number) for number in range(_count(view), -1, -1)]

    def publish(self, texts: Mapping[str, str], change: str, *, after: int, admin: str = "") -> Version:
        """`after` is the version that was edited, so that nobody undoes a change that they never saw."""
        return self._add(texts, change, after, admin, "publish")

    def roll_back(self, number: int, *, after: int, admin: str = "") -> Version:
        """Publishes an earlier version again, so the history is never rewritten."""
        earlier = next((one for one in self.versions() if one.number == number), None)
        if earlier is None:
            raise InvalidInput("there is no such version", code="not_found")
        return self._add(earlier.texts, f"Rolled back to version {number}", after, admin, "roll-back")

    def _add(self, texts: Mapping[str, str], change: str, after: int, admin: str, operation: str) -> Version:
        if self.has_files:
            raise InvalidInput("policy files are in force, so nothing can be published here", code="conflict")
        load_texts(texts)
        engine = self._engine
        version = Version(after + 1, dict(texts), change, admin, engine.clock())
        with engine.ledger.writing(OWN_WORKSPACE) as view:
            if _count(view) != after:
                raise InvalidInput("someone has published since: look at it and check again", code="conflict")
            view.put(Note(_TOPIC, str(version.number), _STORED.dump_json(version).decode(), version.at))
        self.follow(now=True)
        for workspace in set(engine.ledger.store.workspaces()) - {OWN_WORKSPACE} or {"default"}:
            trail.log(engine, workspace, operation, ADMIN, admin=admin, concerns=str(version.number))
        return version


def _count(view: Workspace) -> int:
    return len(view.notes.get(_TOPIC, ()))


def _version(view: Workspace, number: int) -> Version:
    note = view.note(_TOPIC, str(number))
    return _STORED.validate_json(note.value) if note else Version(0, {})
