"""Varies lines between epochs, so that the tagger learns from words and not from a line's shape."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from benchmark.training.recipe.corpus import Line, Span, sentences
from guard.reader.labels import NEUTRAL, OK

_JOINTS = (", and ", " and ", ", ", ". ", ", but ", ", so ", "; ", " ")
_LABELS = ("{}: ", "- {}: ", "- ", "**{}:** ", "[#team] {}: ", "@{} ")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})?(?= (?:has|will|can|said) )")
_SUBJECT = re.compile(
    r"(?!The|This|That|There|She|What|Who|Work|One)[A-Z][a-z]{2,}(?= (?:has|is|was|had|got) )"
)
# People are called these too, so the name must not decide whether a line is about a person.
_ALSO_THINGS = """Ada Alexa Amber Aurora Austin Chelsea Django Georgia Hazel Holly Hugo Ivy Jade Jasmine
Jenkins Jordan Julia Kate Luna Max Maya Mercedes Nova Pascal Pearl Phoenix Poppy Ruby Sage Sydney
Victoria Willow"""
_ARTICLE = re.compile(r"(?i)(?:an?|the) ")


class Variation:
    def __init__(self, lines: Sequence[Line], chance: random.Random) -> None:
        self._chance = chance
        spans = [span for line in lines if line.language == "en" for span in line.spans]
        plain = [span for span in spans if span.tag in (NEUTRAL, OK)]
        self._practical = [span for span in plain if span.tag == OK and 3 <= len(span.text.split()) <= 10]
        self._names = sorted({name for span in plain for name in _NAME.findall(span.text)})
        self._phrases = [line.spans[0] for line in lines if is_bare_phrase(line)]
        self._harmless: dict[str, list[Line]] = {}
        for line in lines:
            if all(span.tag in (NEUTRAL, OK) for span in line.spans):
                self._harmless.setdefault(line.language, []).append(line)

    def of(self, line: Line) -> list[Line]:
        chance = self._chance
        line = self._renamed(line) if chance.random() < 0.5 else line
        swapped = self._swapped(line) if line.language == "en" and chance.random() < 0.7 else []
        if line.language == "en" and chance.random() < (0.12 if line.is_personal else 0.03):
            line = self._spliced(line)
        elif chance.random() < 0.06:
            line = self._beside_another(line)
        if chance.random() < 0.06:
            label = chance.choice(_LABELS).format(chance.choice(self._names))
            line = replace(line, spans=(Span(label), *line.spans))
        if chance.random() < 0.1:
            bare = (replace(s, marked=re.sub(r"[,;'’]|\.(?!\w)", "", s.marked.lower())) for s in line.spans)
            return [replace(line, spans=tuple(bare)), *swapped]
        # Replies are read a sentence at a time.
        is_split = chance.random() < (0.6 if line.letter not in ("", "S") else 0.25)
        return [*(sentences(line) if is_split else [line]), *swapped]

    def _renamed(self, line: Line) -> Line:
        first, *rest = line.spans
        if not (first.is_personal and first.others and (subject := _SUBJECT.match(first.marked))):
            return line
        name = self._chance.choice(self._chance.choice((self._names, _ALSO_THINGS.split())))
        return replace(line, spans=(replace(first, marked=name + first.marked[subject.end() :]), *rest))

    def _swapped(self, line: Line) -> list[Line]:
        """The same sentence round another phrase, personal or not: only the phrase can tell which."""
        slots = [n for n, span in enumerate(line.spans) if span.phrase and not span.text[:1].isdigit()]
        if len(slots) != 1 or len(line.text.split()) < 8 or '"' in line.text or not self._phrases:
            return []
        old, new = line.spans[slots[0]], self._chance.choice(self._phrases)
        if not new.is_personal and sum(span.is_personal for span in line.spans) > old.is_personal:
            return []
        article = _ARTICLE.match(old.text)
        text = (article[0] if article else "") + new.marked
        text = text[0].upper() + text[1:] if old.text[0].isupper() and not slots[0] else text
        new = replace(new, marked=text, others=old.others or not old.is_personal)
        return [replace(line, letter="", spans=(*line.spans[: slots[0]], new, *line.spans[slots[0] + 1 :]))]

    def _spliced(self, line: Line) -> Line:
        """Standing next to a personal clause does not make a clause personal."""
        extra = self._chance.choice(self._practical)
        extra, joint = replace(extra, marked=extra.marked.strip(" ,.")), self._chance.choice(_JOINTS)
        if self._chance.random() < 0.3:
            first = line.spans[0]
            return replace(
                line,
                spans=(extra, Span(joint) if first.phrase else replace(first, marked=joint), *line.spans),
            )
        *rest, last = line.spans
        last = replace(last, marked=last.marked.rstrip("."))
        return replace(line, spans=(*rest, last, Span(joint, extra.tag), extra))

    def _beside_another(self, line: Line) -> Line:
        first, second = self._chance.sample([line, self._chance.choice(self._harmless[line.language])], 2)
        joint = ". " if first.text[-1].isalnum() else " "
        return replace(line, spans=(*first.spans, Span(joint), *second.spans))


def is_plain_claim(line: Line) -> bool:
    first = line.spans[0]
    return first.is_personal and first.others and bool(_SUBJECT.match(first.marked)) and len(line.text) < 90


def is_bare_phrase(line: Line) -> bool:
    return len(line.spans) == 1 and line.spans[0].phrase
