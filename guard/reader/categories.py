"""An organisation's own categories, by pattern, word list or example."""

import re
from collections.abc import Mapping

from guard.policy.schema import Category
from guard.reader.reading import Reader, similarities
from guard.reader.vocabulary import stem
from guard.words import plain_words

_LIKE_AN_EXAMPLE = 0.62


class OwnCategories:
    def __init__(self, categories: Mapping[str, Category], reader: Reader) -> None:
        self._categories = [
            (
                name,
                [re.compile(pattern, re.IGNORECASE) for pattern in category.patterns],
                [_stemmed(phrase) for phrase in category.words if plain_words(phrase)],
                [part.vector for example in category.examples for part in reader.read(example)],
            )
            for name, category in sorted(categories.items())
        ]

    def of(self, text: str, start: int, end: int, vector: bytes) -> tuple[str, ...]:
        """The categories of the clause at those offsets. A match may begin or end outside it."""
        if not self._categories:
            return ()
        left, right = max(start - 100, 0), end + 100
        stemmed = _stemmed(text[start:end])
        return tuple(
            name
            for name, patterns, phrases, examples in self._categories
            if any(phrase in stemmed for phrase in phrases)
            or any(
                m.start() < end and m.end() > start
                for one in patterns
                for m in one.finditer(text, left, right)
            )
            or (bool(examples) and max(similarities(vector, examples)) >= _LIKE_AN_EXAMPLE)
        )


def _stemmed(text: str) -> str:
    return f" {' '.join(map(stem, plain_words(text)))} "
