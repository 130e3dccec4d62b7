"""Minimises a passage of a prompt: recorded wording by its origin, the rest by what it resembles."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.reader.reading import Reading
from guard.text.redaction import cut
from guard.text.sentences import sentences
from guard.text.vocabulary import FUNCTION_WORDS
from guard.text.words import Word, words
from guard.tracing.origins import by_origin
from guard.tracing.screen import Screen, Voice
from guard.tracing.verbatim import Quote, quotes

_LINE = re.compile(r"(?:(?!\\n)[^\n])+")
# What bots put around a quoted message.
_FRAMING = FUNCTION_WORDS | frozenset(
    """dm user assistant said says wrote channel speaker text message role content id type private public
    external time ts thread direct memory""".split()  # noqa: SIM905
)
_STAMP = re.compile(r"[a-z]?\d{1,4}(?:t\d\d|z|am|pm)?")
_LABEL_WORDS = 8
# A history comes back with every call.
_history_words, _LONGEST_CACHED = lru_cache(maxsize=4096)(words), 1000
_BARE_LABEL = re.compile(r'^[^\n"{}]{1,100}: *(?:\n|\Z)', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Stretch:
    """Text with no recorded origin, and whoever a label such as "Ana:" says wrote it."""

    start: int
    end: int
    writer: str | None


@dataclass(frozen=True, slots=True)
class Traced:
    text: str
    words: Sequence[Word]
    # Each with the people named just before it, who may be its speaker.
    quotes: Sequence[tuple[Quote, frozenset[str]]]
    rest: Sequence[Stretch]

    @property
    def unread(self) -> list[str]:
        return [self.text[stretch.start : stretch.end] for stretch in self.rest]


def trace(text: str, workspace: Workspace) -> Traced:
    said = _history_words(text) if len(text) <= _LONGEST_CACHED else words(text)
    found, rest, position, offset = [], list[Stretch](), 0, 0
    for quote in (*quotes(text, said, workspace), None):
        first = quote.first if quote else len(said)
        end = said[first].start if quote else len(text)
        if position < first:
            rest += _stretches(text, offset, end, workspace)
        if quote:
            label = said[max(position, first - _LABEL_WORDS) : first] if len(quote.origins) > 1 else []
            names = workspace.names.find(text, label)
            found.append((quote, names[-1].people if names else frozenset()))
            position, offset = quote.last, said[quote.last - 1].end
    return Traced(text, said, found, rest)


def withheld(traced: Traced, readings: Mapping[str, Reading], screen: Screen, voice: Voice) -> list[Finding]:
    # A message that is one quotation and nothing else is most likely its writer's own.
    writer = frozenset([voice.writer] if voice.writer and not traced.rest and len(traced.quotes) == 1 else ())
    findings = [
        one
        for quote, named in traced.quotes
        for one in by_origin(
            traced.text, traced.words[quote.first : quote.last], quote.origins, named or writer, screen
        )
    ]
    for stretch, text in zip(traced.rest, traced.unread, strict=True):
        own_voice = replace(voice, writer=stretch.writer) if stretch.writer else voice
        findings += [
            replace(one, start=one.start + stretch.start, end=one.end + stretch.start)
            for one in screen.screen(text, readings[text], own_voice).findings
        ]
    return findings


def without(text: str, findings: Sequence[Finding]) -> str:
    spans = sentences(text)
    starts = [start for start, _ in spans]
    cuts: dict[int, list[tuple[int, int]]] = {}
    for one in findings:
        for number in range(bisect_right(starts, one.start) - 1, bisect_right(starts, one.end - 1)):
            start, end = spans[number]
            cuts.setdefault(number, []).append((max(one.start, start) - start, min(one.end, end) - start))
    pieces = [text[start:end] for start, end in spans]
    for number, inside in cuts.items():
        left = cut(pieces[number], inside)
        # Quotes and braces may belong to a structure around the sentence.
        keeps = words(left) or re.search(r'["{}\[\]<>]', left)
        mid_line = number > 0 and text[starts[number] - 1] != "\n"
        pieces[number] = left if keeps else "\n" * (mid_line and left.endswith("\n"))
    shortened = "".join(pieces)
    # A speaker's name with nothing left after it would show that they said something.
    headings = set(_BARE_LABEL.findall(text))
    return _BARE_LABEL.sub(lambda label: label[0] if label[0] in headings else "", shortened)


def _stretches(text: str, start: int, end: int, workspace: Workspace) -> Iterator[Stretch]:
    for line in _LINE.finditer(text, start, end):
        said = words(text, line.start() - (text[line.start() - 1 : line.start()] == "\\"), line.end())
        if not said:
            continue
        names = workspace.names.find(text, said)
        unnamed = (w.plain for w in said if not any(name.start <= w.start < name.end for name in names))
        if len(said) <= 3 * _LABEL_WORDS and _is_framing(
            list(unnamed), text[line.start() : line.end()], workspace
        ):
            continue
        labels = (
            name for name in names[:3] if text[name.end : name.end + 1] == ":" and len(name.people) == 1
        )
        label = next(labels, None)
        first = said[0].start - 2 * text.endswith(("<@", "<#"), 0, said[0].start)
        yield Stretch(first, line.end(), min(label.people) if label else None)


def _is_framing(plain: list[str], line: str, workspace: Workspace) -> bool:
    """Only names, channels and times, set off as a label is."""
    if not re.search(r"[:\]\"'>)]\W*$|^\W*$", line[-8:]):
        return False
    if sum(word.isdigit() and len(word) > 2 for word in plain) > 1:
        return False
    return all(
        word in _FRAMING or word in workspace.channel_words or _STAMP.fullmatch(word) for word in plain
    )
