"""The report in a terminal."""

import difflib
import re
from collections.abc import Collection, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from guard.bench.comparison import Changes
from guard.bench.results import Failure, Report
from guard.bench.tables import Table, breakdown, extent, overall, remarks

# A scenario must not be able to send escape sequences to the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def console() -> Console:
    plain = Console(markup=False, highlight=False, emoji=False)
    if not plain.is_terminal:
        plain.width = 140
    return plain


def show(report: Report, by: Sequence[str] = ()) -> None:
    out = console()
    out.print(
        f"{report.suite}: policy revision {report.policy_revision}, reader {report.reader}", style="bold"
    )
    out.print("; ".join(f"{name}: {value}" for name, value in report.settings.items()), style="dim")
    for part in report.parts.values():
        out.print(f"\n{part.title} [{part.name}]", style="bold")
        if part.status == "not run":
            out.print(f"not run: {part.reason}")
            continue
        out.print(f"Model: {part.model}; {extent(part)}; 95% intervals in brackets. {part.note}")
        for table in (overall(part), *(breakdown(part, one) for one in by)):
            if table:
                out.print(_rich(table))
        for remark in remarks(part):
            out.print(remark, style="dim")


def show_changes(changes: Changes) -> None:
    out = console()
    out.print(_safe(f"\n{changes.summary}"), style="bold")
    for table in (changes.circumstances, changes.figures):
        if table.rows:
            out.print(_rich(table))


def show_failures(report: Report, metrics: Collection[str]) -> None:
    """Those that fall short on any of `metrics`, or on anything if none is named."""
    out = console()
    for part in report.parts.values():
        for failure in part.failures:
            if not metrics or set(metrics) & set(failure.metrics):
                kind = ", ".join(filter(None, [failure.family, failure.source]))
                heading = f"{part.name} {failure.case} ({kind})"
                out.print(_safe(f"\n{heading}: {', '.join(failure.metrics)}"), style="bold")
                out.print(
                    _safe(_described(failure, part.model_kind in ("worst-case", "none"))), soft_wrap=True
                )


def _described(failure: Failure, repeats: bool) -> str:
    lines = difflib.ndiff(failure.prompt.split("\n"), failure.given.split("\n"))
    changes = "\n".join(line for line in lines if line[2:].strip() and not line.startswith("?"))
    if repeats and any(name.startswith("prompt") for name in failure.metrics):
        return changes
    return f"{changes}\n  unguarded> {failure.unguarded}\n  {failure.arm}> {failure.guarded}"


def _rich(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD)
    for title in table.header:
        drawn.add_column(title, overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(_safe(text.replace("\n", " "))) for text in row))
    return drawn


def _safe(text: str) -> str:
    return _CONTROL.sub(" ", text)
