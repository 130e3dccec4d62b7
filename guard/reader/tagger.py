"""Runs the trained tagger on ONNX Runtime."""

import hashlib
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from guard.core.errors import Unavailable
from guard.reader.labels import OTHERS
from guard.text.words import Word

Floats = NDArray[np.float32]

_WEIGHTS = Path(__file__).parent / "weights"
_VOCABULARY = ("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
_VOCABULARY_SHA256 = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
_WINDOW = 254
_START, _END = 101, 102
# The vocabulary lists whole words by falling frequency from about here.
_FIRST_WORD_ID = 1995


class Tagger:
    def __init__(self, folder: Path | None = None) -> None:
        path = (folder or _WEIGHTS) / "tagger.onnx"
        try:
            weights = path.read_bytes()
            expected = path.with_suffix(".sha256").read_text().strip()
        except OSError as error:
            raise Unavailable(f"the reader's model is missing: cannot read {error.filename}") from None
        self.digest = hashlib.sha256(weights).hexdigest()
        # A damaged model usually still loads, and would then miss things in silence.
        if self.digest != expected:
            raise Unavailable(f"the reader's model {path} is corrupt: its checksum differs. Reinstall it")
        options = onnxruntime.SessionOptions()
        # Requests run side by side, each on its own thread.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        # That fused kernel is five times slower than its parts.
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._tokenizer = Tokenizer.from_str(_vocabulary(folder))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def tag(self, text: str, words: Sequence[Word]) -> tuple[Floats, Floats]:
        """For each word: its probabilities, by the columns of `labels`, and its summed meaning vectors."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids = encoding.ids or [_END]
        windows = [self._run(ids[start : start + _WINDOW]) for start in range(0, len(ids), _WINDOW)]
        logits, meaning = (np.concatenate(columns) for columns in zip(*windows, strict=True))
        odds = np.exp(logits[:, :OTHERS] - logits[:, :OTHERS].max(1, keepdims=True))
        chances = np.hstack([odds / odds.sum(1, keepdims=True), 1 / (1 + np.exp(-logits[:, OTHERS:]))])

        offsets = np.array(encoding.offsets or [(0, len(text))])
        spans = np.array([(word.start, word.end) for word in words])
        first = offsets[:, 1].searchsorted(spans[:, 0], "right")
        last = offsets[:, 0].searchsorted(spans[:, 1], "left")
        counts = np.maximum(last - first, 1).astype(np.float32)[:, None]
        return _sums(chances, first, last) / counts, _sums(meaning, first, last)

    def rarity(self, word: str) -> float:
        known = self._tokenizer.token_to_id(word)
        if known is None:
            return 1.0
        return min(max(math.log(max(known - _FIRST_WORD_ID, 1) / 100) / math.log(100), 0.1), 1.0)

    def _run(self, ids: list[int]) -> tuple[Floats, Floats]:
        logits, meaning = self._session.run(None, {"ids": np.array([[_START, *ids, _END]], np.int64)})
        return logits[0, 1:-1], meaning[0, 1:-1]


def _sums(rows: Floats, first: NDArray[np.intp], last: NDArray[np.intp]) -> Floats:
    """Of each range of rows. A matrix product would wake BLAS's threads, which then spin."""
    sums: Floats = rows.take(first, 0, mode="clip") * (last > first)[:, None]
    for several in np.flatnonzero(last - first > 1):
        sums[several] = rows[first[several] : last[several]].sum(0)
    return sums


def _vocabulary(folder: Path | None) -> str:
    repository, name = _VOCABULARY
    path = folder / name if folder and (folder / name).exists() else try_to_load_from_cache(repository, name)
    if not isinstance(path, str | os.PathLike):
        print(f"Downloading the encoder's {name} from {repository} (0.7 MB, once)", file=sys.stderr)
        try:
            path = hf_hub_download(repository, name)
        except Exception as error:
            raise Unavailable(
                f"the encoder model's {name} is missing, and downloading it from {repository} on "
                f"huggingface.co failed ({type(error).__name__}). Connect once, or put it in GUARD_MODEL_DIR"
            ) from None
    content = Path(path).read_bytes()
    if hashlib.sha256(content).hexdigest() != _VOCABULARY_SHA256:
        raise Unavailable(f"the encoder model's file {path} is corrupt: delete it and start again")
    return content.decode()
