"""Reads the audit trail, and adds to it what people and admins did."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from guard.core.results import AuditRecord, Finding
from guard.engine import Engine
from guard.rights.holdings import Held

# The speaker of a record of something an admin did.
BY_ADMIN = "(admin)"
# How far back from a reply's record its prompt's is looked for. A bare check has none.
_LONGEST_TURN = 1000


def log(
    engine: Engine,
    workspace: str,
    operation: str,
    actor: str,
    *,
    channel: str | None = None,
    people: Iterable[str] = (),
    disclosures: Iterable[Held] = (),
    findings: Iterable[Finding] = (),
    admin: str = "",
    concerns: str = "",
) -> None:
    """`people` are those it was done to or for. Observers hear of decisions only, so they are not told."""
    acted_on = (replace(one, rule=operation, likeness=None, excerpt=None) for one in findings)
    record = AuditRecord(
        id=uuid.uuid4().hex,
        at=engine.clock(),
        stage="admin",
        channel=channel or "",
        speaker=actor or BY_ADMIN,
        audience=tuple(sorted(people)),
        reach="listed",
        action=operation,
        policy_revision=engine.rules.policies.revision,
        findings=(*findings_for(disclosures, operation), *acted_on),
        admin=admin,
        concerns=concerns,
    )
    engine.trail(workspace).add(record)


def findings_for(disclosures: Iterable[Held], operation: str) -> list[Finding]:
    return [
        Finding(0, 0, held.category, next(iter(held.subjects), None), operation, disclosure=held.id)
        for held in disclosures
    ]


def in_full(engine: Engine, workspace: str, records: Iterable[AuditRecord]) -> Iterator[AuditRecord]:
    """With every reader listed, where a record only points to its channel's roster."""

    @lru_cache(maxsize=16)
    def readers(channel: str, epoch: int, others: tuple[str, ...]) -> tuple[str, ...]:
        with engine.ledger.reading(workspace) as view:
            return tuple(sorted(view.channel(channel).members_at(epoch).union(others)))

    for one in records:
        if one.roster is not None:
            one = replace(one, audience=readers(one.channel, one.roster, one.audience), roster=None)
        yield one


def of_decision(engine: Engine, workspace: str, decision: str, since: float = 0) -> list[AuditRecord]:
    """The records of one turn, its reply's first. Recent ones are found soonest."""
    records = engine.trail(workspace).between(since)
    last = next((one for one in records if one.id == decision), None)
    if last is None:
        return []
    earlier = islice(records, _LONGEST_TURN if last.stage == "reply" else 0)
    found = [last, *islice((one for one in earlier if one.id == decision), 1)]
    return list(in_full(engine, workspace, found))
