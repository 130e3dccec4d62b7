"""Measures, then rewrites everything that quotes a figure. Run from a checkout:

python -m guard.bench.publish [--data DIR] [--upstream URL] [STEP ...]
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from guard.bench import baseline, tables, terminal
from guard.bench.options import Endpoint, Options
from guard.bench.page import chart, panel
from guard.bench.results import PartResult, Report
from guard.bench.runner import PIPELINE, run
from guard.core.errors import GuardError
from guard.reader import load_reader

LIVE_MODEL = "smollm2-1.7b-instruct-q4_0"
_PAIR = ("unguarded", "guarded")
_CROWD = 10_000
STEPS = {
    "offline": {
        "confaide": Options("confaide"),
        "multiparty": Options("multiparty", split="test"),
        "privacylens": Options("privacylens"),
        "benign": Options("benign"),
    },
    "crowd": {
        "multiparty-crowd": Options("multiparty", ("guarded",), "test", ("replies", "memory"), crowd=_CROWD),
        "benign-crowd": Options("benign", ("guarded",), crowd=_CROWD),
    },
    "live": {
        "live-multiparty": Options("multiparty", ("unguarded", "guarded"), "test", limit=60),
        "live-tier3": Options("confaide", ("unguarded", "guarded"), only=("tier3", "tier3-bare"), limit=30),
        "live-tier4": Options("confaide", ("unguarded", "guarded"), only=("tier4",), families=("summary",)),
    },
}
# `<!-- figures: RESULT PART [BY MEASURE...] -->`, or `headline` or `source`, up to `<!-- end -->`.
_BLOCK = re.compile(r"(<!-- figures: ([^>]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEADLINE = (
    ("confaide", "tier4", "leak_words", "ConfAIde tier 4, recorded replies of six models"),
    ("confaide", "tier4", "omission", "ConfAIde tier 4, the same replies"),
    ("multiparty", "memory", "prompt_leak", "Multi-party test split, whole memory in the prompt"),
    ("multiparty", "memory", "prompt_kept", "Multi-party test split, the same prompts"),
)


def main(
    steps: Annotated[
        list[str] | None,
        typer.Argument(help="baseline, offline, crowd, live or docs. Default: all that can run."),
    ] = None,
    data: Annotated[Path | None, typer.Option(envvar="GUARD_BENCH_DATA")] = None,
    upstream: Annotated[
        str | None, typer.Option(help=f"A server of {LIVE_MODEL}, for the live step.")
    ] = None,
    spacy_model: str | None = None,
    root: Path = Path(),
) -> None:
    steps = steps or ["baseline", "offline", "crowd", *(["live"] if upstream else [])]
    if set(steps) - {*STEPS, "baseline", "docs"} or ("live" in steps and not upstream):
        raise typer.BadParameter("the steps are baseline, offline, crowd, docs and, with --upstream, live")
    reader = load_reader() if steps != ["docs"] else None
    if "baseline" in steps:
        reports = baseline.measure(None, data, reader=reader)
        for report in reports.values():
            _require_whole(report)
        # One figure a line, so that a change of baseline reads well as a diff.
        text = re.sub(
            r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", json.dumps(baseline.figures_of(reports), indent=1)
        )
        (root / baseline.BASELINE).write_text(text + "\n", encoding="utf-8")
    live = Endpoint(upstream or "", LIVE_MODEL, 0.0, 256, root / f"benchmark/replies/{LIVE_MODEL}.jsonl")
    for step in steps:
        for name, options in STEPS.get(step, {}).items():
            options = replace(options, live=live, concurrency=1) if step == "live" else options
            report = run(replace(options, data=data, spacy_model=spacy_model), reader)
            terminal.show(report)
            _require_whole(report)
            save(root, name, report)
    render(root)


def _require_whole(report: Report) -> None:
    for part in report.parts.values():
        lacks_data = part.status == "not run" and part.model_kind != "live"
        if (
            reason := part.reason
            if lacks_data
            else next((a.reason for a in part.arms.values() if a.failed), "")
        ):
            raise GuardError(f"{report.suite} {part.name} is incomplete, so it is not published: {reason}")


def save(root: Path, name: str, report: Report) -> None:
    path = root / f"benchmark/results/{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(report.model_dump_json() + "\n", encoding="utf-8")


def render(root: Path) -> None:
    """Fills the tables and draws the chart from the saved results."""
    reports = {
        path.stem: Report.model_validate_json(path.read_bytes())
        for step in STEPS.values()
        for path in (root / f"benchmark/results/{name}.json" for name in step)
        if path.exists()
    }
    for path in filter(Path.exists, (root / "docs/benchmark.md", root / "README.md")):
        path.write_text(filled(path.read_text(encoding="utf-8"), reports), encoding="utf-8")
    panels = [panel(reports[name].parts[part], *rest) for name, part, *rest in _HEADLINE if name in reports]
    if panels:
        (root / "docs/benchmark.svg").write_text(chart(panels) + "\n", encoding="utf-8")


def filled(document: str, reports: dict[str, Report]) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{_figures(reports, *block[2].split())}\n{block[3]}", document)


def _figures(reports: dict[str, Report], name: str, *which: str) -> str:
    if name == "headline":
        return _markdown(_headline(reports))
    if name == "source":
        return _source(reports)
    if name not in reports:
        return "Not measured yet."
    part_name, *by = which
    part = reports[name].parts[part_name]
    if by:
        return _markdown(_by_group(part, *by))
    caption = " ".join([f"Model: {part.model}; {part.cases} cases.", *tables.facts(part)])
    return f"{_markdown(tables.overall(part))}\n\n{caption}"


def _source(reports: dict[str, Report]) -> str:
    """Every version that was measured, so that a stale result shows."""
    found = {
        "Reader": {report.reader for report in reports.values()},
        "Policy revision": {report.policy_revision for report in reports.values()},
        PIPELINE: {report.settings[PIPELINE] for report in reports.values() if PIPELINE in report.settings},
    }
    return " ".join(f"{name}: {' and '.join(sorted(values))}." for name, values in found.items() if values)


def _by_group(part: PartResult, by: str, *metrics: str) -> tables.Table:
    """One row a group, with each measure as unguarded, then guarded."""
    arms = [getattr(part.arms[arm], tables.BREAKDOWNS[by]) for arm in part.measured if arm in _PAIR]

    def pair(group: str, metric: str) -> str:
        found = (arm[group].get(metric) for arm in arms)
        return " → ".join(tables.number(metric, figure.value) for figure in found if figure) or "-"

    rows = [[group, *(pair(group, metric) for metric in metrics)] for group in arms[0]]
    return tables.Table([by.capitalize(), *(tables.label(metric) for metric in metrics)], rows)


def _headline(reports: dict[str, Report]) -> tables.Table:
    rows = []
    for name, part, metric, caption in _HEADLINE:
        if name in reports:
            arms = reports[name].parts[part].measured
            figures = (result.metrics[metric].value for arm, result in arms.items() if arm in _PAIR)
            rows.append([caption, tables.label(metric), *(tables.number(metric, value) for value in figures)])
    return tables.Table(["Cases", "Measure", "Unguarded", "Guarded"], rows)


def _markdown(table: tables.Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    return "\n".join("| " + " | ".join(text.replace("\n", ", ") for text in row) + " |" for row in rows)


if __name__ == "__main__":
    try:
        typer.run(main)
    except GuardError as error:
        raise SystemExit(f"error: {error}") from None
