"""A larger model of English, which gives a second reading where the tagger sees anything personal."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from guard.core.beliefs import FAINT
from guard.reader import weights_folder
from guard.reader.labels import OTHERS, PERSONAL
from guard.reader.network import Floats, Network
from guard.text.languages import is_english
from guard.text.words import Word

# Its say, against the tagger's. They were pretrained apart, so they seldom err on the same text.
_SHARE = 0.65
_LEAST = 1e-6
# Its strength is context. With none it guesses, and takes a bare name for a secret.
_FEWEST_WORDS = 3


class Reviewer:
    def __init__(self, folder: Path | None = None) -> None:
        self.network = Network("reviewer", folder)
        self._tokenizer = Tokenizer.from_buffer(weights_folder.vocabulary(weights_folder.ENGLISH, folder))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def reviewed(self, text: str, words: Sequence[Word], chances: Floats) -> Floats:
        """The tagger's probabilities for each word, pooled with its own."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return _pooled(chances, self.network.by_word(encoding.ids, encoding.offsets, words)[0])


def is_worth_reviewing(text: str, chances: Floats) -> bool:
    has_a_sign = bool(chances[:, PERSONAL].sum(1).max() >= FAINT)
    return has_a_sign and len(chances) >= _FEWEST_WORDS and is_english(text)


def _pooled(first: Floats, second: Floats) -> Floats:
    """A mean of log-odds, in which the surer reading counts for more."""

    def mean(one: Floats, other: Floats) -> Floats:
        product: Floats = np.power(one + _LEAST, 1 - _SHARE) * np.power(other + _LEAST, _SHARE)
        return product

    pooled = mean(first, second)
    pooled[:, :OTHERS] /= pooled[:, :OTHERS].sum(1, keepdims=True)
    pooled[:, OTHERS:] /= pooled[:, OTHERS:] + mean(1 - first[:, OTHERS:], 1 - second[:, OTHERS:])
    return pooled
