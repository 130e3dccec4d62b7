"""Cuts spans out of a sentence and mends what is left. Nothing marks the place."""

import re
from collections.abc import Iterable, Sequence

from guard.text.words import words

# Emoji go with the words beside them: one can tell the whole secret.
_EMOJI = "\u2600-\u27bf\u200d\ufe0f\U0001f000-\U0001faff"
_LIGHT = f"[ \t,;:–—{_EMOJI}-]"
_JOINERS = "and|but|so|because|since|as|while|which|though|although|with|including|plus|also|due to|meaning"
_OPENING = re.compile(r"\s*(?:[-*•+>#]{1,6}\s+|\d{1,3}[.)]\s+)?")
_TRAILING = re.compile(rf"(?:{_LIGHT}|\b(?:{_JOINERS}|the|an?|for|of|to)\b){{1,12}}$", re.IGNORECASE)
_LEADING = re.compile(rf"{_LIGHT}*")
_LEADING_JOINER = re.compile(r"(?:and|but|so|which means|meaning|therefore)\b,? ?", re.IGNORECASE)
_EMPTY_PAIR = re.compile(r" ?(?:\(\)|\[\]|<>|\*\*\*\*|“”|``)")
_STARTS_AFRESH = re.compile(r"(?:^|[.!?]\s|\n|[\"“(\[{<|]|:\s|:\*\*\s|\*\*)\s*$")
_LINK = re.compile(
    r"<(?:https?:|mailto:|tel:|[@#])[^<>]{1,2000}>|"
    r"!?\[[^\[\]]{0,200}\]\([^()\s]{1,2000}\)|https?://[^\s\"<>]*[\w/=]"
)
_BRACKETS = {"(": ")", "[": "]"}
_ITEM = re.compile(r"([ \t#*]{0,12})(\d{1,3})[.)]\s")


class Numbering:
    """Closes the gaps in a numbered list, which would show where an item was withheld."""

    def __init__(self) -> None:
        # By indentation: the last number written, and how many items of that list have gone.
        self._lists: dict[str, tuple[int, int]] = {}

    def renumbered(self, written: str, released: str) -> str:
        if not (item := _ITEM.match(written)):
            return released
        indent, number = item[1], int(item[2])
        last, gone = self._lists.get(indent, (0, 0))
        gone = gone if number == last + 1 else 0
        is_kept = released.startswith(item[0])
        self._lists[indent] = (number, gone + (not is_kept))
        return f"{indent}{number - gone}{released[item.end(2) :]}" if is_kept and gone else released


def cut(sentence: str, spans: Iterable[tuple[int, int]]) -> str:
    opening = _OPENING.match(sentence)
    assert opening is not None
    merged = _merged(sentence, spans)
    begin = min(opening.end(), merged[0][0]) if merged else 0
    head, text = sentence[:begin], sentence[begin:]
    for start, end in reversed(merged):
        text = _mended(text[: start - begin], text[start - begin : end - begin], text[end - begin :])
    text = _EMPTY_PAIR.sub("", text)
    return head + (text.replace("**", "") if text.count("**") % 2 > sentence.count("**") % 2 else text)


def _merged(sentence: str, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    links = [link.span() for link in _LINK.finditer(sentence)]
    for start, end in sorted(_with_links(span, links) for span in spans):
        gap = sentence[merged[-1][1] : start] if merged else ""
        if merged and not words(gap) and not re.search(r'["{}\n]', gap):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _with_links(span: tuple[int, int], links: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Half a link is no use, and its label or target may repeat the other."""
    touched = [span, *(link for link in links if link[0] < span[1] and link[1] > span[0])]
    return min(start for start, _ in touched), max(end for _, end in touched)


def _mended(left: str, removed: str, right: str) -> str:
    for opener, closer in _BRACKETS.items():
        if removed.count(opener) > removed.count(closer):
            right = right.replace(closer, "", 1)
    rest = _LEADING.sub("", right, count=1)
    if _STARTS_AFRESH.search(left[-8:]):
        rest = _LEADING.sub("", rest.lstrip(".!?…"), count=1)
        if joiner := _LEADING_JOINER.match(rest):
            rest = rest[joiner.end() :]
        return left + (rest[:1].upper() + rest[1:] if removed[:1].isupper() else rest)
    kept = left[:-60] + _TRAILING.sub("", left[-60:])
    if not rest[:1].isalnum() and rest[:1] not in ("(", "@", "*", "<"):
        return kept + rest + (" " if not rest and right.endswith(" ") else "")
    paused = "," in left[len(kept) :] + right[: len(right) - len(rest)]
    return kept + (", " if paused else " ") + rest
