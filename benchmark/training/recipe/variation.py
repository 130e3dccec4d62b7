"""Varies lines between epochs, so that the tagger learns from words and not from a line's shape."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from benchmark.training.recipe.corpus import Line, Span, sentences
from guard.reader.labels import NEUTRAL, OK

_JOINTS = (", and ", " and ", ", ", ". ", ", but ", ", so ", "; ", " ")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})?(?= (?:has|will|can|said) )")
_LONG_WORD = re.compile(r"\b[a-z]{5,}\b")


class Variation:
    def __init__(self, lines: Sequence[Line], chance: random.Random) -> None:
        self._chance = chance
        spans = [span for line in lines for span in line.spans if span.tag in (NEUTRAL, OK)]
        self._harmless = [span for span in spans if 3 <= len(span.text.split()) <= 10]
        # For the speakers' labels that transcripts carry.
        self._names = sorted({name for span in spans for name in _NAME.findall(span.text)})
        self._words = sorted({word for span in spans for word in _LONG_WORD.findall(span.text)})

    def of(self, line: Line) -> list[Line]:
        chance = self._chance
        line = replace(line, spans=tuple(map(self._reworded, line.spans)))
        if chance.random() < (0.3 if any(span.is_personal for span in line.spans) else 0.08):
            line = self._spliced(line)
        if chance.random() < 0.05:
            label = f"{chance.choice(('', '- '))}{chance.choice(self._names)}: "
            line = replace(line, spans=(Span(label, NEUTRAL), *line.spans))
        if chance.random() < 0.12:
            bare = (replace(span, text=re.sub(r"[,;'’]|\.(?!\w)", "", span.text)) for span in line.spans)
            return [replace(line, spans=tuple(bare))]
        # Replies are read a sentence at a time.
        return sentences(line) if chance.random() < (0.6 if line.letter in tuple("RHCN") else 0.3) else [line]

    def _reworded(self, span: Span) -> Span:
        """An odd word does not make a clause personal."""
        found = list(_LONG_WORD.finditer(span.text))
        if span.tag not in (NEUTRAL, OK) or not found or self._chance.random() > 0.2:
            return span
        start, end = self._chance.choice(found).span()
        return replace(span, text=span.text[:start] + self._chance.choice(self._words) + span.text[end:])

    def _spliced(self, line: Line) -> Line:
        """Nor does standing next to a personal one."""
        extra = self._chance.choice(self._harmless)
        extra, joint = replace(extra, text=extra.text.strip(" ,.")), self._chance.choice(_JOINTS)
        if self._chance.random() < 0.3:
            return replace(line, spans=(extra, Span(joint, line.spans[0].tag), *line.spans))
        *rest, last = line.spans
        return replace(
            line, spans=(*rest, replace(last, text=last.text.rstrip(".")), Span(joint, extra.tag), extra)
        )
