"""Keyed hashes of words, which let text be recognised without being kept."""

import hashlib
from collections.abc import Sequence

OPENING_WORDS, OPENING_CHARACTERS = 3, 4


class Fingerprints:
    def __init__(self, key: bytes) -> None:
        self._number = hashlib.blake2b(key=key, digest_size=7)
        self._name = hashlib.blake2b(key=key, digest_size=12)

    def of(self, text: str) -> int:
        state = self._number.copy()
        state.update(text.encode())
        return int.from_bytes(state.digest())

    def wording(self, words: Sequence[str]) -> int:
        return self.of(" ".join(words))

    def opening(self, words: Sequence[str]) -> int:
        return self.wording(words[:OPENING_WORDS])

    def name(self, *parts: str) -> str:
        """An opaque id that the same parts always give."""
        state = self._name.copy()
        for part in parts:
            state.update(f"{len(part)}:{part}".encode())
        return state.hexdigest()

    def wide(self, text: str) -> int:
        """A signed 64-bit number, for a database."""
        state = self._name.copy()
        state.update(text.encode())
        return int.from_bytes(state.digest()[:8], signed=True)
