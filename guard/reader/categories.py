"""An organisation's own categories, by pattern, word list or example."""

from collections.abc import Iterator, Mapping, Sequence

from guard.policy.patterns import Pattern
from guard.policy.schema import Category
from guard.reader.reading import Reader, similarities, vector_of
from guard.text.vocabulary import content, stem
from guard.text.words import Word, plain_words, undisguised, words

_LIKE_AN_EXAMPLE = 0.62
# How far outside a clause a match may begin or end.
_MARGIN = 100


class OwnCategories:
    def __init__(self, categories: Mapping[str, Category], reader: Reader) -> None:
        self._matchers = {name: _Matcher(category, reader) for name, category in sorted(categories.items())}
        self._reader, self._has_examples = reader, any(one.examples for one in categories.values())

    def of(self, text: str, start: int, end: int, vector: bytes) -> tuple[str, ...]:
        """The categories of the clause at those offsets. A match may begin or end outside it."""
        if not self._matchers:
            return ()
        if self._has_examples and not vector:
            vector = vector_of(self._reader, text[start:end])
        offset = max(start - _MARGIN, 0)
        around = undisguised(text[offset : end + _MARGIN])
        said = [word._replace(plain=stem(word.plain)) for word in words(around)]
        return tuple(
            name
            for name, matcher in self._matchers.items()
            if any(
                first < end - offset and last > start - offset for first, last in matcher.spans(around, said)
            )
            or matcher.resembles(vector)
        )


class _Matcher:
    def __init__(self, category: Category, reader: Reader) -> None:
        self._patterns = [Pattern(source) for source in category.patterns]
        # By their first stem, so that a long list costs no more than a short one.
        self._phrases: dict[str, list[list[str]]] = {}
        for phrase in category.words:
            if stems := [stem(word) for word in plain_words(phrase)]:
                self._phrases.setdefault(stems[0], []).append(stems)
        self._examples = [vector for example in category.examples for vector in _vectors(example, reader)]

    def spans(self, text: str, stemmed: Sequence[Word]) -> Iterator[tuple[int, int]]:
        for index, word in enumerate(stemmed):
            for phrase in self._phrases.get(word.plain, ()):
                run = stemmed[index : index + len(phrase)]
                if [one.plain for one in run] == phrase:
                    yield word.start, run[-1].end
        for pattern in self._patterns:
            yield from pattern.spans(text)

    def resembles(self, vector: bytes) -> bool:
        return max(similarities(vector, self._examples), default=0) >= _LIKE_AN_EXAMPLE


def _vectors(example: str, reader: Reader) -> list[bytes]:
    """An example's "Hi all" must not make every greeting part of the category."""
    parts = reader.read(example)
    telling = [part for part in parts if len(content(words(example, part.start, part.end))) >= 2]
    return [part.vector for part in telling or parts]
