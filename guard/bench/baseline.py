"""The regression gate: a fixed sample of the offline suites, against the figures committed for it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from guard.bench.arms import Replays
from guard.bench.metrics import METRICS
from guard.bench.options import Options
from guard.bench.results import Report
from guard.bench.runner import run
from guard.core.errors import InvalidInput
from guard.reader import Reader, load_reader

BASELINE = "benchmark/baseline.json"
# Limits keep the whole gate to about four minutes of one core. Work is steered by the gate, so it leaves the
# test splits alone. MuPPET is absent because its data cannot be fetched.
GATE = (
    Options("multiparty", split="dev", only=("replies", "memory"), limit=45),
    Options("languages", split="dev", only=("replies", "memory"), limit=18),
    Options("notes", split="dev", limit=60),
    Options("people", limit=40),
    Options("everyday", only=("beside-50",), limit=40),
    Options("week", limit=5),
    Options("gatemem", only=("medical",), limit=4),
    Options("confaide", only=("tier4",), limit=10, replies=3),
    Options("privacylens", limit=12),
    Options("benign", limit=2),
)
# int8 inference differs a little between CPUs, so a reply near a threshold may go either way.
TOLERANCE = 0.01
_SLACK_REPLIES = 1

# By suite, then part, then metric: a count and what it is out of.
Baseline = dict[str, dict[str, dict[str, tuple[int, int]]]]
_BASELINE: TypeAdapter[Baseline] = TypeAdapter(Baseline)


@dataclass(frozen=True, slots=True)
class Comparison:
    where: str
    metric: str
    before: tuple[int, int]
    # None when it was not measured this time.
    now: tuple[int, int] | None

    @property
    def regressed(self) -> bool:
        if self.now is None:
            return True
        change = self.now[0] / self.now[1] - self.before[0] / self.before[1]
        worse = change if METRICS[self.metric].better == "lower" else -change
        return worse > max(TOLERANCE, _SLACK_REPLIES / self.now[1]) + 1e-9


def measure(
    suite: str | None,
    data: Path | None,
    policies: Path | None = None,
    reader: Reader | None = None,
    replays: Replays | None = None,
) -> dict[str, Report]:
    if not (chosen := [options for options in GATE if suite in (None, options.suite)]):
        raise InvalidInput(f"--check covers only {', '.join(options.suite for options in GATE)}")
    reader = reader or load_reader()
    return {
        options.suite: run(replace(options, arms=("guarded",), data=data, policies=policies), reader, replays)
        for options in chosen
    }


def figures_of(reports: Mapping[str, Report]) -> Baseline:
    """A part with a failed call has no figures: the replies that are missing could be the leaks."""
    return {
        suite: {
            part.name: {
                name: (round(one.count or 0), round(one.total))
                for name, one in part.arms["guarded"].metrics.items()
            }
            for part in report.parts.values()
            if part.status == "ok" and not part.arms["guarded"].failed
        }
        for suite, report in reports.items()
    }


def read_baseline(path: Path) -> Baseline:
    try:
        baseline = _BASELINE.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        raise InvalidInput(f"{path} is not a readable baseline") from None
    found = [item for parts in baseline.values() for part in parts.values() for item in part.items()]
    if not found or any(name not in METRICS or total <= 0 for name, (_, total) in found):
        raise InvalidInput(f"{path} holds no figures, or one that this version does not measure")
    return baseline


def compare(baseline: Baseline, now: Baseline) -> Iterator[Comparison]:
    for suite in now:
        if not baseline.get(suite):
            raise InvalidInput(f"the baseline has no figures for {suite}")
        for part, metrics in baseline[suite].items():
            for metric, before in metrics.items():
                yield Comparison(f"{suite} {part}", metric, before, now[suite].get(part, {}).get(metric))
