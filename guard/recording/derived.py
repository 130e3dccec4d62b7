"""What a model makes of people's messages when nobody asked: a digest, a title, a memory."""

from collections.abc import Iterable
from dataclasses import replace

from guard.core.messages import Clause, Message
from guard.ledger.workspace import Workspace
from guard.text.words import words
from guard.tracing.verbatim import quotes

# The share of a clause's telling words that it must have from another to count as its rewording.
_REWORDED = 0.5


def with_origins(made: Message, prompt: Iterable[str], workspace: Workspace) -> Message:
    """Each clause takes on the subject and terms of the clause in the prompt that it rewords."""
    by_stem: dict[int, list[Clause]] = {}
    for text in prompt:
        for quote in quotes(text, words(text), workspace):
            for clause in (one for _, clauses in quote.origins for one in clauses):
                for stem in clause.stems:
                    by_stem.setdefault(stem, []).append(clause)

    def inherited(clause: Clause) -> Clause:
        stems = set(clause.stems)
        sources = (one for stem in stems for one in by_stem.get(stem, ()))
        source = max(sources, key=lambda one: (len(stems.intersection(one.stems)), one.risk), default=None)
        if source is None or len(stems.intersection(source.stems)) < _REWORDED * len(stems):
            return clause
        riskier = source if source.risk > clause.risk else clause
        return replace(
            clause,
            risk=riskier.risk,
            category=riskier.category,
            subjects=clause.subjects or source.subjects,
            # Leave to pass on the original says nothing of what a model added to it.
            terms=source.terms and replace(source.terms, permission=None),
        )

    return replace(made, clauses=tuple(map(inherited, made.clauses)))
