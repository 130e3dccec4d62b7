"""Fits the weighing of clauses, on lines that the tagger was not trained on."""

from collections.abc import Iterable, Iterator, Sequence

from benchmark.training.recipe.corpus import Line
from benchmark.training.recipe.regression import signed_regression
from guard.reader.clauses import Tagged
from guard.reader.local import LocalReader
from guard.reader.weighing import Evidence, evidence, model_for

_HARMLESS, _DETAIL, _TELLING = range(3)


def fit(lines: Iterable[Line], reader: LocalReader) -> dict[str, dict[str, float]]:
    examples: dict[str, list[tuple[Evidence, bool]]] = {}
    for line in (line for line in lines if line.is_detailed and not line.is_for_tagger):
        passage = reader.tagged(line.text)
        for clause, mark in zip(passage, _marks(line, passage), strict=True):
            # A detail that tells nothing by itself counts as half personal.
            examples.setdefault(model_for(clause), []).extend(
                (evidence(clause), mark >= least) for least in (_DETAIL, _TELLING)
            )
    # Secrets count twice, since the tagger is surer of these writers' than of real people's.
    return {
        name: signed_regression([*some, *(one for one in some if one[1])], against=())
        for name, some in sorted(examples.items())
    }


def _marks(line: Line, passage: Sequence[Tagged]) -> Iterator[int]:
    """For each clause. A personal span with no telling words marked is telling throughout."""
    by_character = [
        (_TELLING if is_telling or len(span.pieces) == 1 else _DETAIL) * span.is_personal
        for span in line.spans
        for text, is_telling in span.pieces
        for _ in text
    ]
    for clause in passage:
        marks = [by_character[word.start] for word in clause.words]
        is_detail = 2 * marks.count(_DETAIL) > len(marks)
        yield _TELLING if _TELLING in marks else _DETAIL if is_detail else _HARMLESS
