"""Readings of text that is not a recorded message. The text itself is known only by a keyed hash."""

from dataclasses import dataclass
from itertools import islice

from pydantic import TypeAdapter

from guard.assist.answer import Phrase
from guard.core.messages import Rewording
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace

# A note's time is when it expires.
_TOPIC, _MOST = "assisted", 100_000
LIFETIME = 30 * 86_400


@dataclass(frozen=True, slots=True)
class Kept:
    phrases: tuple[Phrase, ...] = ()
    may_clear: bool = False
    rewording: Rewording | None = None
    # Its writer, and whoever it names.
    people: tuple[str, ...] = ()


_STORED = TypeAdapter(Kept)


def name_of(workspace: Workspace, text: str, channel: str | None = None, writer: str | None = None) -> str:
    return workspace.fingerprints.name(_TOPIC, text, channel or "", writer or "")


def load(workspace: Workspace, name: str, now: float) -> Kept | None:
    note = workspace.note(_TOPIC, name)
    return _parsed(note.value) if note and note.at > now else None


def save(workspace: Workspace, name: str, kept: Kept, now: float, lifetime: float) -> None:
    workspace.put(Note(_TOPIC, name, _STORED.dump_json(kept, exclude_defaults=True).decode(), now + lifetime))
    # The oldest come first. This is all the expiry that a guard with no server gets.
    notes = workspace.notes[_TOPIC]
    for note in list(islice(notes.values(), 2)):
        if note.at <= now or len(notes) > _MOST:
            workspace.remove(note)


def wordings_about(workspace: Workspace, person: str, now: float) -> list[str]:
    current = (_parsed(note.value) for note in _notes(workspace) if note.at > now)
    return [one.rewording.text for one in current if one.rewording and person in one.people]


def erase(workspace: Workspace, person: str) -> None:
    """Something personal that names nobody could be theirs, so it goes too."""
    for note in _notes(workspace):
        kept = _parsed(note.value)
        if person in kept.people or (kept.phrases and not kept.people):
            workspace.remove(note)


def stale(workspace: Workspace, now: float) -> list[Note]:
    return [note for note in _notes(workspace) if note.at <= now]


def _notes(workspace: Workspace) -> list[Note]:
    return list(workspace.notes.get(_TOPIC, {}).values())


def _parsed(value: str) -> Kept:
    return _STORED.validate_json(value)
