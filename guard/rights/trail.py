"""Reads the audit trail, and adds to it what people and admins did."""

import uuid
from collections.abc import Iterable

from guard.engine import Engine
from guard.results import AuditRecord, Finding
from guard.rights.holdings import Held

# The speaker of a record of something an admin did.
BY_ADMIN = "(admin)"
_LONGEST_TURN = 15 * 60


def log(
    engine: Engine,
    workspace: str,
    operation: str,
    actor: str,
    *,
    channel: str | None = None,
    people: Iterable[str] = (),
    disclosures: Iterable[Held] = (),
) -> None:
    """`people` are those it was done to or for. Observers hear of decisions only, so they are not told."""
    findings = tuple(
        Finding(0, 0, held.category, next(iter(held.subjects), None), operation, disclosure=held.id)
        for held in disclosures
    )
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
        findings=findings,
    )
    engine.ledger.store.add_audit(workspace, record)


def of_decision(engine: Engine, workspace: str, decision: str) -> list[AuditRecord]:
    """The records of one turn, its reply's first. Recent ones are found soonest."""
    found: list[AuditRecord] = []
    for record in engine.ledger.store.audit(workspace):
        if record.id == decision:
            found.append(record)
        elif found and (found[-1].stage != "reply" or record.at < found[0].at - _LONGEST_TURN):
            break
    return found
