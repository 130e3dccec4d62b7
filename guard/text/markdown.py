"""Follows the blocks of Markdown line by line, so that a stream is read as the whole text would be."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from guard.text.tags import as_labels

Layout = Literal["prose", "code", "row"]

_PARSER = MarkdownIt("commonmark").enable("table")
_FENCE = re.compile(r"```|~~~")
_DELIMITERS = re.compile(r"[\s|:]*-[\s|:-]*")
_DATA = re.compile(r'\s*(?:[{\[][\s{\[]*"|"[^"\n]{1,100}"\s*:)')
_CELL = re.compile(r"(?:\\\||[^|\n])+")
_MARKUP_IN_WORD = re.compile(r"(?<=[^\W\d_])(?:\*{1,3}|__|~~|`)(?=[^\W\d_])")
_LONGEST_LINE = 4000


class View(NamedTuple):
    """A piece of text as a person takes it in."""

    text: str
    # Where each character, and the end, is in the piece as written.
    offsets: Sequence[int]
    is_fenced: bool


class Blocks:
    """Is given each piece of a text in turn. A piece never holds more than one line's end."""

    def __init__(self) -> None:
        self._line = self._previous = self._fence = ""
        self._headers: list[str] = []

    @property
    def at_line_start(self) -> bool:
        return not self._line

    def layout(self, piece: str) -> Layout:
        """Of the line that `piece` is about to continue."""
        line = self._line or piece
        if self._fence or _DATA.match(line):
            return "code"
        return "row" if line.lstrip().startswith("|") or (self._headers and "|" in line) else "prose"

    def as_read(self, piece: str) -> View:
        """A cell follows its header and a value its tag, and a word is whole whatever markup is inside it."""
        edits = [(*markup.span(), "") for markup in _MARKUP_IN_WORD.finditer(piece)]
        if "<" in piece:
            edits = sorted([*edits, *as_labels(piece)])
        if self._headers and self.layout(piece) == "row":
            edits = sorted([*edits, *self._with_headers(piece)])
        if not edits:
            return View(piece, range(len(piece) + 1), bool(self._fence))
        text, offsets, position = list[str](), list[int](), 0
        for start, end, new in edits:
            if start < position:
                continue
            text += piece[position:start], new
            offsets += *range(position, start), *[end] * len(new)
            position = end
        offsets += range(position, len(piece) + 1)
        return View("".join(text) + piece[position:], offsets, bool(self._fence))

    def advance(self, piece: str) -> None:
        self._line = (self._line + piece)[:_LONGEST_LINE]
        if not piece.endswith("\n"):
            return
        line, self._line = self._line.strip() + "\n", ""
        if _FENCE.search(line):
            block, *_ = _PARSER.parse(f"{self._fence}{line}x")
            is_open = block.type == "fence" and block.content.endswith("x")
            self._fence = (self._fence or line) if is_open else ""
        elif "|" not in line:
            self._headers = []
        elif not self._fence and _DELIMITERS.fullmatch(line):
            tokens = _PARSER.parse(self._previous + line)
            is_table = tokens[0].type == "table_open"
            self._headers = [token.content for token in tokens if is_table and token.type == "inline"]
        self._previous = line

    def _with_headers(self, piece: str) -> Iterator[tuple[int, int, str]]:
        before = len(cells(self._line))
        found = cells(piece)[bool(self._line) :]
        for header, (start, _) in zip(self._headers[before:], found, strict=False):
            yield start, start, f"{header}: "


def cells(row: str) -> list[tuple[int, int]]:
    """Where the text of each cell is."""
    found = _CELL.finditer(row, len(row) - len(row.lstrip()))
    starts = ((cell.end() - len(cell[0].lstrip()), cell[0].strip()) for cell in found)
    return [(start, start + len(text)) for start, text in starts]
