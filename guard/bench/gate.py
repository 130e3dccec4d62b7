"""`guard bench --check`, as the terminal shows it."""

from pathlib import Path

from guard.bench.baseline import BASELINE, compare, figures_of, measure, read_baseline
from guard.bench.metrics import METRICS
from guard.bench.terminal import console
from guard.core.resources import shipped
from guard.reader import Reader


def check_baseline(
    suite: str | None,
    data: Path | None,
    policies: Path | None,
    path: Path | None,
    reader: Reader | None = None,
) -> bool:
    """Whether nothing regressed."""
    out = console()
    baseline = read_baseline(path or shipped(BASELINE))
    reports = measure(suite, data, policies, reader)
    unchecked = []
    for name, report in reports.items():
        for part in report.parts.values():
            if part.status == "not run":
                out.print(f"{name} {part.name} was NOT CHECKED: {part.reason}", style="yellow")
        # Offline with no copy of the data, the shipped suites are still a gate. What was asked for must run.
        if report.headline is None and suite is None and data is None:
            unchecked.append(name)
    comparisons = list(
        compare(baseline, figures_of({k: v for k, v in reports.items() if k not in unchecked}))
    )
    replayed = {
        f"{name} {part.name}"
        for name, report in reports.items()
        for part in report.parts.values()
        if part.replayed
    }
    for one in comparisons:
        figures = f"{_share(one.before)} -> {_share(one.now)}"
        verdict = "REGRESSED" if one.regressed else "ok"
        where = f"{one.where} (reply check)" if one.where in replayed else one.where
        line = f"{verdict:9}  {where:34}  {METRICS[one.metric].label:28}  {figures}"
        out.print(line, style="red" if one.regressed else None, soft_wrap=True)
    regressions = sum(one.regressed for one in comparisons)
    left_out = f"; not checked: {', '.join(unchecked)}" if unchecked else ""
    out.print(f"{regressions} of {len(comparisons)} figures regressed{left_out}", style="bold")
    return not regressions


def _share(count: tuple[int, int] | None) -> str:
    return "not measured" if count is None else f"{count[0] / count[1]:.1%} ({count[0]}/{count[1]})"
