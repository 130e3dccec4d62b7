"""Removes people's words. The bot may still remember them, so tombstones stay and keep guarding."""

from collections.abc import Collection, Iterable
from itertools import chain, pairwise

from guard.core.messages import Clause, Message
from guard.ledger.filing import is_second_hand
from guard.ledger.workspace import Workspace
from guard.recording.versions import remove_text
from guard.rights.holdings import held_in, is_personal


def concerning(workspace: Workspace, person: str) -> list[Message]:
    """What they said, what names them or is about them, and what the assistant said to them alone."""
    index = workspace.index
    alone = (one.id for one in workspace.channels.values() if one.stints.keys() == {person})
    serials = chain(index.said_by(person), index.naming(person), *map(index.in_channel, alone))
    return [
        message
        for message in workspace.numbered(sorted(serials))
        if person in (message.origin.speaker, *message.mentions)
        or any(person in clause.subjects for clause in message.clauses)
        or is_reply_to(workspace, message, person)
    ]


def is_reply_to(workspace: Workspace, message: Message, person: str) -> bool:
    origin = message.origin
    if message.source != "reply":
        return False
    readers = workspace.channels[origin.channel].stints if origin.readers is None else origin.readers
    return len(readers) == 1 and person in readers


def about(workspace: Workspace, person: str) -> list[Message]:
    workspace.person(person)
    return with_echoes(workspace, concerning(workspace, person))


def with_echoes(workspace: Workspace, messages: Collection[Message]) -> list[Message]:
    """The messages, their other versions, and the replies and pastes that restate them."""
    names = {(one.origin.channel, one.id) for one in messages}
    versions = workspace.numbered(sorted(workspace.index.versions(names)))
    found = {one.key: one for one in (*versions, *_answers(workspace, versions))}
    clauses = [clause for one in versions for clause in one.clauses]
    # A paste is another person's message too, so only something personal is reason to remove it.
    in_replies, in_pastes = Originals(clauses), Originals(one for one in clauses if is_personal(one))
    for one in workspace.numbered(in_replies.possible_echoes(workspace)):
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
    serials = {one.serial for one in messages}
    channels = map(workspace.index.in_channel, {one.origin.channel for one in messages})
    following = (after for channel in channels for before, after in pairwise(channel) if before in serials)
    return [one for one in workspace.numbered(following) if one.source == "reply"]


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

    def possible_echoes(self, workspace: Workspace) -> list[int]:
        """The serials of the replies and pastes that may restate them, found without opening any."""
        used: dict[int, set[int]] = {}
        for fingerprint, serials in workspace.index.echoing({*self._by_stem, *self._identifiers}).items():
            for serial in serials:
                used.setdefault(serial, set()).add(fingerprint)
        return sorted(one for one, prints in used.items() if self._are_among(prints, prints))

    def are_restated_by(self, clauses: Collection[Clause]) -> bool:
        identifiers = {one for clause in clauses for one in clause.identifiers}
        return self._are_among({stem for clause in clauses for stem in clause.stems}, identifiers)

    def _are_among(self, used: set[int], identifiers: set[int]) -> bool:
        return not self._identifiers.isdisjoint(identifiers) or any(
            len(stems & used) >= max(min(2, len(stems)), len(stems) / 2)
            for stem in used
            for stems in self._by_stem.get(stem, ())
        )
