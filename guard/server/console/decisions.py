"""The audit trail as pages: decisions over time, and why one came out as it did."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from starlette.responses import Response

from guard.authoring.reasons import Reasons
from guard.core.errors import InvalidInput
from guard.core.messages import CATEGORIES
from guard.core.results import AuditRecord, Finding
from guard.ledger.workspace import Workspace
from guard.rights import AuditFilter, Correction
from guard.rights.audit import read_filter
from guard.rights.corrections import records as stored_corrections
from guard.rights.corrections.excerpts import words_of
from guard.rights.corrections.grounds import Grounds
from guard.rights.directory import Directory, id_for
from guard.rights.holdings import find
from guard.server.admin import audit_file
from guard.server.console.chart import chart, outcome
from guard.server.console.visit import Visit

MOST_COUNTED = 20_000
_FILTERS = ("since", "until", "channel", "person", "stage", "action", "category", "rule", "decision")
_PAGE = 25


@dataclass(frozen=True, slots=True)
class Explained:
    number: int
    finding: Finding
    times: int
    reason: str
    has_words: bool
    correction: Correction | None
    is_under_floor: bool


def listing(visit: Visit) -> Response:
    wanted, names, policies = _filter(visit), visit.directory(), visit.inspector.policies
    records = list(islice(visit.rights.audit(wanted, workspace=visit.workspace), MOST_COUNTED))
    decisions = [one for one in records if one.stage != "admin"]
    start = visit.number("start")
    # However they were written in the address, the lists show the filters that apply.
    filters = {name: getattr(wanted, name) or "" for name in _FILTERS} | {
        "since": visit.field("since"),
        "until": visit.field("until"),
        "channel": id_for(wanted.channel, names.channels) or "",
        "person": id_for(wanted.person, names.people) or "",
    }
    rules = [f"{one.name}/{rule.name}" for one in policies.policies.values() for rule in one.rules]
    return visit.page(
        "decisions",
        names=names,
        filters=filters,
        categories=sorted({*CATEGORIES, *policies.categories}),
        rules=sorted({*policies.policies, *rules}),
        totals=Counter(map(outcome, decisions)),
        chart=chart(decisions) if decisions else None,
        records=records[start : start + _PAGE],
        start=start,
        size=_PAGE,
        count=len(records),
        is_cut=len(records) == MOST_COUNTED,
    )


def detail(visit: Visit, revealed: Mapping[int, str | None] | None = None) -> Response:
    records = visit.inspector.decision(visit.workspace, visit.field("id"))
    if not records:
        raise InvalidInput("there is no such decision", code="not_found")
    with visit.inspector.reading(visit.workspace) as view:
        names = Directory.of(view)
        stages = [(one, _explained(visit, view, names, one, records[:n])) for n, one in enumerate(records)]
    return visit.page(
        "decision",
        names=names,
        stages=stages,
        revealed=revealed or {},
        revision=visit.inspector.policies.revision,
    )


def reveal(visit: Visit) -> Response:
    number = visit.number("finding") if visit.field("finding") else None
    shown = visit.rights.reveal_withheld(
        visit.field("id"), number, admin=visit.admin.name, workspace=visit.workspace
    )
    return detail(visit, {one.finding: one.text for one in shown})


def export(visit: Visit) -> Response:
    records = visit.rights.audit(_filter(visit), workspace=visit.workspace)
    return audit_file(records, "csv" if visit.field("format") == "csv" else "jsonl", visit.directory())


def _explained(
    visit: Visit, view: Workspace, names: Directory, record: AuditRecord, before: Sequence[AuditRecord]
) -> list[Explained]:
    policies, now = visit.inspector.policies, visit.inspector.now()
    reasons = Reasons(view, names, policies.policies.values(), record.channel, record.audience, record.reach)
    corrections = {
        one.likeness: stored.correction
        for stored in stored_corrections.load_all(view)
        for one in stored.cleared
    }
    verdicts = None
    # Its asker may have been purged, and an admin's operation has none.
    with suppress(InvalidInput):
        verdicts = visit.inspector.verdicts(view, record.channel, record.speaker)
    # The same words, withheld in several places, are explained once.
    numbers: dict[tuple[Finding, str | None], list[int]] = {}
    for number, one in enumerate(record.findings, sum(len(earlier.findings) for earlier in before)):
        numbers.setdefault((replace(one, start=0, end=0), one.likeness), []).append(number)
    return [
        Explained(
            number=places[0],
            finding=one,
            times=len(places),
            reason="" if record.stage == "admin" else reasons.of(one),
            has_words=words_of(view, one, now) is not None,
            correction=corrections.get(likeness or ""),
            is_under_floor=verdicts is not None
            and Grounds(one, find(view, one.disclosure or ""), verdicts, policies).withheld_by(
                policies.floors
            ),
        )
        for (one, likeness), places in numbers.items()
    ]


def _filter(visit: Visit) -> AuditFilter:
    return read_filter(visit.inspector.now(), **{name: visit.field(name) for name in _FILTERS})
