"""Removes people's words. The bot may still remember them, so tombstones stay and keep guarding."""

from collections.abc import Collection, Iterable
from itertools import pairwise

from guard.core.messages import Clause, Message
from guard.ledger.workspace import Workspace
from guard.recording.versions import remove_text
from guard.rights.holdings import held_in, is_personal


def concerns(workspace: Workspace, message: Message, person: str) -> bool:
    """Whether they said it, it names them or is about them, or the assistant said it to them alone."""
    return (
        person in (message.origin.speaker, *message.mentions)
        or any(person in clause.subjects for clause in message.clauses)
        or is_reply_to(workspace, message, person)
    )


def is_reply_to(workspace: Workspace, message: Message, person: str) -> bool:
    origin = message.origin
    if message.source != "reply":
        return False
    readers = workspace.channels[origin.channel].stints if origin.readers is None else origin.readers
    return len(readers) == 1 and person in readers


def about(workspace: Workspace, person: str) -> list[Message]:
    workspace.person(person)
    return with_echoes(workspace, [m for m in workspace.messages.values() if concerns(workspace, m, person)])


def is_second_hand(message: Message) -> bool:
    return message.source in ("reply", "relayed") or any(clause.copied for clause in message.clauses)


def with_echoes(workspace: Workspace, messages: Collection[Message]) -> list[Message]:
    """The messages, their other versions, and the replies and pastes that restate them."""
    names = {(one.origin.channel, one.id) for one in messages}
    versions = [one for one in workspace.messages.values() if (one.origin.channel, one.id) in names]
    found = {one.key: one for one in (*versions, *_answers(workspace, versions))}
    clauses = [clause for one in versions for clause in one.clauses]
    # A paste is another person's message too, so only something personal is reason to remove it.
    in_replies, in_pastes = Originals(clauses), Originals(one for one in clauses if is_personal(one))
    for one in workspace.messages.values():
        originals = in_replies if one.source == "reply" else in_pastes
        if is_second_hand(one) and originals.are_restated_by(one.clauses):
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


class Originals:
    """Matches by fingerprint, so it works for text that is already gone."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        self._identifiers: set[int] = set()
        self._by_stem: dict[int, set[frozenset[int]]] = {}
        for clause in clauses:
            self._identifiers.update(clause.identifiers)
            stems = frozenset(clause.stems)
            for stem in stems if len(stems) > 1 or clause.personal >= 0.5 else ():
                self._by_stem.setdefault(stem, set()).add(stems)

    def are_restated_by(self, clauses: Collection[Clause]) -> bool:
        if any(self._identifiers.intersection(clause.identifiers) for clause in clauses):
            return True
        used = {stem for clause in clauses for stem in clause.stems}
        return any(
            len(stems & used) >= max(min(2, len(stems)), len(stems) / 2)
            for stem in used
            for stems in self._by_stem.get(stem, ())
        )
