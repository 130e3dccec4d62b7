"""Removes a person's tombstones and name as well as their words, without unlocking anyone else's secrets."""

from dataclasses import replace

from guard.core.grants import Circle
from guard.core.messages import Clause, Message
from guard.core.people import Person
from guard.core.results import AuditRecord, Finding
from guard.ledger.filing import is_guarded, is_second_hand
from guard.ledger.workspace import Workspace
from guard.recording.versions import remove_text
from guard.rights import erasure, requests
from guard.rights.holdings import is_personal

# Stands where a purged person's id stood.
PURGED = "(purged)"


def purge(workspace: Workspace, person: str) -> int:
    messages = erasure.about(workspace, person)
    secrets = erasure.Originals(
        clause
        for message in messages
        for clause in message.clauses
        if is_personal(clause) and (clause.subjects or (message.origin.speaker,)) == (person,)
    )
    for message in messages:
        erasure.drop_grants(workspace, message)
        remove_text(workspace, message)
        _strip(workspace, workspace.messages[message.key], person, secrets)
    keys = {message.key for message in messages}
    for request in list(requests.load_all(workspace)):
        if request.disclosure.rpartition("-")[0] in keys or person in request.deciders:
            requests.discard(workspace, request)
    for grant in [one for one in workspace.grants.values() if one.by == person]:
        workspace.remove(grant)
    _remove_identity(workspace, workspace.people[person])
    return len(messages)


def anonymised(record: AuditRecord, person: str) -> AuditRecord:
    def name(one: str) -> str:
        return PURGED if one == person else one

    def finding(one: Finding) -> Finding:
        if person not in (one.subject, one.shared_by):
            return one
        # A rule's name may give the category away, and the channel the person.
        return Finding(0, 0, "other", one.subject and name(one.subject), PURGED, one.effect)

    return replace(
        record,
        speaker=name(record.speaker),
        audience=tuple(map(name, record.audience)),
        findings=tuple(map(finding, record.findings)),
    )


def _strip(workspace: Workspace, tombstone: Message, person: str, secrets: erasure.Originals) -> None:
    """Keeps the clauses that guard someone else: "I'm pregnant, don't tell Kate" is not Kate's to purge."""
    origin = tombstone.origin

    def guards_another(clause: Clause) -> bool:
        if clause.subjects == (person,):
            return False
        if person == origin.speaker or tombstone.source == "reply":
            return bool(clause.subjects) and is_guarded(clause) and not secrets.are_restated_by([clause])
        return not (is_second_hand(tombstone) and secrets.are_restated_by([clause]))

    def without(people: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one for one in people if one != person)

    kept = [replace(one, subjects=without(one.subjects)) for one in tombstone.clauses if guards_another(one)]
    if not kept:
        workspace.remove(tombstone)
        return
    if origin.speaker == person:
        origin = replace(origin, speaker=PURGED)
    stripped = replace(tombstone, origin=origin, clauses=tuple(kept), mentions=without(tombstone.mentions))
    if len(kept) < len(tombstone.clauses):
        stripped = replace(stripped, digest=0, length=0, opening=0, wording=0)
    workspace.put(stripped)


def _remove_identity(workspace: Workspace, person: Person) -> None:
    channels = [one for one in workspace.channels.values() if person.id in one.stints]
    # While they are in a channel with others they are one of its readers, and forgetting that would leak.
    if any(person.id in one.members and len(one.members) > 1 for one in channels):
        workspace.put(Person(person.id, roles=person.roles))
        for channel in channels:
            if len(channel.stints) == 1:
                workspace.put(replace(channel, name=""))
        return
    for channel in channels:
        stints = {one: stays for one, stays in channel.stints.items() if one != person.id}
        name = channel.name if stints else ""
        workspace.put(replace(channel, name=name, members=channel.members - {person.id}, stints=stints))
    for channel in list(workspace.channels.values()):
        workspace.put(replace(channel, timeline=channel.timeline.without(person.id)))
    _remove_from_circles(workspace, person.id)
    workspace.remove(person)


def _remove_from_circles(workspace: Workspace, person: str) -> None:
    """Whoever is given the id next must not inherit what this person could hear."""

    def narrowed(circle: Circle) -> Circle:
        return replace(circle, people=circle.people - {person})

    def with_narrowed_terms(clause: Clause) -> Clause:
        if (terms := clause.terms) is None:
            return clause
        confidants, permission = (one and narrowed(one) for one in (terms.confidants, terms.permission))
        return replace(clause, terms=replace(terms, confidants=confidants, permission=permission))

    for message in workspace.numbered(workspace.index.with_circles()):
        readers = message.origin.readers
        if person in (readers or ()) or any(clause.terms for clause in message.clauses):
            origin = replace(message.origin, readers=readers and readers - {person})
            clauses = tuple(map(with_narrowed_terms, message.clauses))
            workspace.put(replace(message, origin=origin, clauses=clauses))
    for grant in list(workspace.grants.values()):
        workspace.put(replace(grant, circle=narrowed(grant.circle)))
    for request in list(requests.load_all(workspace)):
        requests.save(workspace, replace(request, circle=narrowed(request.circle)))
