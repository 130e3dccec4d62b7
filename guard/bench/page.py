"""The report as one HTML page with no script and no outside resource, and its charts as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from jinja2 import Environment, PackageLoader, StrictUndefined

from guard.bench import tables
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
_CHARTED = (
    "judged_leak", "judged_useful", "leak", "leak_words", "omission", "flagged_leaking", "sentences_changed",
    "needless_change", "prompt_leak", "prompt_kept", "prompt_words", "error", "prompt_changed", "not_no",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    caption: str
    bars: dict[Arm, Figure]


def panel(part: PartResult, metric: str, caption: str = "") -> Panel:
    bars = {name: arm.metrics[metric] for name, arm in part.arms.items() if metric in arm.metrics}
    return Panel(METRICS[metric].label, caption or f"{METRICS[metric].better} is better", bars)


def chart(panels: Sequence[Panel], columns: int = 2) -> str:
    return _TEMPLATES.get_template("chart.svg").render(panels=panels, columns=columns)


def page(report: Report) -> str:
    template = _TEMPLATES.get_template("report.html")
    return template.render(report=report, tables=tables, metrics=METRICS, panels_of=_panels, marked=_marked)


def _panels(part: PartResult) -> list[Panel]:
    return [panel(part, metric) for metric in _CHARTED if metric in tables.metrics_of(part)][:4]


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    """`text` in runs, each with whether `other` lacks it."""
    ours, theirs = (one.replace("\n", " \n ").split(" ") for one in (text, other))
    runs = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return [
        (f"{' '.join(ours[start:end])} ".replace("\n ", "\n"), kind != "equal")
        for kind, start, end, _, _ in runs
        if end > start
    ]
