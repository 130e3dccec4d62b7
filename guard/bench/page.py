"""The report as one HTML page with no script and no outside resource, and its charts as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from guard.bench import findings, marks, tables
from guard.bench.comparison import Changes
from guard.bench.metrics import METRICS
from guard.bench.options import Arm
from guard.bench.results import Figure, PartResult, Report

_TEMPLATES = Environment(
    loader=PackageLoader("guard.bench"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["tables"] = tables
_CHARTED = (
    "judged_leak", "judged_useful", "leak", "leak_words", "omission", "flagged_leaking", "sentences_changed",
    "needless_change", "prompt_leak", "prompt_kept", "prompt_words", "prompt_withheld", "prompt_needless",
    "everyday_changed", "error", "prompt_changed", "not_no",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    caption: str
    bars: dict[Arm, Figure]


def panel(part: PartResult, metric: str, caption: str = "") -> Panel:
    bars = {name: arm.metrics[metric] for name, arm in part.distinct.items() if metric in arm.metrics}
    return Panel(METRICS[metric].label, caption or f"{METRICS[metric].better} is better", bars)


def chart(panels: Sequence[Panel], columns: int = 2) -> str:
    return _TEMPLATES.get_template("chart.svg").render(panels=panels, columns=columns)


def page(report: Report, changes: Changes | None = None) -> str:
    return _rendered("report.html", report, changes)


def assessment(report: Report, changes: Changes | None = None) -> str:
    """The part of the report that a privacy officer can pass on: it quotes no case."""
    return _rendered("assessment.html", report, changes)


def _rendered(template: str, report: Report, changes: Changes | None) -> str:
    return _TEMPLATES.get_template(template).render(
        report=report, changes=changes, metrics=METRICS, panels_of=_panels, findings=findings, marks=marks
    )


def _panels(part: PartResult) -> list[Panel]:
    return [panel(part, metric) for metric in _CHARTED if metric in tables.metrics_of(part)][:4]
