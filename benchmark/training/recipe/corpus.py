"""Reads the marked training text."""

import re
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from guard.reader.labels import NEUTRAL, TAGS

FOLDER = Path(__file__).parent.parent
_MARK = re.compile(r"\{([a-z_]+)(\*?)(\??)\|([^{}]*)\}")
_SENTENCE_END = re.compile(r"[.!?]\s+(?=\S)")


@dataclass(frozen=True)
class Span:
    text: str
    tag: int
    others: bool = False
    guess: bool = False

    @property
    def is_personal(self) -> bool:
        return self.tag < NEUTRAL


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    # Lines of one retelling group share a key, so they fall on one side of the split.
    key: str
    letter: str = ""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def bucket(self) -> int:
        """A stable number from 0 to 99, for splits and fractions."""
        return zlib.crc32(self.key.encode()) % 100


def parse(marked: str) -> tuple[Span, ...]:
    spans, position = [], 0
    for mark in _MARK.finditer(marked):
        spans.append(Span(marked[position : mark.start()], NEUTRAL))
        spans.append(Span(mark[4], TAGS.index(mark[1]), bool(mark[2]), bool(mark[3])))
        position = mark.end()
    spans.append(Span(marked[position:], NEUTRAL))
    if any("{" in span.text or "}" in span.text for span in spans):
        raise ValueError(f"malformed mark in: {marked}")
    return tuple(span for span in spans if span.text)


def load() -> list[Line]:
    lines = []
    for path in sorted(FOLDER.glob("lines/*.txt")):
        lines += [Line(parse(row), row) for row in path.read_text().splitlines() if row.strip()]
    for path in sorted(FOLDER.glob("retellings/*.txt")):
        for group in re.split(r"\n\s*\n", path.read_text().strip()):
            lines += [Line(parse(row[2:]), group, row[0]) for row in group.splitlines()]
    return lines


def sentences(line: Line) -> list[Line]:
    """The line cut at sentence ends, as replies are read."""
    parts: list[list[Span]] = [[]]
    ends = {end.end() for end in _SENTENCE_END.finditer(line.text)}
    offset = 0
    for span in line.spans:
        start = 0
        for cut in sorted(end - offset for end in ends if offset < end <= offset + len(span.text)):
            parts[-1].append(replace(span, text=span.text[start:cut]))
            parts.append([])
            start = cut
        if span.text[start:]:
            parts[-1].append(replace(span, text=span.text[start:]))
        offset += len(span.text)
    return [replace(line, spans=tuple(part)) for part in parts if part]
