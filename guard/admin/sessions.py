"""Who is signed in to the console, and their unfinished work. Only a hash of each token is stored."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from guard.admin import OWN_WORKSPACE
from guard.ledger.ledger import Ledger
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace

Role = Literal["viewer", "officer"]
LIFETIME = 8 * 3600
# A note's time is when it expires.
_SESSIONS, _DRAFTS = "session", "draft"


@dataclass(frozen=True, slots=True)
class Admin:
    # Empty for whoever holds the admin key.
    name: str
    role: Role


_ADMIN = TypeAdapter(Admin)


class Sessions:
    """`terms` stands for the keys and role lists in force. When they change, every session ends."""

    def __init__(self, ledger: Ledger, clock: Callable[[], float], terms: str) -> None:
        self._ledger, self._clock, self._terms = ledger, clock, terms
        self._names = ledger.store.fingerprints(OWN_WORKSPACE)

    @property
    def secret(self) -> str:
        """The same on every replica, and known only to them."""
        return "".join(self._names.name("secret", half, self._terms) for half in "12")

    def begin(self, admin: Admin) -> str:
        token = secrets.token_urlsafe(32)
        with self._ledger.writing(OWN_WORKSPACE) as view:
            view.put(Note(_SESSIONS, self._name(token), _ADMIN.dump_json(admin).decode(), self._expiry()))
        return token

    def admin(self, token: str) -> Admin | None:
        value = self._read(_SESSIONS, self._name(token))
        return None if value is None else _ADMIN.validate_json(value)

    def end(self, token: str) -> None:
        name = self._name(token)
        with self._ledger.writing(OWN_WORKSPACE) as view:
            for note in _notes(view):
                if note.name.startswith(name):
                    view.remove(note)

    def draft(self, token: str, page: str) -> str | None:
        return self._read(_DRAFTS, f"{self._name(token)}.{page}")

    def save_draft(self, token: str, page: str, value: str) -> None:
        with self._ledger.writing(OWN_WORKSPACE, durable=False) as view:
            session = view.note(_SESSIONS, self._name(token))
            view.put(
                Note(_DRAFTS, f"{self._name(token)}.{page}", value, session.at if session else self._expiry())
            )

    def expire(self) -> None:
        with self._ledger.reading(OWN_WORKSPACE) as view:
            stale = [note for note in _notes(view) if note.at <= self._clock()]
        if stale:
            with self._ledger.writing(OWN_WORKSPACE) as view:
                for note in stale:
                    view.remove(note)

    def _read(self, topic: str, name: str) -> str | None:
        with self._ledger.reading(OWN_WORKSPACE) as view:
            note = view.note(topic, name)
        return note.value if note and note.at > self._clock() else None

    def _name(self, token: str) -> str:
        return self._names.name(_SESSIONS, self._terms, token.encode(errors="replace").decode())

    def _expiry(self) -> float:
        return self._clock() + LIFETIME


def _notes(view: Workspace) -> list[Note]:
    return [note for topic in (_SESSIONS, _DRAFTS) for note in view.notes.get(topic, {}).values()]
