"""Finds disclosures in a workspace, and says who may be shown one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from guard.core.audience import Audience, can_read
from guard.core.errors import InvalidInput
from guard.core.grants import Grant
from guard.core.messages import Clause, Message
from guard.ledger.workspace import Workspace
from guard.policy.schema import THRESHOLDS
from guard.rights.values import Consent, Disclosure


@dataclass(frozen=True, slots=True)
class Held:
    """A disclosure as the ledger holds it."""

    id: str
    message: Message
    clauses: tuple[Clause, ...]

    @property
    def owners(self) -> frozenset[str]:
        return self.message.owners(self.clauses[0])

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.clauses[0].subjects

    @property
    def is_personal(self) -> bool:
        return any(map(is_personal, self.clauses))

    @property
    def is_confided(self) -> bool:
        return any(one.terms and (one.terms.confidence or one.terms.kept_from) for one in self.clauses)

    @property
    def category(self) -> str:
        surest = max(self.clauses, key=lambda clause: (bool(clause.custom), clause.personal))
        return surest.custom[0] if surest.custom else surest.category

    @property
    def text(self) -> str | None:
        text = self.message.text
        if text is None or len(self.clauses) == len(self.message.clauses):
            return text
        runs = [list(run) for own, run in groupby(self.message.clauses, self.clauses.__contains__) if own]
        return " … ".join(text[run[0].start : run[-1].end] for run in runs)

    def describe(self, workspace: Workspace) -> Disclosure:
        origin = self.message.origin
        return Disclosure(
            id=self.id,
            message=self.message.id,
            channel=origin.channel,
            speaker=origin.speaker,
            at=origin.at,
            category=self.category,
            subjects=self.subjects,
            personal=self.is_personal,
            text=self.text,
            grants=tuple(map(consent_of, workspace.grants_of.get(self.id, {}).values())),
        )


def is_personal(clause: Clause) -> bool:
    return clause.risk >= THRESHOLDS["normal"] or bool(clause.custom)


def held_in(message: Message) -> Iterator[Held]:
    groups: dict[str, list[Clause]] = {}
    for clause in message.clauses:
        groups.setdefault(message.disclosure_id(clause), []).append(clause)
    return (Held(name, message, tuple(clauses)) for name, clauses in groups.items())


def find(workspace: Workspace, disclosure: str) -> Held | None:
    message = workspace.messages.get(disclosure.rpartition("-")[0])
    return next((held for held in held_in(message) if held.id == disclosure), None) if message else None


def owned(workspace: Workspace, disclosure: str, person: str) -> Held:
    """One error for every refusal, so that trying ids tells a subject nothing."""
    held = find(workspace, disclosure)
    if held is None or person not in held.owners or not may_see(workspace, person, held.message):
        raise InvalidInput("that person owns no disclosure with that id", code="not_found")
    return held


def may_see(workspace: Workspace, person_id: str, message: Message) -> bool:
    person, origin = workspace.people.get(person_id), message.origin
    # A bot may have pasted anyone's secrets into a relayed message, unseen by its supposed speaker.
    if person is None or message.source == "relayed":
        return False
    if person.id == origin.speaker:
        return True
    alone = Audience(origin.channel, {person.id: person})
    is_kept_from = any(
        person.id in terms.kept_from or (terms.confidants and not terms.confidants.includes(alone))
        for clause in message.clauses
        if (terms := clause.terms)
    )
    return not is_kept_from and can_read(person, origin, workspace.channels[origin.channel])


def consent_of(grant: Grant) -> Consent:
    people = tuple(sorted(grant.circle.people))
    return Consent(
        grant.id, grant.disclosure, grant.by or None, people, grant.channel, grant.at, grant.expires
    )
