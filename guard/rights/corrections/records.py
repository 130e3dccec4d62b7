"""Corrections as they are stored. They hold nobody's words."""

from dataclasses import dataclass, field
from functools import lru_cache

from pydantic import TypeAdapter

from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.rights.values import Correction

_TOPIC = "correction"


@dataclass(frozen=True, slots=True)
class Cleared:
    """Words that were called harmless."""

    likeness: str
    disclosure: str | None
    # Whether whoever corrected it could know that it was said in confidence.
    was_confided: bool = False


@dataclass(frozen=True, slots=True)
class Rating:
    """How the reader rated a clause, before it was marked as personal."""

    start: int
    personal: float
    practical: float
    risk: float
    category: str
    custom: tuple[str, ...]
    is_confided: bool


@dataclass(frozen=True, slots=True)
class Stored:
    correction: Correction
    cleared: tuple[Cleared, ...] = ()
    # By the key of each version of the message.
    marked: dict[str, tuple[Rating, ...]] = field(default_factory=dict)


_STORED = TypeAdapter(Stored)


@lru_cache(maxsize=10_000)
def _parsed(value: str) -> Stored:
    return _STORED.validate_json(value)


def load(workspace: Workspace, name: str) -> Stored | None:
    note = workspace.note(_TOPIC, name)
    return _parsed(note.value) if note else None


def load_all(workspace: Workspace) -> list[Stored]:
    return [_parsed(note.value) for note in workspace.notes.get(_TOPIC, {}).values()]


def save(workspace: Workspace, stored: Stored) -> None:
    workspace.put(
        Note(_TOPIC, stored.correction.id, _STORED.dump_json(stored).decode(), stored.correction.at)
    )


def discard(workspace: Workspace, stored: Stored) -> None:
    workspace.remove(Note(_TOPIC, stored.correction.id))
