"""A clause that has no verbatim origin, and a stored clause that it is compared with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from guard.core.messages import Clause, Message
from guard.text.fingerprints import Fingerprints
from guard.text.vocabulary import content, stem
from guard.text.words import Word, words

# For a stem whose word is not at hand.
_MIDDLING_RARITY = 0.5


@dataclass(frozen=True, slots=True)
class Claim:
    clause: Clause
    # How rare each of its stems is.
    weights: Mapping[int, float]
    # Whether its subjects are named in its sentence, rather than supposed.
    named: bool = False
    # Its sentence points at a particular person: by name, by a pronoun, or as "someone on the team".
    about_someone: bool = True
    # It repeats what the asker said of someone, or is a short bare statement about them.
    like_a_guess: bool = False
    # A memory entry has no subject, and a name in another script is not on the roster.
    may_hide_its_subject: bool = False
    # The stems of its whole sentence.
    sentence: frozenset[int] = frozenset()


class Match(NamedTuple):
    message: Message
    clause: Clause
    # None when either has no vector, as with a tombstone or a sentence that was only skimmed.
    cosine: float | None
    # It is about whom the claim is about; or at least they said it, or are named in its message.
    same_subject: bool
    involves_subject: bool


def stem_weights(
    clause: Clause, text: str, prints: Fingerprints, rarity: Callable[[str], float]
) -> dict[int, float]:
    """`text` is the clause's wording."""
    said = {prints.of(stem(word.plain)): word for word in content(words(text))}

    def weight(word: Word) -> float:
        # Capitals make a name of a common word.
        is_name = word.end - word.start > 2 and text[word.start : word.end].isupper()
        return 1.0 if is_name else rarity(word.plain)

    return {one: weight(said[one]) if one in said else _MIDDLING_RARITY for one in clause.stems}
