"""XML and HTML tags inside a sentence: how they are read, and how they stay in pairs when words are cut."""

import re
from collections.abc import Callable, Iterator, Sequence

from guard.text.mending import Cut

_ATTRIBUTE = re.compile(r"""\s{1,20}[\w:.-]{1,60}=(?:"[^"<>]{0,500}"|'[^'<>]{0,500}')""")
TAG = re.compile(rf"<(/?)([A-Za-z][\w.-]{{0,40}})((?:{_ATTRIBUTE.pattern}){{0,20}}) ?(/?)>")
# They style words, and part nothing.
_INLINE = frozenset({"at", "b", "code", "em", "i", "s", "strong", "u"})
_NEUTRAL_NAME = "note"


def as_labels(piece: str) -> Iterator[tuple[int, int, str]]:
    """Edits that make `<pay>900</pay>` read as a label and its value."""
    opened = set()
    for tag in TAG.finditer(piece):
        if tag[2] in _INLINE and not tag[3]:
            yield *tag.span(), ""
        elif tag[1]:
            # Alone, it could be a word in disguise.
            is_paired = tag[2] in opened and not tag[3]
            yield (*tag.span(), " | ") if is_paired else (tag.start(), tag.start(2), " | ")
        else:
            opened.add(tag[2])
            yield tag.start(), tag.start() + 1, " | " * (piece[tag.start() - 1 : tag.start()] not in " >")
            yield tag.end(3), tag.end(), ": "


class Tags:
    """Is given each piece of one text in turn."""

    def __init__(self) -> None:
        # Opened under the neutral name, because their own was withheld, and not yet closed.
        self._renamed: list[str] = []

    def are_touched(self, piece: str, cuts: Sequence[Cut]) -> bool:
        return bool(cuts or self._renamed) and bool(TAG.search(piece))

    def without(self, piece: str, cuts: Sequence[Cut], mend: Callable[[str, Sequence[Cut]], str]) -> str:
        """An element that loses all its text goes too, since its name may say what was there."""
        left, position = "", 0
        # For each open element: its name, where it and its content begin in `left`, and where in the piece.
        opened: list[tuple[str, int, int, int]] = []
        for tag in TAG.finditer(piece):
            left += mend(piece[position : tag.start()], _within(cuts, position, tag.start()))
            position = tag.end()
            if not tag[1]:
                written = self._opening(tag, cuts)
                opened += [] if tag[4] else [(tag[2], len(left), len(left) + len(written), tag.end())]
                left += written
                continue
            is_paired = bool(opened) and opened[-1][0] == tag[2]
            left, content_end = left + self._closing(tag, cuts, is_paired), len(left)
            if is_paired:
                _, start, content, first = opened.pop()
                if _within(cuts, first, tag.start()) and not left[content:content_end].strip():
                    left = left[:start]
        return left + mend(piece[position:], _within(cuts, position, len(piece)))

    def _opening(self, tag: re.Match[str], cuts: Sequence[Cut]) -> str:
        attributes = _ATTRIBUTE.finditer(tag.string, *tag.span(3))
        kept = "".join(one[0] for one in attributes if not _within(cuts, one.start() + 1, one.end()))
        is_withheld = tag[2] not in _INLINE and bool(_within(cuts, *tag.span(2)))
        self._renamed += [tag[2]] * (is_withheld and not tag[4])
        return f"<{_NEUTRAL_NAME if is_withheld else tag[2]}{kept}{tag.string[tag.end(3) : tag.end()]}"

    def _closing(self, tag: re.Match[str], cuts: Sequence[Cut], is_paired: bool) -> str:
        if tag[2] in self._renamed:
            self._renamed.remove(tag[2])
        elif is_paired or not _within(cuts, *tag.span(2)):
            return f"</{tag[2]}>"
        return f"</{_NEUTRAL_NAME}>"


def _within(cuts: Sequence[Cut], start: int, end: int) -> list[Cut]:
    return [one.within(start, end) for one in cuts if one.start < end and one.end > start]
