"""Decisions over time, as bars."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from guard.core.results import AuditRecord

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


def outcome(record: AuditRecord) -> str:
    """In shadow mode everything gets through, whatever the record says would have been done."""
    return "allow" if record.shadow else record.action


def chart(records: Sequence[AuditRecord]) -> Chart:
    first, last = min(one.at for one in records), max(one.at for one in records)
    needed = (last - first) / (_BARS - 1)
    step = next((one for one in _STEPS if one >= needed), math.ceil(needed / 86_400) * 86_400)
    begin = int(last // step) - _BARS + 1
    form = "%d %b" if step >= 86_400 else "%d %b, %H:%M"
    bars = [Bar(f"{datetime.fromtimestamp((begin + i) * step, UTC):{form}}", Counter()) for i in range(_BARS)]
    for record in records:
        bars[int(record.at // step) - begin].counts[outcome(record)] += 1
    return Chart(bars, _STEPS.get(step, f"{step // 86_400} days"), max(bar.counts.total() for bar in bars))
