"""Logistic regression, for the small models that are fitted on the tagger's output."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

_RIDGE = 0.3


def signed_regression(
    examples: Sequence[tuple[NamedTuple, bool]], *, against: Collection[str], either: Collection[str] = ()
) -> dict[str, float]:
    """Each piece of evidence counts in favour, or `against`, or not at all, whatever the sample says."""
    fields = examples[0][0]._fields
    x, y = (np.array(column, float) for column in zip(*examples, strict=True))
    signs = np.array([0 if name in ("prior", *either) else -1 if name in against else 1 for name in fields])
    used = np.ones(len(signs), bool)
    while (wrong := (weights := _regression(x * used, y)) * signs).min() < 0:
        used[wrong.argmin()] = False
    return dict(zip(fields, weights.round(3).tolist(), strict=True))


def _regression(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By Newton's method."""
    weights = np.zeros(x.shape[1])
    for _ in range(20):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * p * (1 - p)) @ x + _RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, x.T @ (p - y) + _RIDGE * weights)
    return weights
