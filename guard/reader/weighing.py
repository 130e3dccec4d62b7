"""How likely a clause is to be personal, from its words' tags. `make reader` fits the weights."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from guard.core.logistic import chance, fitted, log_odds
from guard.reader.clauses import Tagged
from guard.reader.labels import PERSONAL, TELLING

WEIGHTS_FILE = Path(__file__).parent / "weights" / "weighing.json"


class Evidence(NamedTuple):
    prior: float
    # Log-odds of the more personal half of its words: one word can give a secret away.
    half: float
    # Log-odds that some word does. Belief spills over from a neighbouring clause, but this does not.
    telling: float


def belief(clause: Tagged) -> float:
    return round(chance(evidence(clause), fitted(WEIGHTS_FILE, model_for(clause), Evidence._fields)), 3)


def model_for(clause: Tagged) -> str:
    """Two readings deserve more trust than one."""
    return "reviewed" if clause.is_reviewed else "tagged"


def evidence(clause: Tagged) -> Evidence:
    by_word = clause.chances[:, PERSONAL].sum(1).clip(0, 1)
    return Evidence(
        prior=1,
        half=log_odds(float(np.sort(by_word)[len(by_word) // 2 :].mean())),
        telling=log_odds(1 - float(np.prod(1 - by_word * clause.chances[:, TELLING]))),
    )
