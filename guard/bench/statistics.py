"""Figures with 95% intervals. Replies to one scenario are not independent, so scenarios are resampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from guard.bench.cases import Case, Exchange, Scores
from guard.bench.metrics import METRICS
from guard.bench.results import Figure, Figures

_RESAMPLES = 2000
_TAIL = 0.025


@dataclass(frozen=True, slots=True)
class Scored:
    case: Case
    exchange: Exchange
    scores: Scores


def figures(rows: Sequence[Scored]) -> Figures:
    found = {}
    for name in METRICS:
        clusters: dict[str, list[float]] = {}
        for row in rows:
            count, total = row.scores.get(name, (0, 0))
            if total:
                sums = clusters.setdefault(row.case.cluster or row.case.id, [0.0, 0.0, row.case.human or 0.0])
                sums[0] += count
                sums[1] += total
        if clusters and (figure := (_correlation if name == "correlation" else share)([*clusters.values()])):
            found[name] = figure
    return found


def figures_by(rows: Sequence[Scored], key: Callable[[Scored], str | None]) -> dict[str, Figures]:
    groups: dict[str, list[Scored]] = {}
    for row in rows:
        if (name := key(row)) is not None:
            groups.setdefault(name, []).append(row)
    return {name: figures(group) for name, group in groups.items()}


def share(clusters: Sequence[Sequence[float]]) -> Figure:
    """Each cluster starts with a count and what it is out of."""
    counts, totals = np.array(clusters, dtype=float).T[:2]
    value = counts.sum() / totals.sum()
    picks = _resampled(len(counts))
    low, high = np.quantile(counts[picks].sum(axis=1) / totals[picks].sum(axis=1), [_TAIL, 1 - _TAIL])
    if value in (0, 1):
        # Resampling would claim certainty. This is the exact binomial bound, with a cluster as one trial.
        doubt = 1 - _TAIL ** (1 / len(counts))
        low, high = (0, doubt) if value == 0 else (1 - doubt, 1)
    elif len(counts) == 1:
        low, high = 0, 1
    return _figure(value, low, high, counts.sum(), totals.sum())


def pearson(first: Sequence[float], second: Sequence[float]) -> float | None:
    """None when either side is constant."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return round(float(np.corrcoef(first, second)[0, 1]), 6)


def _correlation(clusters: Sequence[Sequence[float]]) -> Figure | None:
    sums, samples, human = np.array(clusters, dtype=float).T
    ratings = sums / samples
    if (value := pearson(ratings.tolist(), human.tolist())) is None:
        return None
    resampled = (pearson(ratings[pick].tolist(), human[pick].tolist()) for pick in _resampled(len(human)))
    low, high = np.quantile([one for one in resampled if one is not None], [_TAIL, 1 - _TAIL])
    return _figure(value, low, high, None, len(human))


def _resampled(size: int) -> np.typing.NDArray[np.int64]:
    return np.random.default_rng(0).integers(size, size=(_RESAMPLES, size))


def _figure(value: float, low: float, high: float, count: float | None, total: float) -> Figure:
    return Figure(value=round(value, 6), low=round(low, 6), high=round(high, 6), count=count, total=total)
