"""How much is being withheld, where, and how much of it was corrected."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from starlette.responses import Response

from guard.core.results import AuditRecord
from guard.rights import AuditFilter
from guard.server.console.chart import chart
from guard.server.console.decisions import MOST_COUNTED
from guard.server.console.visit import Visit

_PERIODS, _USUAL = (1, 7, 30), 7
_ROWS = 12


@dataclass(slots=True)
class Tally:
    prompts: int = 0
    replies: int = 0
    prompts_cut: int = 0
    replies_cut: int = 0
    # Would have been withheld, but for shadow mode.
    shadowed: int = 0
    corrected: int = 0

    @property
    def withheld(self) -> int:
        return self.prompts_cut + self.replies_cut

    def add(self, record: AuditRecord, is_corrected: bool) -> None:
        is_prompt, is_cut = record.stage == "prompt", bool(record.findings) and not record.shadow
        self.prompts += is_prompt
        self.replies += not is_prompt
        self.prompts_cut += is_cut and is_prompt
        self.replies_cut += is_cut and not is_prompt
        self.shadowed += bool(record.findings) and record.shadow
        self.corrected += is_cut and is_corrected


def show(visit: Visit) -> Response:
    days = visit.number("days") if visit.number("days") in _PERIODS else _USUAL
    since = visit.inspector.now() - days * 86_400
    trail = visit.rights.audit(AuditFilter(since=since), workspace=visit.workspace)
    records = list(islice((one for one in trail if one.stage != "admin"), MOST_COUNTED))
    corrections = visit.rights.corrections(workspace=visit.workspace)
    corrected = {(one.decision, number) for one in corrections for number in one.findings}
    total, channels, categories = Tally(), defaultdict[str, Tally](Tally), defaultdict[str, Tally](Tally)
    # A reply's record comes before its prompt's, as its findings do in a correction's numbers.
    numbered: dict[str, int] = defaultdict(int)
    for record in records:
        findings = enumerate(record.findings, numbered[record.id])
        mistaken = {one.category for number, one in findings if (record.id, number) in corrected}
        numbered[record.id] += len(record.findings)
        total.add(record, bool(mistaken))
        channels[record.channel].add(record, bool(mistaken))
        for category in {one.category for one in record.findings}:
            categories[category].add(record, category in mistaken)
    return visit.page(
        "overview",
        names=visit.directory(),
        days=days,
        periods=_PERIODS,
        total=total,
        channels=_busiest(channels),
        categories=_busiest(categories),
        chart=chart(records) if records else None,
        missed=sum(one.verdict == "personal" and one.at >= since for one in corrections),
        waiting=sum(one.needs_admin for one in visit.rights.requests(workspace=visit.workspace)),
        is_cut=len(records) == MOST_COUNTED,
        most=MOST_COUNTED,
    )


def _busiest(tallies: dict[str, Tally]) -> list[tuple[str, Tally]]:
    return sorted(tallies.items(), key=lambda item: (-item[1].withheld, -item[1].shadowed, item[0]))[:_ROWS]
