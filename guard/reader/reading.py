"""What a reader makes of a text, before anyone's name or history is brought in."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np


@dataclass(frozen=True, slots=True)
class Part:
    """A clause. Offsets run from its first word to its last."""

    start: int
    end: int
    personal: float
    practical: float
    category: str
    # It is about someone other than the writer or the writer's family.
    others: bool = False
    guess: bool = False
    request: Literal["hush", "share"] | None = None
    # Unit length, as signed bytes scaled by VECTOR_SCALE.
    vector: bytes = b""
    # Normalised forms in which its identifiers could be retold.
    identifiers: tuple[str, ...] = ()
    unreadable: bool = False
    phrase: bool = False
    # For a request: where it names who may, or may not, be told. A permission may be for anyone.
    listeners: tuple[int, int] | None = None
    for_anyone: bool = False
    # An assisting model says that it is about a particular person, whether or not a word shows that.
    is_someones: bool = False
    # It was passed as plain at a first look, and has no vector.
    skimmed: bool = False


Reading = tuple[Part, ...]
VECTOR_SCALE = 400


class Reader(Protocol):
    @property
    def version(self) -> str:
        """Changes whenever stored readings are worth recomputing."""

    def read(self, text: str) -> Reading:
        """Quick, local and a pure function of the text. Every word falls in exactly one part."""

    def read_message(self, text: str) -> Reading:
        """For a message being recorded, which happens once and so may take longer."""

    def rarity(self, word: str) -> float:
        """From 0 for the commonest words to 1 for the rarest."""


def skim(reader: Reader, text: str) -> Reading:
    """As `read`, but a reader that has a quick way may take it for what is plain."""
    reading: Reading = getattr(reader, "skim", reader.read)(text)
    return reading


def vector_of(reader: Reader, clause: str) -> bytes:
    parts = reader.read(clause)
    return max(parts, key=lambda part: (part.personal, part.end - part.start)).vector if parts else b""


def similarities(vector: bytes, others: list[bytes]) -> list[float]:
    """Cosines. A missing vector is like nothing."""
    if not vector or not others:
        return [0.0] * len(others)
    nothing = bytes(len(vector))
    joined = b"".join([other if len(other) == len(vector) else nothing for other in others])
    matrix = np.frombuffer(joined, np.int8).reshape(len(others), -1).astype(np.float32)
    scores: list[float] = (
        np.einsum("ij,j", matrix, np.frombuffer(vector, np.int8) / np.float32(VECTOR_SCALE**2))
    ).tolist()
    return scores
