"""Finds and replaces the text in a message's JSON. Every string counts, except under inert keys."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_ENTITY = re.compile(r"&#?\w{1,10};")
_EMPHASIS_IN_WORD = re.compile(r"(?<=[^\W\d_])[*~`]{1,3}(?=[^\W\d_])")
_LOST = object()


@dataclass(frozen=True, slots=True)
class Dialect:
    inert_keys: frozenset[str]
    # From markup to what a person reads, and back.
    plain: Callable[[str], str]
    marked: Callable[[str], str]
    # An element whose children are runs of one sentence: its plain text (None for any other element), and
    # the element with a new text.
    joined: Callable[[Json], str | None]
    rejoined: Callable[[Json, str], Json]
    # Fields that an element is valid without.
    optional_keys: frozenset[str]


def unescaped(text: str) -> str:
    """Undoes entities, and emphasis inside a word."""
    return _EMPHASIS_IN_WORD.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def texts_in(payload: Json, dialect: Dialect) -> list[str]:
    found: list[str] = []

    def collect(text: str) -> str:
        found.append(text)
        return text

    _rewritten(payload, dialect, collect, is_root=True)
    return found


def screened(payload: Json, dialect: Dialect, screen: Callable[[Sequence[str]], list[str]]) -> Json:
    """The payload with what `screen` left. An element that loses a field goes, as it would not be valid."""
    left: Iterator[str] = iter(screen(texts_in(payload, dialect)))
    result: Json = _rewritten(payload, dialect, lambda _: next(left), is_root=True)
    return result


def with_strings(node: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """The same JSON, with `change(key, string)` in place of each string."""
    if isinstance(node, dict):
        return {name: with_strings(value, change, name) for name, value in node.items()}
    if isinstance(node, list):
        return [with_strings(item, change, key) for item in node]
    return change(key, node) if isinstance(node, str) else node


def _rewritten(node: Any, dialect: Dialect, change: Callable[[str], str], is_root: bool = False) -> Any:
    if isinstance(node, str):
        return _changed(node, dialect.plain(node), change, dialect.marked)
    if isinstance(node, list):
        items = [new for item in node if (new := _rewritten(item, dialect, change)) is not _LOST]
        return _LOST if node and not items else items
    if not isinstance(node, dict):
        return node
    if not is_root and (run := dialect.joined(node)) is not None:
        return _changed(node, run, change, lambda text: dialect.rejoined(node, text))
    fields = {
        key: value if key in dialect.inert_keys else _rewritten(value, dialect, change)
        for key, value in node.items()
    }
    kept = {key: value for key, value in fields.items() if value is not _LOST}
    return kept if is_root or fields.keys() - kept.keys() <= dialect.optional_keys else _LOST


def _changed(node: Any, text: str, change: Callable[[str], str], rebuilt: Callable[[str], Any]) -> Any:
    new = change(text) if text.strip() else text
    if new == text:
        return node
    return rebuilt(new) if new.strip() else _LOST
