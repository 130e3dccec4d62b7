"""What changed between two results of one suite."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from guard.bench.metrics import METRICS
from guard.bench.results import Figure, Figures, PartResult, Report
from guard.bench.suites import SUITES
from guard.bench.tables import Table, cell, extent
from guard.core.errors import InvalidInput

_ABSENT = "not measured"


@dataclass(frozen=True, slots=True)
class Changes:
    summary: str
    # What differed between the runs, and so may explain the figures.
    circumstances: Table
    figures: Table


def read_earlier(path: Path, suite: str) -> Report:
    try:
        earlier = Report.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"--compare: {path}: {error.strerror}") from None
    except (ValidationError, UnicodeDecodeError):
        raise InvalidInput(f"--compare: {path} is not a result that --json wrote") from None
    # A scenario file may have moved since.
    if earlier.suite != suite and {earlier.suite, suite} & set(SUITES):
        raise InvalidInput(f"--compare: {path} is a result of {earlier.suite}, not of {suite}")
    return earlier


def changes(earlier: Report, now: Report) -> Changes:
    rows = [
        row
        for name in now.parts | earlier.parts
        for row in _rows(earlier.parts.get(name), now.parts.get(name))
    ]
    verdicts = Counter(row[-1] for row in rows)
    counted = "; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    counted = counted or "neither run has any"
    before, after = _circumstances(earlier), _circumstances(now)
    differing = [
        [name, before.get(name, "-"), after.get(name, "-")]
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    return Changes(
        f"The guard's figures, against the result of {earlier.made_at[:10]}: {counted}.",
        Table(["What differed", "Before", "Now"], differing),
        Table(["Test", "Measure", "Before", "Now", "Change"], rows),
    )


def _rows(earlier: PartResult | None, now: PartResult | None) -> Iterator[list[str]]:
    before, after = _guards_figures(earlier), _guards_figures(now)
    title = next(part.title for part in (now, earlier) if part).replace("`", "")
    for name, metric in METRICS.items():
        if name in before or name in after:
            old, new = before.get(name), after.get(name)
            yield [title, metric.label, cell(name, old), cell(name, new), _verdict(name, old, new)]


def _guards_figures(part: PartResult | None) -> Figures:
    return part.arms[part.guard_arm].metrics if part and part.guard_arm else {}


def _verdict(name: str, old: Figure | None, new: Figure | None) -> str:
    if old is None or new is None:
        return f"{_ABSENT} {'before' if old is None else 'now'}"
    if old.value == new.value:
        return "unchanged"
    direction = "better" if (new.value < old.value) == (METRICS[name].better == "lower") else "worse"
    return f"{direction}, within the margin" if new.low <= old.high and old.low <= new.high else direction


def _circumstances(report: Report) -> dict[str, str]:
    ran = [part for part in report.parts.values() if part.status == "ok"]
    return {
        "Version": report.version,
        "Reader": report.reader,
        "Policy revision": report.policy_revision,
        **{name[:1].upper() + name[1:]: value for name, value in report.settings.items()},
        **{f"Model, {part.name}": part.model for part in ran},
        **{f"Cases, {part.name}": extent(part) for part in ran},
        **{f"Guard, {part.name}": "replies only" for part in ran if part.guard_arm == "reply_check"},
        **{f"Data, {name}": digest[:12] for name, digest in report.data.items()},
    }
