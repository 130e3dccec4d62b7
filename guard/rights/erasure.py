"""Removes people's words. The bot may still remember them, so tombstones stay and keep guarding."""

from collections.abc import Collection, Iterable
from itertools import pairwise

from guard.disclosures import Message
from guard.ledger.recording import remove_text
from guard.ledger.workspace import Workspace
from guard.rights.holdings import held_in


def concerns(workspace: Workspace, message: Message, person: str) -> bool:
    """Whether they said it, it names them or is about them, or it was for their eyes alone."""
    origin = message.origin
    readers = workspace.channels[origin.channel].stints if origin.readers is None else origin.readers
    return (
        person in (origin.speaker, *message.mentions)
        or any(person in clause.subjects for clause in message.clauses)
        or (len(readers) == 1 and person in readers)
    )


def with_echoes(workspace: Workspace, messages: Collection[Message]) -> list[Message]:
    """The messages, their other versions, and the replies and pastes that restate them."""
    names = {(one.origin.channel, one.id) for one in messages}
    versions = [one for one in workspace.messages.values() if (one.origin.channel, one.id) in names]
    found = {one.key: one for one in (*versions, *_answers(workspace, versions))}
    originals = _Originals(versions)
    for one in workspace.messages.values():
        is_second_hand = one.source in ("reply", "relayed") or any(c.copied for c in one.clauses)
        if is_second_hand and originals.are_restated_by(one):
            found[one.key] = one
    return list(found.values())


def entomb(workspace: Workspace, messages: Iterable[Message]) -> int:
    """Returns how many still had their text. Consent goes too: nobody can review what it covered."""
    count = 0
    for message in messages:
        count += message.text is not None
        remove_text(workspace, message)
        drop_grants(workspace, message)
    return count


def drop_grants(workspace: Workspace, message: Message) -> None:
    for held in held_in(message):
        for grant in list(workspace.grants_of.get(held.id, {}).values()):
            workspace.remove(grant)


def _answers(workspace: Workspace, messages: Collection[Message]) -> list[Message]:
    """The assistant's reply to a message may restate it in words of its own."""
    keys = {one.key for one in messages}
    channels = (workspace.index.by_channel[name] for name in {one.origin.channel for one in messages})
    following = (after for channel in channels for before, after in pairwise(channel) if before in keys)
    return [one for one in workspace.existing(following) if one.source == "reply"]


class _Originals:
    """Matches by fingerprint, so it works for text that is already gone."""

    def __init__(self, messages: Iterable[Message]) -> None:
        clauses = [clause for message in messages for clause in message.clauses]
        self._identifiers = {one for clause in clauses for one in clause.identifiers}
        self._by_stem: dict[int, set[frozenset[int]]] = {}
        for clause in clauses:
            stems = frozenset(clause.stems)
            for stem in stems if len(stems) > 1 or clause.personal >= 0.5 else ():
                self._by_stem.setdefault(stem, set()).add(stems)

    def are_restated_by(self, message: Message) -> bool:
        if any(self._identifiers.intersection(clause.identifiers) for clause in message.clauses):
            return True
        used = {stem for clause in message.clauses for stem in clause.stems}
        return any(
            len(stems & used) >= max(min(2, len(stems)), len(stems) / 2)
            for stem in used
            for stems in self._by_stem.get(stem, ())
        )
