"""A first look at a passage, at a small fraction of the tagger's cost."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WEIGHTS = Path(__file__).parent / "weights" / "skimmer.npz"
# How many tokens it sees on each side of one, and what its table's numbers are multiplied by.
REACH, SCALE = 2, 127


class Skimmer:
    def __init__(self) -> None:
        with np.load(WEIGHTS) as stored:
            self._weights = dict(stored)

    def alarm(self, ids: Sequence[int]) -> float:
        """Below zero, these tokens plainly hold nothing personal, and no request."""
        weights = self._weights
        features = np.zeros((len(ids) + 2 * REACH, weights["table"].shape[1]), np.float32)
        features[REACH:-REACH] = weights["table"][ids] / np.float32(SCALE)
        windows = sliding_window_view(features, 2 * REACH + 1, axis=0).reshape(len(ids), -1)
        # A matrix product would wake BLAS's threads, which then spin.
        near = np.maximum(np.einsum("ti,hi->th", windows, weights["near"]) + weights["near_bias"], 0)
        passage = np.einsum("i,hi->h", near.max(0), weights["passage"]) + weights["own_bias"]
        mixed = np.maximum(np.einsum("ti,hi->th", near, weights["own"]) + passage, 0)
        return float(np.einsum("th,h->t", mixed, weights["alarm"]).max() - weights["bar"][0])
