"""Passes the text inside JSON values to a judge, and puts back what may stay."""

import ast
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote_plus

from guard import InvalidInput, Passage
from guard.text.keys import key_words
from guard.wire.documents import Object, is_plain, mend, parse_text
from guard.wire.later import OMIT, Later, only_if, settle, then
from guard.wire.records import LONGEST_KEY, Place, is_short, strings_in
from guard.wire.sealed import readable

_SHORT_NAME = re.compile(r"\$?[A-Za-z]+( [A-Za-z]+)?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_URL = re.compile(r"https?://\S+")
_PYTHON_RECORD = re.compile(r"[\[({\s]{1,8}'")
_LONGEST_PYTHON_RECORD = 200_000


class Emptied(str):
    """The empty string that stands for a withheld one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Editor:
    """Every method gives its result as a `Later`, or as a document that holds some."""

    judge: Callable[[Passage], Later]
    # Picks out the strings that name a known person.
    naming: Callable[[Collection[str]], Collection[str]]
    # Where the text comes from: each passage is this one with other words.
    origin: Passage

    def text(self, text: str, place: Place | None = None) -> Later:
        """Text that is JSON is checked decoded, and stays JSON."""
        text, place = mend(text), place or Place()
        if self.origin.tool is not None and (record := _python_record(text)) is not None:
            return then(self._data(record, place), lambda left: text if left == record else repr(left))
        if not text.lstrip().startswith(("{", "[")):
            return self._labelled(text, place)
        try:
            value = parse_text(text)
        except InvalidInput:
            return self._undecodable(text, place)
        return then(self._data(value, place), lambda left: text if left == value else encode(left))

    def arguments(self, text: str) -> Later:
        """A tool call's arguments. Broken JSON cannot be redacted in part, so it passes or is emptied."""
        try:
            value = parse_text(text)
        except InvalidInput:
            return then(self._undecodable(mend(text), Place()), lambda left: text if left == text else "{}")
        return then(self.data(value), lambda left: text if left == value else encode(left))

    def run(self, texts: Sequence[str]) -> Later:
        """Neighbouring parts, which a reader sees as one text. If that changes, the first holds it all."""
        each = [self.text(text) for text in texts]
        # A tool's records often come one to a part.
        if len(texts) < 2 or all(map(_is_json, texts)):
            return Later(lambda: settle(each))
        whole = "".join(_seam(a, b) + b for a, b in zip(["", *texts], texts, strict=False))
        return then(
            self.text(whole), lambda left: settle(each) if left == whole else [left, *[""] * (len(texts) - 1)]
        )

    def data(self, value: Any, vocabulary: Collection[str] = (), subject: str = "") -> Later:
        """Any JSON value: its keys, strings and numbers. `vocabulary` is the words of its schema."""
        return then(
            self._data(value, Place(vocabulary=vocabulary, subject=subject)),
            lambda left: "" if left is OMIT else left,
        )

    def passes(self, value: Any) -> Later:
        return then(self.data(value), lambda left: left == value)

    def whole(self, item: Any) -> Later:
        """For what cannot be edited in part, such as a citation or the record of a hosted tool's work."""
        return only_if(self.passes(readable(item)), item)

    def field(self, key: str, value: Any) -> Later:
        """A member of an API's own object, whose key says nothing about anyone."""
        edited = self.text(value) if isinstance(value, str) else self.data(value)
        kept = then(edited, lambda left: left if left == value or left != "" else OMIT)
        words = key_words(key)
        return kept if _SHORT_NAME.fullmatch(words) else only_if(self.allows(words), kept)

    def fields(self, fields: Object, settings: Collection[str] = ()) -> Object:
        """Named `settings` pass if they hold no prose."""
        return {
            key: value if key in settings and is_plain(value) else self.field(key, value)
            for key, value in fields.items()
            if key != "guard"
        }

    def allows(self, text: str) -> Later:
        text = mend(text)
        return then(self._prose(text), lambda left: left == text)

    def _data(self, value: Any, place: Place) -> Any:
        people = self.naming({text for text in strings_in(value) if is_short(text)})
        return self._value(value, replace(place, people=people))

    def _value(self, value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            inside = place.inside(value)
            return {key: self._member(key, item, inside) for key, item in value.items()}
        if isinstance(value, list):
            inside = place.inside(value)
            return [_unless_emptied(item, self._value(item, inside)) for item in value]
        if place.is_operators(value) or value is None or value == "":
            return value
        if is_short(value):
            return only_if(self.allows(place.statement(value)), value)
        return then(
            self.text(value, place), lambda left: left if left.strip() or left == value else Emptied()
        )

    def _member(self, key: str, value: Any, place: Place) -> Any:
        edited = self._value(value, place.under(key))
        # An empty "diagnosis" beside a name would still say what kind of thing was withheld.
        if place.subject or not isinstance(value, str):
            edited = _unless_emptied(value, edited)
        is_stated = is_short(value) and len(key) <= LONGEST_KEY and not place.is_operators(value)
        return (
            edited if is_stated or key in place.vocabulary else only_if(self.allows(key_words(key)), edited)
        )

    def _labelled(self, text: str, place: Place) -> Later:
        if not (place.subject and text.strip()) or _URL.fullmatch(text):
            return self._prose(text)
        label = place.label(text)

        def unlabelled(left: str) -> str:
            if left.startswith(label):
                return left.removeprefix(label)
            return "" if left.startswith(place.subject) else left

        return then(self._prose(label + text), unlabelled)

    def _prose(self, text: str) -> Later:
        if not text or text.isspace():
            return Later(lambda: text)
        judged = self.judge(replace(self.origin, text=text))
        if _URL.fullmatch(text) and (decoded := unquote_plus(text)) != text:
            as_read = self.judge(replace(self.origin, text=decoded))
            return then(as_read, lambda left: settle(judged) if left == decoded else "")
        return judged

    def _undecodable(self, text: str, place: Place) -> Later:
        """Looks like JSON and is not. A lenient parser would still undo its escapes."""
        plain = mend(_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "\n", text))
        return then(self._labelled(plain, place), lambda left: text if left == plain else left)


def encode(value: object) -> str:
    return mend(json.dumps(value, ensure_ascii=False))


def _unless_emptied(value: Any, edited: Any) -> Later:
    return then(edited, lambda left: OMIT if left != value and left in ("", [], {}) else left)


def _python_record(text: str) -> Any:
    """Some frameworks send `str(result)`, which for a dict or a row is not JSON."""
    if len(text) > _LONGEST_PYTHON_RECORD or not _PYTHON_RECORD.match(text):
        return None
    try:
        value = parse_text(json.dumps(ast.literal_eval(text.strip())))
    except (InvalidInput, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None
    return value if isinstance(value, dict | list) else None


def _is_json(text: str) -> bool:
    try:
        return isinstance(parse_text(text), dict | list)
    except InvalidInput:
        return False


def _seam(before: str, after: str) -> str:
    """A line break where two parts are plainly separate sentences; nothing where one may be cut in two."""
    return "\n" if before[-1:].strip() and after[:1].isupper() and not before[-1].isupper() else ""
