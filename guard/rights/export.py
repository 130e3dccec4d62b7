"""Gathers what is held about a person."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from typing import Any

from guard.core.results import AuditRecord
from guard.ledger.workspace import Workspace
from guard.rights import erasure, requests
from guard.rights.audit import AuditFilter, as_json, timestamp
from guard.rights.corrections.records import load_all
from guard.rights.holdings import Held, held_in, may_see


def holdings(workspace: Workspace, person_id: str, everything: bool) -> tuple[dict[str, Any], set[str]]:
    """The document, and the disclosures in it. It gives no hint of what was left out, not even a count."""
    person = workspace.person(person_id)
    theirs = [
        held
        for message in erasure.concerning(workspace, person_id)
        if everything or may_see(workspace, person_id, message)
        for held in held_in(message)
        if _is_theirs(workspace, held, person_id)
    ]
    names = {held.id for held in theirs}
    asked = (one for one in requests.load_all(workspace) if everything or person_id in one.deciders)
    document: dict[str, Any] = {
        "person": {
            "id": person.id,
            "name": person.name,
            "aliases": person.aliases,
            "roles": sorted(person.roles),
        },
        "channels": [
            {"id": one.id, "name": one.name, "kind": one.setting.kind, "member": person_id in one.members}
            for one in workspace.channels.values()
            if person_id in one.stints
        ],
        "disclosures": [asdict(held.describe(workspace)) for held in theirs],
        "requests": [asdict(requests.describe(workspace, one)) for one in asked if one.disclosure in names],
        "corrections": [
            asdict(one.correction) for one in load_all(workspace) if one.correction.by == person_id
        ],
    }
    reworded = {one.message.key: one.message for one in theirs}
    # A wording is of a whole message, so it is given only with the whole.
    if wordings := [
        {"channel": one.origin.channel, "message": one.id, "text": one.rewording.text}
        for one in reworded.values()
        if one.rewording and names.issuperset(map(one.disclosure_id, one.clauses))
    ]:
        document["reworded"] = wordings
    return document, names


def decisions(
    records: Iterable[AuditRecord], person: str, disclosures: Collection[str], everything: bool
) -> Iterator[dict[str, Any]]:
    """That something was withheld from them would tell them of a secret, so only their own findings show."""
    involves = AuditFilter(person=person)
    for record in records:
        own = {one.disclosure for one in record.findings if one.disclosure and one.disclosure in disclosures}
        if everything and involves.matches(record):
            yield as_json(record)
        elif own or record.speaker == person:
            # They may not know that the channel exists.
            is_known = person in (record.speaker, *record.audience)
            yield {
                "time": timestamp(record.at),
                "stage": record.action if record.stage == "admin" else record.stage,
                "channel": record.channel if is_known else None,
                "by_them": record.speaker == person,
                "disclosures": sorted(own),
            }


def _is_theirs(workspace: Workspace, held: Held, person: str) -> bool:
    """Of another's message, the parts about third people are those people's."""
    message = held.message
    return (
        person in (message.origin.speaker, *held.subjects)
        or erasure.is_reply_to(workspace, message, person)
        or not held.is_personal
    )
