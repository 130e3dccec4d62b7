"""Minimises a passage of a prompt: recorded wording by its origin, the rest by what it resembles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.reader.reading import Reading
from guard.text.markdown import Blocks, View
from guard.text.vocabulary import FUNCTION_WORDS
from guard.text.words import Word, words
from guard.tracing.origins import by_origin
from guard.tracing.screen import Screen, Screened, Voice, placed
from guard.tracing.verbatim import Quote, quotes

_LINE = re.compile(r"(?:(?!\\n)[^\n])+")
# What bots put around a quoted message.
_FRAMING = FUNCTION_WORDS | frozenset(
    """dm user assistant said says wrote channel speaker text message role content id type private public
    external time ts thread direct memory""".split()  # noqa: SIM905
)
# A mention's or a tag's.
_OPENS_A_WORD = re.compile(r"<(?:[@#/]|at>)?$")
_STAMP = re.compile(r"[a-z]?\d{1,4}(?:t\d\d|z|am|pm)?")
_LABEL_WORDS, _LABEL_LENGTH = 8, 60
_LINES = re.compile(r"[^\n]*\n|[^\n]+")
# Of memory, for a text's words and their offsets.
_BYTES_A_CHARACTER = 80

# A stretch without its view.
_Line = tuple[int, int, str | None, frozenset[str]]


@dataclass(frozen=True, slots=True)
class Stretch:
    """Text with no recorded origin, and whoever a label such as "Ana:" says wrote it."""

    start: int
    end: int
    writer: str | None
    # Whoever the line before names and does no more, as `"name": "Ana",` does.
    about: frozenset[str]
    view: View


@dataclass(frozen=True, slots=True)
class Traced:
    text: str
    words: Sequence[Word]
    # Each with the people named just before it, who may be its speaker.
    quotes: Sequence[tuple[Quote, frozenset[str]]]
    rest: Sequence[Stretch]

    @property
    def unread(self) -> list[str]:
        return [stretch.view.text for stretch in self.rest]


def trace(text: str, workspace: Workspace) -> Traced:
    """A history and a system prompt come back with every call, so the result is remembered."""
    # Each step is remembered apart, since a new message or a join undoes only some of them.
    remembered, size = partial(workspace.remembered, by_roster=False), _BYTES_A_CHARACTER * len(text)

    def quoted() -> tuple[Traced, bool]:
        said = remembered(("words", text), size, lambda: (words(text), True))
        return Traced(text, said, [(one, frozenset()) for one in quotes(text, said, workspace)], ()), True

    traced = remembered(("quotes", text), size, quoted)
    is_one_quote = len(traced.quotes) == 1 and len(traced.quotes[0][0].words) == len(traced.words)
    return traced if is_one_quote else _with_the_rest(traced, workspace)


def _with_the_rest(traced: Traced, workspace: Workspace) -> Traced:
    text = traced.text
    found, gaps, offset = [], [], 0
    for quote, _ in traced.quotes:
        start = quote.words[0].start
        label = words(text, max(offset, start - _LABEL_LENGTH), start) if len(quote.origins) > 1 else []
        names = workspace.names.find(text, label)
        found.append((quote, names[-1].people if names else frozenset()))
        gaps.append((offset, start))
        offset = quote.words[-1].end
    gaps.append((offset, len(text)))

    def between() -> tuple[list[Stretch], bool]:
        return list(_as_read(text, (one for gap in gaps for one in _stretches(text, *gap, workspace)))), True

    return Traced(
        text, traced.words, found, workspace.remembered(("rest", text, *gaps), 4 * len(text), between)
    )


def withheld(traced: Traced, readings: Mapping[str, Reading], screen: Screen, voice: Voice) -> list[Finding]:
    # A message that is one quotation and nothing else is most likely its writer's own.
    writer = frozenset([voice.writer] if voice.writer and not traced.rest and len(traced.quotes) == 1 else ())
    findings = [
        one
        for quote, named in traced.quotes
        for one in by_origin(traced.text, quote, named or writer, screen)
    ]
    for stretch in traced.rest:
        voice.topic = stretch.about or voice.topic
        own_voice = replace(voice, writer=stretch.writer) if stretch.writer else voice
        screened = _screened(stretch.view, readings[stretch.view.text], screen, own_voice)
        screen.shown.unsourced += screened.doubtful
        findings += [
            replace(one, start=one.start + stretch.start, end=one.end + stretch.start)
            for one in screened.findings
        ]
    return findings


def _screened(view: View, reading: Reading, screen: Screen, voice: Voice) -> Screened:
    """The result is remembered, unless it can expire, or may rest on this call's passages."""
    verdicts, text = screen.verdicts, view.text
    if screen.shown.labelled:
        return screen.screen_as_read(view, reading, voice)

    def work() -> tuple[tuple[Screened, frozenset[str]], bool]:
        voice.in_code = view.is_fenced
        screened = replace(screen.screen(text, reading, voice), located=())
        return (screened, voice.topic), not verdicts.may_expire

    context = (verdicts.revision, verdicts.coverage.key, verdicts.asker.id, voice.writer, voice.addressee)
    key = (text, view.is_fenced, hash(reading), voice.topic, context)
    screened, voice.topic = verdicts.workspace.remembered(key, _BYTES_A_CHARACTER * len(text), work)
    return replace(screened, findings=placed(screened.findings, view))


def _as_read(text: str, stretches: Iterable[_Line]) -> Iterator[Stretch]:
    blocks, position, has_blocks = Blocks(), 0, any(mark in text for mark in ("|", "```", "~~~"))
    for start, end, writer, about in stretches:
        for line in _LINES.findall(text, position, start) if has_blocks else ():
            blocks.advance(line)
        position = start
        yield Stretch(start, end, writer, about, blocks.as_read(text[start:end]))


def _stretches(text: str, start: int, end: int, workspace: Workspace) -> Iterator[_Line]:
    about = frozenset[str]()
    for line in _LINE.finditer(text, start, end):
        said = words(text, line.start() - (text[line.start() - 1 : line.start()] == "\\"), line.end())
        if not said:
            continue
        names = workspace.names.find(text, said)
        unnamed = (w.plain for w in said if not any(name.start <= w.start < name.end for name in names))
        if len(said) <= 3 * _LABEL_WORDS and _is_framing(
            list(unnamed), text[line.start() : line.end()], workspace
        ):
            about = names[0].people if names else about
            continue
        labels = (
            name for name in names[:3] if text[name.end : name.end + 1] == ":" and len(name.people) == 1
        )
        label = next(labels, None)
        opening = _OPENS_A_WORD.search(text, max(said[0].start - 4, line.start()), said[0].start)
        first = opening.start() if opening else said[0].start
        # A row is read from its first bar, so that its cells line up with their headers.
        first = line.start() if line[0].lstrip().startswith("|") else first
        yield first, line.end(), min(label.people) if label else None, about
        about = frozenset()


def _is_framing(plain: list[str], line: str, workspace: Workspace) -> bool:
    """Only names, channels and times, set off as a label is."""
    if not re.search(r"[:\]\"'>)]\W*$|^\W*$", line[-8:]):
        return False
    if sum(word.isdigit() and len(word) > 2 for word in plain) > 1:
        return False
    return all(
        word in _FRAMING or word in workspace.channel_words or _STAMP.fullmatch(word) for word in plain
    )
