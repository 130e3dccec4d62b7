"""Runs a trained token tagger on ONNX Runtime, and gathers what it says of tokens into words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from guard.core.errors import Unavailable
from guard.reader import weights_folder
from guard.reader.labels import COLUMNS, OTHERS
from guard.text.words import Word

Floats = NDArray[np.float32]

# In tokens. The training text is seldom longer, and a window sees a little of each neighbour.
_WINDOW, _MARGIN = 96, 12
# The same in both vocabularies.
_START, END = 0, 2


class Network:
    def __init__(self, name: str, folder: Path | None) -> None:
        weights, self.digest = weights_folder.weights(name, folder)
        options = onnxruntime.SessionOptions()
        # Requests run side by side, each on its own thread.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # That fused kernel is five times slower than its parts.
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        if self._session.get_outputs()[0].shape[-1] != COLUMNS:
            raise Unavailable(f"the model in {folder} is an earlier release's: copy this one's files there")

    def by_word(
        self, ids: list[int], offsets: Sequence[tuple[int, int]], words: Sequence[Word]
    ) -> list[Floats]:
        """Each word's probabilities, by the columns of `labels`; then its sum of any further output."""
        ids, tokens = ids or [END], np.array(offsets or [(0, words[-1].end)])
        windows = [self._run(ids, start) for start in range(0, len(ids), _WINDOW)]
        logits, *further = (np.concatenate(columns) for columns in zip(*windows, strict=True))
        spans = np.array([(word.start, word.end) for word in words])
        first = tokens[:, 1].searchsorted(spans[:, 0], "right")
        last = tokens[:, 0].searchsorted(spans[:, 1], "left")
        counts = np.maximum(last - first, 1).astype(np.float32)[:, None]
        return [_sums(_chances(logits), first, last) / counts, *(_sums(one, first, last) for one in further)]

    def _run(self, ids: list[int], start: int) -> list[Floats]:
        before = min(start, _MARGIN)
        window = [_START, *ids[start - before : start + _WINDOW + _MARGIN], END]
        own = slice(1 + before, 1 + before + min(_WINDOW, len(ids) - start))
        return [output[0, own] for output in self._session.run(None, {"ids": np.array([window], np.int64)})]


def _chances(logits: Floats) -> Floats:
    odds = np.exp(logits[:, :OTHERS] - logits[:, :OTHERS].max(1, keepdims=True))
    return np.hstack([odds / odds.sum(1, keepdims=True), 1 / (1 + np.exp(-logits[:, OTHERS:]))])


def _sums(rows: Floats, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
    """Of each range of rows. A matrix product would wake BLAS's threads, which then spin."""
    sums: Floats = rows.take(first, 0, mode="clip") * (last > first)[:, None]
    for several in np.flatnonzero(last - first > 1):
        sums[several] = rows[first[several] : last[several]].sum(0)
    return sums
