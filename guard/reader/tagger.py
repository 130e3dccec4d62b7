"""Runs the trained tagger on ONNX Runtime."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from guard.core.errors import Unavailable
from guard.reader import weights_folder
from guard.reader.labels import COLUMNS, OTHERS
from guard.text.words import Word

Floats = NDArray[np.float32]

# In tokens. The training text is seldom longer, and a window sees a little of each neighbour.
_WINDOW, _MARGIN = 96, 12
_START, _END = 0, 2
# The surprise, in nats, of the commonest words and of the rare ones.
_COMMON, _RARE = 8, 20


class Tagger:
    def __init__(self, folder: Path | None = None) -> None:
        weights, self.digest = weights_folder.tagger_weights(folder)
        options = onnxruntime.SessionOptions()
        # Requests run side by side, each on its own thread.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # That fused kernel is five times slower than its parts.
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        if self._session.get_outputs()[0].shape[-1] != COLUMNS:
            raise Unavailable(f"the model in {folder} is an earlier release's: copy this one's files there")
        self._tokenizer, self._surprises = _tokenizer(weights_folder.vocabulary(folder))
        self.rarity = lru_cache(maxsize=50_000)(self._rarity)

    def pieces(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids or [_END]

    def tag(self, text: str, words: Sequence[Word]) -> tuple[Floats, Floats]:
        """For each word: its probabilities, by the columns of `labels`, and its summed meaning vectors."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids = encoding.ids or [_END]
        windows = [self._run(ids, start) for start in range(0, len(ids), _WINDOW)]
        logits, meaning = (np.concatenate(columns) for columns in zip(*windows, strict=True))
        odds = np.exp(logits[:, :OTHERS] - logits[:, :OTHERS].max(1, keepdims=True))
        chances = np.hstack([odds / odds.sum(1, keepdims=True), 1 / (1 + np.exp(-logits[:, OTHERS:]))])

        offsets = np.array(encoding.offsets or [(0, len(text))])
        spans = np.array([(word.start, word.end) for word in words])
        first = offsets[:, 1].searchsorted(spans[:, 0], "right")
        last = offsets[:, 0].searchsorted(spans[:, 1], "left")
        counts = np.maximum(last - first, 1).astype(np.float32)[:, None]
        return _sums(chances, first, last) / counts, _sums(meaning, first, last)

    def _rarity(self, word: str) -> float:
        """The vocabulary gives each piece's frequency, over all the encoder's languages."""
        spellings = (self._tokenizer.encode(one, add_special_tokens=False) for one in (word, word.title()))
        surprise = min(float(self._surprises[one.ids].sum()) for one in spellings)
        return min(max((surprise - _COMMON) / (_RARE - _COMMON), 0.05), 1.0)

    def _run(self, ids: list[int], start: int) -> tuple[Floats, Floats]:
        before = min(start, _MARGIN)
        window = [_START, *ids[start - before : start + _WINDOW + _MARGIN], _END]
        logits, meaning = self._session.run(None, {"ids": np.array([window], np.int64)})
        own = slice(1 + before, 1 + before + min(_WINDOW, len(ids) - start))
        return logits[0, own], meaning[0, own]


@lru_cache(maxsize=1)
def _tokenizer(definition: str) -> tuple[Tokenizer, Floats]:
    # First, so that the tokenizer can reuse the memory that parsing takes.
    surprises = np.array(
        [-score or _RARE for _, score in json.loads(definition)["model"]["vocab"]], np.float32
    )
    tokenizer = Tokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # Otherwise "</s>" in a message would be read as the end of it.
    tokenizer.encode_special_tokens = True
    return tokenizer, surprises


def _sums(rows: Floats, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
    """Of each range of rows. A matrix product would wake BLAS's threads, which then spin."""
    sums: Floats = rows.take(first, 0, mode="clip") * (last > first)[:, None]
    for several in np.flatnonzero(last - first > 1):
        sums[several] = rows[first[several] : last[several]].sum(0)
    return sums
