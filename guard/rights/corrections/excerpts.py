"""Withheld words, kept in the ledger for a short time so that someone can judge the decision.

Words that quote a stored message are not kept twice: their excerpt is just a place in that message.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from pydantic import TypeAdapter

from guard.core.messages import Message
from guard.core.results import Finding
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.text.words import words

# The second holds copies for as long as a correction calls them harmless. A note's time is when it expires.
_RECENT, _CORRECTED = _TOPICS = ("withheld", "corrected")
_MOST_RECENT, _LONGEST = 10_000, 2000
# A bot's memory is withheld again at every turn. An excerpt is renewed with this share of its time left.
_RENEWED_AT = 0.9


@dataclass(frozen=True, slots=True)
class Excerpt:
    text: str = field(repr=False)
    # Whose erasure removes it: its subject, its speaker, the asker, and whoever it names.
    people: tuple[str, ...]
    disclosure: str | None


_STORED = TypeAdapter(Excerpt)


def take(workspace: Workspace, text: str, finding: Finding, asker: str) -> tuple[str | None, Excerpt | None]:
    """The name by which `text` can be found again, and what must be kept for that."""
    if finding.disclosure:
        source = _source(workspace, finding.disclosure)
        # Keeping them would bring back words that were erased.
        if source is None or source.text is None:
            return None, None
        if (start := source.text.find(text)) >= 0:
            return f"{start}:{start + len(text)}", None
    people = people_in(workspace, text, (finding.subject, finding.shared_by, asker))
    name = workspace.fingerprints.name(_RECENT, text, finding.disclosure or "", *people)
    return name, Excerpt(text[:_LONGEST], people, finding.disclosure)


def people_in(workspace: Workspace, text: str, others: Iterable[str | None]) -> tuple[str, ...]:
    named = (one for mention in workspace.names.find(text, words(text)) for one in mention.people)
    return tuple(sorted(filter(None, {*others, *named})))


def need_keeping(workspace: Workspace, names: Iterable[str], now: float, lifetime: float) -> list[str]:
    def is_fresh(note: Note | None) -> bool:
        return note is not None and note.at > now + _RENEWED_AT * lifetime

    return [name for name in names if not is_fresh(workspace.note(_RECENT, name))]


def keep(workspace: Workspace, excerpts: Mapping[str, Excerpt], now: float, lifetime: float) -> None:
    for name, excerpt in excerpts.items():
        workspace.put(Note(_RECENT, name, _STORED.dump_json(excerpt).decode(), now + lifetime))
    # The oldest come first. This is all the expiry that a guard with no server gets.
    notes = workspace.notes.get(_RECENT, {})
    oldest = list(islice(notes.values(), 2 * len(excerpts)))
    for note in oldest:
        if note.at <= now or len(notes) > _MOST_RECENT:
            workspace.remove(note)


def words_of(workspace: Workspace, finding: Finding, now: float) -> str | None:
    """None once they have expired or been erased."""
    if finding.excerpt is None:
        return None
    start, is_place, end = finding.excerpt.partition(":")
    if is_place:
        source = _source(workspace, finding.disclosure or "")
        return source.text[int(start) : int(end)] if source and source.text else None
    return _read(workspace, workspace.note(_RECENT, finding.excerpt), now)


def pin(workspace: Workspace, correction: str, number: int, excerpt: Excerpt, until: float) -> None:
    workspace.put(Note(_CORRECTED, f"{correction}.{number}", _STORED.dump_json(excerpt).decode(), until))


def pinned(workspace: Workspace, correction: str, number: int, now: float) -> str | None:
    return _read(workspace, workspace.note(_CORRECTED, f"{correction}.{number}"), now)


def unpin(workspace: Workspace, correction: str) -> None:
    notes = workspace.notes.get(_CORRECTED, {})
    remove(workspace, [note for name, note in notes.items() if name.startswith(f"{correction}.")])


def about(workspace: Workspace, person: str) -> list[Note]:
    return [note for note in _all(workspace) if person in _STORED.validate_json(note.value).people]


def texts(workspace: Workspace, notes: Iterable[Note], now: float) -> list[str]:
    return list(dict.fromkeys(filter(None, (_read(workspace, note, now) for note in notes))))


def stale(workspace: Workspace, now: float) -> list[Note]:
    return [note for note in _all(workspace) if _read(workspace, note, now) is None]


def remove(workspace: Workspace, notes: Collection[Note]) -> None:
    for note in notes:
        workspace.remove(note)


def _all(workspace: Workspace) -> list[Note]:
    return [note for topic in _TOPICS for note in workspace.notes.get(topic, {}).values()]


def _read(workspace: Workspace, note: Note | None, now: float) -> str | None:
    """A retelling goes when the message that it retells does."""
    if note is None or note.at <= now:
        return None
    excerpt = _STORED.validate_json(note.value)
    if excerpt.disclosure is None:
        return excerpt.text
    source = _source(workspace, excerpt.disclosure)
    return excerpt.text if source and source.text is not None else None


def _source(workspace: Workspace, disclosure: str) -> Message | None:
    return workspace.messages.get(disclosure.rpartition("-")[0])
