"""Runs the trained tagger on ONNX Runtime."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from guard.core.errors import Unavailable
from guard.reader import weights_folder
from guard.reader.labels import COLUMNS, OTHERS
from guard.text.words import Word

Floats = NDArray[np.float32]

# In tokens. The training text is seldom longer, and a window sees a little of each neighbour.
_WINDOW, _MARGIN = 96, 12
_START, _END, _UNKNOWN = 0, 2, 3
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
        self._tokenizer = _tokenizer(weights_folder.vocabulary(folder))
        self.rarity = lru_cache(maxsize=50_000)(self._rarity)

    def pieces(self, text: str) -> list[int]:
        return _renumbered(self._tokenizer.encode(text))

    def tag(self, text: str, words: Sequence[Word]) -> tuple[Floats, Floats]:
        """For each word: its probabilities, by the columns of `labels`, and its summed meaning vectors."""
        encoding = self._tokenizer.encode_as_offset_mapping(text)
        ids = _renumbered(encoding["ids"])
        windows = [self._run(ids, start) for start in range(0, len(ids), _WINDOW)]
        logits, meaning = (np.concatenate(columns) for columns in zip(*windows, strict=True))
        odds = np.exp(logits[:, :OTHERS] - logits[:, :OTHERS].max(1, keepdims=True))
        chances = np.hstack([odds / odds.sum(1, keepdims=True), 1 / (1 + np.exp(-logits[:, OTHERS:]))])

        offsets = np.array(encoding["offsets"] or [(0, len(text))])
        spans = np.array([(word.start, word.end) for word in words])
        first = offsets[:, 1].searchsorted(spans[:, 0], "right")
        last = offsets[:, 0].searchsorted(spans[:, 1], "left")
        counts = np.maximum(last - first, 1).astype(np.float32)[:, None]
        return _sums(chances, first, last) / counts, _sums(meaning, first, last)

    def _rarity(self, word: str) -> float:
        """The vocabulary gives each piece's frequency, over all the encoder's languages."""
        spellings = map(self._tokenizer.encode, (word, word.title()))
        surprise = min(sum(-self._tokenizer.get_score(piece) or _RARE for piece in one) for one in spellings)
        return min(max((surprise - _COMMON) / (_RARE - _COMMON), 0.05), 1.0)

    def _run(self, ids: list[int], start: int) -> tuple[Floats, Floats]:
        before = min(start, _MARGIN)
        window = [_START, *ids[start - before : start + _WINDOW + _MARGIN], _END]
        logits, meaning = self._session.run(None, {"ids": np.array([window], np.int64)})
        own = slice(1 + before, 1 + before + min(_WINDOW, len(ids) - start))
        return logits[0, own], meaning[0, own]


@lru_cache(maxsize=1)
def _tokenizer(definition: bytes) -> SentencePieceProcessor:
    """It cuts text as the encoder's `tokenizer.json` does, in a fifth of the time and memory."""
    return SentencePieceProcessor(model_proto=definition)


def _renumbered(pieces: Sequence[int]) -> list[int]:
    """The encoder counts from one further on, and keeps its unknown piece elsewhere."""
    return [piece + 1 if piece else _UNKNOWN for piece in pieces] or [_END]


def _sums(rows: Floats, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
    """Of each range of rows. A matrix product would wake BLAS's threads, which then spin."""
    sums: Floats = rows.take(first, 0, mode="clip") * (last > first)[:, None]
    for several in np.flatnonzero(last - first > 1):
        sums[several] = rows[first[several] : last[several]].sum(0)
    return sums
