"""A restriction protects what a person told. It is no way to take words away from others.

The operator's instructions stay, though someone repeats one in confidence. And what the proxy has just
released to an audience is not judged again when the bot posts it there.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from guard.core.beliefs import DOUBT
from guard.core.messages import Message
from guard.core.results import Finding
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.reader.reading import Reading
from guard.text.sentences import sentences
from guard.text.spans import Extent, touched
from guard.text.words import plain_words
from guard.tracing.verdicts import Verdicts

_INSTRUCTION = "instruction"
# Prompts that change with every call must not fill the ledger.
_MOST_INSTRUCTIONS = 5000
_SHORTEST_INSTRUCTION = 3
# In seconds: long enough for a bot to post its reply.
_JUST_RELEASED = 60


def new_instructions(texts: Iterable[tuple[str, Reading]], verdicts: Verdicts) -> list[Note]:
    """The plain sentences of system text with no origin. Only a keyed hash of each is kept."""
    workspace, notes = verdicts.workspace, []
    # To one person alone, the bot may show its memory of them.
    lone = (
        workspace.fingerprints.name(verdicts.asker.id)
        if verdicts.audience.is_within((verdicts.asker.id,))
        else ""
    )
    for text, reading in texts:
        for name in workspace.remembered(
            (_INSTRUCTION, text, hash(reading)),
            len(text),
            partial(_plain, text, reading, workspace),
            by_roster=False,
        ):
            known = workspace.note(_INSTRUCTION, name)
            is_new = known is None or known.value.partition(" ")[2] not in ("", lone)
            if is_new:
                value = f"{workspace.last_serial} {'' if known else lone}"
                notes.append(Note(_INSTRUCTION, name, value, verdicts.now))
    return notes


def _plain(text: str, reading: Reading, workspace: Workspace) -> tuple[list[str], bool]:
    doubts = [part for part in reading if part.personal >= DOUBT]
    names = (
        _name(text[start:end], workspace) for start, end in sentences(text) if not touched(doubts, start, end)
    )
    return list(filter(None, names)), True


def remember(notes: Sequence[Note], workspace: Workspace) -> None:
    for note in notes[-_MOST_INSTRUCTIONS:]:
        workspace.put(note)
    kept = list(workspace.notes.get(_INSTRUCTION, {}).values())
    for note in kept[_MOST_INSTRUCTIONS // 2 : len(kept) - _MOST_INSTRUCTIONS // 2]:
        workspace.remove(note)


def without_instructions(text: str, findings: Sequence[Finding], workspace: Workspace) -> list[Finding]:
    """Drops findings in a sentence that the operator wrote before someone confided it."""
    if not findings or _INSTRUCTION not in workspace.notes:
        return list(findings)
    spans = [Extent(*span) for span in sentences(text)]

    def came_first(found: Finding) -> bool:
        source = workspace.messages.get((found.disclosure or "").partition("-")[0])
        within = (spans[number] for number in touched(spans, found.start, found.end))
        notes = [workspace.note(_INSTRUCTION, _name(text[start:end], workspace)) for start, end in within]
        # What a policy restricts stays so: a bot may show its memory before the event arrives.
        if source is None or not any(one.is_confided for one in source.clauses):
            return False
        return all(note and _precedes(note, source, workspace) for note in notes)

    return [found for found in findings if not came_first(found)]


def mark_released(text: str, verdicts: Verdicts) -> None:
    # Consent can expire.
    if not verdicts.met_consent:
        verdicts.workspace.shortcuts.released.keep(_release(text, verdicts), verdicts.now)


def was_just_released(text: str, verdicts: Verdicts) -> bool:
    released = verdicts.workspace.shortcuts.released
    at = released.get(_release(text, verdicts)) if released else None
    return at is not None and verdicts.now - at <= _JUST_RELEASED


def _release(text: str, verdicts: Verdicts) -> int:
    wording = verdicts.workspace.fingerprints.wording(plain_words(text))
    return hash((verdicts.coverage.key, verdicts.revision, wording))


def _precedes(note: Note, source: Message, workspace: Workspace) -> bool:
    serial, _, shown_only_to = note.value.partition(" ")
    is_earlier = int(serial) < source.serial and note.at <= source.origin.at
    return is_earlier and shown_only_to != workspace.fingerprints.name(source.origin.speaker)


def _name(sentence: str, workspace: Workspace) -> str:
    said = plain_words(sentence)
    return workspace.fingerprints.name(_INSTRUCTION, *said) if len(said) >= _SHORTEST_INSTRUCTION else ""
