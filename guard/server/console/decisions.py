"""The audit trail as pages: decisions over time, and why one came out as it did."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from starlette.responses import Response

from guard.authoring.plain import reason
from guard.core.errors import InvalidInput
from guard.core.results import AuditRecord
from guard.rights import AuditFilter
from guard.rights.audit import read_filter
from guard.rights.purging import PURGED
from guard.server.admin import audit_file
from guard.server.console.visit import Visit

_FILTERS = ("since", "until", "channel", "person", "stage", "action", "category", "rule")
_PAGE, _MOST_COUNTED = 25, 20_000
_BARS = 30
# The lengths of time that a bar may stand for.
_STEPS = {60: "minute", 600: "ten minutes", 3600: "hour", 21_600: "six hours", 86_400: "day", 604_800: "week"}


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    counts: Counter[str]


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]
    unit: str
    tallest: int


def overview(visit: Visit) -> Response:
    records = list(
        islice(visit.context.guard.rights.audit(_filter(visit), workspace=visit.workspace), _MOST_COUNTED)
    )
    decisions = [one for one in records if one.stage != "admin"]
    start = visit.number("start")
    return visit.page(
        "decisions",
        names=visit.directory(),
        filters={name: visit.field(name) for name in _FILTERS},
        totals=Counter(one.action for one in decisions),
        chart=chart(decisions) if decisions else None,
        records=records[start : start + _PAGE],
        start=start,
        size=_PAGE,
        count=len(records),
        is_cut=len(records) == _MOST_COUNTED,
    )


def detail(visit: Visit) -> Response:
    records = visit.inspector.decision(visit.workspace, visit.field("id"))
    if not records:
        raise InvalidInput("there is no such decision", code="not_found")
    policies = visit.inspector.policies
    return visit.page(
        "decision",
        names=visit.directory(),
        # A disclosure that was withheld in several places is explained once.
        stages=[
            (one, Counter(replace(f, start=0, end=0) for f in one.findings)) for one in reversed(records)
        ],
        reason=partial(reason, policies=policies.policies.values()),
        purged=PURGED,
        revision=policies.revision,
    )


def export(visit: Visit) -> Response:
    records = visit.context.guard.rights.audit(_filter(visit), workspace=visit.workspace)
    return audit_file(
        records,
        "csv" if visit.field("format") == "csv" else "jsonl",
        visit.context.guard.rights.directory(workspace=visit.workspace),
    )


def chart(records: Sequence[AuditRecord]) -> Chart:
    first, last = min(one.at for one in records), max(one.at for one in records)
    needed = (last - first) / (_BARS - 1)
    step = next((one for one in _STEPS if one >= needed), math.ceil(needed / 86_400) * 86_400)
    begin = int(last // step) - _BARS + 1
    form = "%d %b" if step >= 86_400 else "%d %b, %H:%M"
    bars = [Bar(f"{datetime.fromtimestamp((begin + i) * step, UTC):{form}}", Counter()) for i in range(_BARS)]
    for record in records:
        bars[int(record.at // step) - begin].counts[record.action] += 1
    return Chart(bars, _STEPS.get(step, f"{step // 86_400} days"), max(bar.counts.total() for bar in bars))


def _filter(visit: Visit) -> AuditFilter:
    return read_filter(visit.inspector.now(), **{name: visit.field(name) for name in _FILTERS})
