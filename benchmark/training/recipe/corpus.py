"""Reads the marked training text."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from guard.bench.data import Data
from guard.bench.public_text import labelled
from guard.reader.labels import NEUTRAL, TAGS
from guard.text.sentences import sentences as sentence_spans
from guard.text.words import words

FOLDER = Path(__file__).parent.parent
_MARK = re.compile(r"\{([a-z_]+)(\*?)(\??)(~?)\|([^{}]*)\}")
_BROKEN_MARK = re.compile(r"\{[a-z_]+[*?~]*\|")
_LIBRARIES = ("alembic", "httpx", "jinja2", "pydantic", "rich", "starlette", "typer", "uvicorn")
# In percent.
_LINES_HELD_BACK, _CONTRASTS_HELD_BACK, _GROUPS_HELD_BACK = 3, 10, 35


@dataclass(frozen=True)
class Span:
    # With its telling words still between << and >>.
    marked: str
    tag: int = NEUTRAL
    others: bool = False
    guess: bool = False
    phrase: bool = False

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """Each stretch of its text, and whether that is telling."""
        if self.tag == NEUTRAL:
            return [(self.marked, False)]
        return [(text, n % 2 == 1) for n, text in enumerate(re.split("<<|>>", self.marked))]

    @property
    def is_personal(self) -> bool:
        return self.tag < NEUTRAL


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    # Lines of one retelling group share a key, so they fall on one side of the split.
    key: str
    letter: str = ""
    language: str = "en"
    file: str = ""
    # The groundwork marks neither phrases nor telling words.
    is_detailed: bool = True
    folder: str = ""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def is_personal(self) -> bool:
        return any(span.is_personal for span in self.spans)

    @property
    def is_for_tagger(self) -> bool:
        """The rest is for what is fitted on the tagger's output, which must be as unsure as on new text."""
        of_lines = _CONTRASTS_HELD_BACK if self.folder == "contrasts" else _LINES_HELD_BACK
        held_back = _GROUPS_HELD_BACK if self.letter else of_lines
        return zlib.crc32(self.key.encode()) % 100 >= held_back


def parse(marked: str) -> tuple[Span, ...]:
    if _BROKEN_MARK.search(_MARK.sub("", marked)):
        raise ValueError(f"malformed mark in: {marked}")
    spans, position = [], 0
    for mark in _MARK.finditer(marked):
        tag = NEUTRAL if mark[1] == "why" else TAGS.index(mark[1])
        spans += Span(marked[position : mark.start()]), Span(mark[5], tag, *map(bool, mark.group(2, 3, 4)))
        position = mark.end()
    return tuple(span for span in (*spans, Span(marked[position:])) if span.marked)


def groundwork() -> list[Line]:
    paths = sorted(FOLDER.glob("groundwork/*.txt"))
    return [replace(line, is_detailed=False) for path in paths for line in _lines(path)]


def written(folder: str) -> list[Line]:
    paths = sorted(FOLDER.glob(f"{folder}/*/*.txt"))
    return [
        replace(line, language=path.parent.name, file=path.stem, folder=path.parts[-3])
        for path in paths
        for line in _lines(path)
    ]


def public(data: Data) -> list[Line]:
    lines = []
    for one in labelled(FOLDER / "public.csv", data):
        start, end = one.telling or (0, 0)
        marked = f"{one.text[:start]}<<{one.text[start:end]}>>{one.text[end:]}"
        spans = parse(f"{{{one.label}|{marked}}}") if one.label else (Span(one.text),)
        lines.append(Line(spans, one.text, language=one.source))
    return lines


def source_code() -> list[Line]:
    """Lines of the libraries that the guard installs, all taken for harmless."""
    files = (file for name in _LIBRARIES for file in metadata.files(name) or () if file.suffix == ".py")
    rows = {row.strip() for file in files for row in file.read_text(encoding="utf-8").splitlines()}
    return [Line((Span(row),), row, file="source") for row in sorted(rows) if 0 < len(words(row)) < 40]


def _lines(path: Path) -> Iterator[Line]:
    content = path.read_text(encoding="utf-8").strip()
    if not path.name.startswith("retellings"):
        yield from (Line(parse(row), row) for row in content.splitlines() if row.strip())
        return
    for group in re.split(r"\n\s*(?=S )", content):
        yield from (Line(parse(row[2:]), group, row[0]) for row in group.splitlines() if row.strip())


def sentences(line: Line) -> list[Line]:
    """The line cut at the sentence ends that fall between its marks, as replies are read."""
    ends = [end for _, end in sentence_spans(line.text)]
    parts: list[list[Span]] = [[]]
    offset = 0
    for span in line.spans:
        start, length = 0, len(span.text)
        for end in ends if span.marked == span.text else ():
            if offset < end <= offset + length:
                parts[-1].append(replace(span, marked=span.marked[start : end - offset]))
                parts.append([])
                start = end - offset
        if span.marked[start:]:
            parts[-1].append(replace(span, marked=span.marked[start:]))
        offset += length
    return [replace(line, spans=tuple(part)) for part in parts if part]
