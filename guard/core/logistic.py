"""The arithmetic of the small fitted models, each of which is a weight for each piece of evidence."""

import json
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# Beliefs are stored to three places.
_LEAST = 1e-3


def chance(evidence: Iterable[float], weights: Iterable[float]) -> float:
    return 1 / (1 + math.exp(-sum(value * weight for value, weight in zip(evidence, weights, strict=True))))


def log_odds(belief: float) -> float:
    return math.log((belief + _LEAST) / (1 - belief + _LEAST))


@cache
def fitted(file: Path, model: str, fields: tuple[str, ...]) -> tuple[float, ...]:
    """That model's weights, in the order of `fields`."""
    stored = json.loads(file.read_text(encoding="utf-8"))[model]
    return tuple(stored[name] for name in fields)
