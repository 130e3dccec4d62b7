"""Cuts text into sentences and lines, the same way whether it arrives whole or in pieces."""

import re

LONGEST = 2000
_END = re.compile(r"\n|[.!?…][\"'”’)\]*_]{0,4}[ \t]|[。！？\u2028\u2029]")
_NOT_AN_END = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|rd|ave|ln|apt|vs|approx|e\.g|i\.e|a\.m|p\.m|ext|jan|feb|aug|sept?|oct|nov|dec)"
    r"|(?-i:\s[A-HJ-Z]))$",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"[\s#*]{0,12}\d{1,3}")
_DIGITS = re.compile(r"\d{3}$")


def next_cut(text: str, start: int = 0) -> int | None:
    """Where the sentence at `start` ends, or None if only more text can tell."""
    limit = start + LONGEST
    for end in _END.finditer(text, start, limit):
        before = text[max(start, end.start() - 8) : end.start()]
        if end[0] == ". " and (
            _NOT_AN_END.search(before) or _LIST_NUMBER.fullmatch(text, start, end.start())
        ):
            continue
        # A number broken over lines is still one number.
        if _DIGITS.search(before):
            if end.end() == len(text):
                return None
            if text[end.end()].isdigit():
                continue
        return end.end()
    if len(text) <= limit:
        return None
    return max(text.rfind(" ", start + LONGEST // 2, limit) + 1, 0) or limit


def sentences(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    while start < len(text):
        end = next_cut(text, start) or len(text)
        spans.append((start, end))
        start = end
    return spans
