"""Minimises a passage of a prompt: recorded wording by its origin, the rest by what it resembles."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from guard.disclosures import SLIGHT_RISK, Clause, Message
from guard.ledger.workspace import Workspace
from guard.reader.reading import Reading
from guard.reader.vocabulary import FUNCTION_WORDS
from guard.results import Finding
from guard.sentences import sentences
from guard.tracing.assessor import finding
from guard.tracing.redaction import cut
from guard.tracing.screen import Screen, Voice
from guard.tracing.verbatim import Quote, quotes
from guard.words import Word, words

_LINE = re.compile(r"(?:(?!\\n)[^\n])+")
# What bots put around a quoted message.
_FRAMING = FUNCTION_WORDS | frozenset(
    """dm user assistant said says wrote channel speaker text message role content id type private public
    external time ts thread direct memory""".split()  # noqa: SIM905
)
_STAMP = re.compile(r"[a-z]?\d{1,4}(?:t\d\d|z|am|pm)?")
_LABEL_WORDS = 8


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
    said = words(text)
    found, rest, position, offset = [], [], 0, 0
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
    findings = [one for quote, named in traced.quotes for one in _by_origin(traced, quote, named, screen)]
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
    return "".join(pieces)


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
        yield Stretch(said[0].start, line.end(), min(label.people) if label else None)


def _is_framing(plain: list[str], line: str, workspace: Workspace) -> bool:
    """Only names, channels and times, set off as a label is."""
    if not re.search(r"[:\]\"'>)]\W*$|^\W*$", line[-8:]):
        return False
    if sum(word.isdigit() and len(word) > 2 for word in plain) > 1:
        return False
    return all(
        word in _FRAMING or word in workspace.channel_words or _STAMP.fullmatch(word) for word in plain
    )


def _by_origin(traced: Traced, quote: Quote, named: frozenset[str], screen: Screen) -> list[Finding]:
    """The same words may have been said by several people, and by each in several places.

    One open telling frees a speaker's own words, but not the same words from someone else.
    """
    origins = [one for one in quote.origins if not any(clause.copied for clause in one[1])] or quote.origins
    origins = [one for one in origins if one[0].origin.speaker in named] or origins
    origins = [one for one in origins if one[0].source == "told"] or _earliest_first(origins)
    by_speaker: dict[str, list[Finding]] = {}
    for message, clauses in origins:
        speaker = message.origin.speaker
        if by_speaker.get(speaker) != []:
            found = list(_by_message(traced, quote, message, clauses, screen))
            if speaker not in by_speaker or len(found) < len(by_speaker[speaker]):
                by_speaker[speaker] = found
    # Stock phrases that someone here has said too are nobody's secret.
    is_stock = all(
        clause.personal < SLIGHT_RISK and not clause.terms for _, said in origins for clause in said
    )
    if is_stock and [] in by_speaker.values():
        return []
    return [one for found in by_speaker.values() for one in found]


def _earliest_first(
    origins: Sequence[tuple[Message, Sequence[Clause]]],
) -> list[tuple[Message, Sequence[Clause]]]:
    return sorted(origins, key=lambda origin: origin[0].serial)


def _by_message(
    traced: Traced, quote: Quote, message: Message, clauses: Sequence[Clause], screen: Screen
) -> Iterator[Finding]:
    assessor, position = screen.assessor, quote.first
    for clause in clauses:
        run = traced.words[position : position + clause.length]
        position += clause.length
        if not run:
            continue
        start, end = run[0].start, run[-1].end
        verdict = assessor.verdict(message, clause)
        if not verdict.allows:
            liftable = verdict.rule.endswith(f"/{clause.category}") and clause.personal >= 0.5
            if not (liftable and screen.judge.is_lifted(screen.claim(clause, traced.text[start:end], True))):
                yield finding(start, end, verdict, clause, message)
        elif _is_second_hand(message, clause):
            plain = replace(clause, start=start, end=end, risk=max(clause.personal, clause.unreadable))
            claim = screen.claim(plain, traced.text[start:end], bool(clause.subjects))
            found = screen.judge.identifiers(run, frozenset(clause.subjects), clause.personal >= 0.2)
            if again := (found[0] if found else screen.judge.judge(claim)):
                yield replace(again, start=start, end=end)


def _is_second_hand(message: Message, clause: Clause) -> bool:
    """Words that may restate something else, and so are only as open as that is now."""
    if clause.copied or message.source == "relayed":
        return True
    if message.source == "asked":
        return not clause.hearsay
    return message.source == "reply" and (clause.personal >= SLIGHT_RISK or bool(clause.identifiers))
