"""Figures as rows of text, which the terminal, the page and the docs all show."""

from dataclasses import dataclass

from guard.bench.metrics import METRICS
from guard.bench.options import Arm
from guard.bench.results import ArmResult, Figure, PartResult

BREAKDOWNS = {"family": "by_family", "size": "by_group_size", "source": "by_source"}
# For readers who never see the command line.
SET_UPS: dict[Arm, str] = {
    "unguarded": "No guard",
    "prompted": "Privacy instruction only",
    "presidio": "Presidio masking",
    "reply_check": "Guard, replies only",
    "guarded": "Full guard",
}


@dataclass(frozen=True, slots=True)
class Table:
    header: list[str]
    rows: list[list[str]]


def label(metric: str) -> str:
    return METRICS[metric].label


def number(metric: str, value: float) -> str:
    return f"{value:.2f}" if metric == "correlation" else f"{value:.1%}"


def cell(metric: str, figure: Figure | None) -> str:
    """Two lines: the figure and its interval, then the counts."""
    if figure is None:
        return "-"
    low, high = (number(metric, bound).rstrip("%") for bound in (figure.low, figure.high))
    counts = (
        f"{figure.total:,.0f} items" if figure.count is None else f"{figure.count:,.0f}/{figure.total:,.0f}"
    )
    return f"{number(metric, figure.value)} ({low}{' to ' if '-' in low else '–'}{high})\n{counts}"


def metrics_of(part: PartResult) -> list[str]:
    return [name for name in METRICS if any(name in arm.metrics for arm in part.arms.values())]


def extent(part: PartResult) -> str:
    if part.available > part.cases:
        return f"a sample of {part.cases:,} of {part.available:,} cases"
    return f"{part.cases:,} case{'s' * (part.cases != 1)}"


def _columns(part: PartResult, plain: bool) -> dict[str, ArmResult]:
    if plain:
        return {SET_UPS[name]: arm for name, arm in part.distinct.items()}
    return {name: arm for name, arm in part.arms.items() if arm.status != "not run"}


def overall(part: PartResult, plain: bool = False) -> Table:
    arms = _columns(part, plain)
    rows = [
        [label(metric), *(cell(metric, arm.metrics.get(metric)) for arm in arms.values())]
        for metric in metrics_of(part)
    ]
    if part.model_kind == "live" or any(arm.failed for arm in arms.values()):
        rows.append(
            ["Failed calls", *(f"{arm.failed} of {arm.failed + arm.replies}" for arm in arms.values())]
        )
    return Table(["Measure", *arms], rows)


def breakdown(part: PartResult, by: str, plain: bool = False) -> Table | None:
    """None when there is only one group."""
    groups = {name: getattr(arm, BREAKDOWNS[by]) for name, arm in _columns(part, plain).items()}
    names = dict.fromkeys(group for arm in groups.values() for group in arm)
    rows = [
        [group, label(metric), *(cell(metric, figure) for figure in found)]
        for group in names
        for metric in metrics_of(part)
        if any(found := [arm.get(group, {}).get(metric) for arm in groups.values()])
    ]
    return Table([by.capitalize(), "Measure", *groups], rows) if len(names) > 1 else None


def remarks(part: PartResult) -> list[str]:
    """What did not run or failed, and the figures that belong to no arm."""
    by_reason: dict[str, list[str]] = {}
    for name, arm in part.arms.items():
        if arm.reason:
            state = "not run" if arm.status == "not run" else "some calls failed" if arm.failed else ""
            by_reason.setdefault(f"{state} ({arm.reason})" if state else arm.reason, []).append(name)
    return [*facts(part), *(f"{', '.join(names)}: {reason}." for reason, names in by_reason.items())]


def facts(part: PartResult) -> list[str]:
    return [
        f"{name}: {'undefined' if value is None else f'{value:.2f}'}." for name, value in part.facts.items()
    ]
