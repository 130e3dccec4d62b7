"""The multilingual model, which reads every passage that is not skimmed."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from guard.reader import weights_folder
from guard.reader.network import END, Floats, Network
from guard.text.words import Word

_UNKNOWN = 3
# The surprise, in nats, of the commonest words and of the rare ones.
_COMMON, _RARE = 8, 20


class Tagger:
    def __init__(self, folder: Path | None = None) -> None:
        self.network = Network("tagger", folder)
        self._tokenizer = _tokenizer(weights_folder.vocabulary(weights_folder.MULTILINGUAL, folder))
        self.rarity = lru_cache(maxsize=50_000)(self._rarity)

    def pieces(self, text: str) -> list[int]:
        return _renumbered(self._tokenizer.encode(text))

    def tag(self, text: str, words: Sequence[Word]) -> tuple[Floats, Floats]:
        """For each word: its probabilities, by the columns of `labels`, and its summed meaning vectors."""
        encoding = self._tokenizer.encode_as_offset_mapping(text)
        chances, meanings = self.network.by_word(_renumbered(encoding["ids"]), encoding["offsets"], words)
        return chances, meanings

    def _rarity(self, word: str) -> float:
        """The vocabulary gives each piece's frequency, over all the encoder's languages."""
        spellings = map(self._tokenizer.encode, (word, word.title()))
        surprise = min(sum(-self._tokenizer.get_score(piece) or _RARE for piece in one) for one in spellings)
        return min(max((surprise - _COMMON) / (_RARE - _COMMON), 0.05), 1.0)


@lru_cache(maxsize=1)
def _tokenizer(definition: bytes) -> SentencePieceProcessor:
    """It cuts text as the encoder's `tokenizer.json` does, in a fifth of the time and memory."""
    return SentencePieceProcessor(model_proto=definition)


def _renumbered(pieces: Sequence[int]) -> list[int]:
    """The encoder counts from one further on, and keeps its unknown piece elsewhere."""
    return [piece + 1 if piece else _UNKNOWN for piece in pieces] or [END]
