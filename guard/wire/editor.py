"""Passes the text inside JSON values to a judge, and puts back what may stay."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import unquote_plus

from guard import InvalidInput, Passage
from guard.wire.documents import Object, is_plain, is_token, mend, parse_text

Role = Literal["user", "assistant", "system", "tool"]
Uninspectable = Literal["drop", "reject", "pass"]

_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")
_SHORT_NAME = re.compile(r"\$?[A-Za-z]+( [A-Za-z]+)?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_URL = re.compile(r"https?://\S+")
_SHORT_VALUE_WORDS = 4
_SCHEMA_KEYWORDS = frozenset({"type", "format", "name", "syntax", "$ref", "$schema", "ttl"})


@dataclass(frozen=True, slots=True)
class Editor:
    judge: Callable[[Passage], str]
    # Whether provider-held state may be used by this audience; and noting that it may.
    may_resume: Callable[[str], bool] = field(default=lambda _: False)
    remember: Callable[[str], None] = field(default=lambda _: None)
    uninspectable: Uninspectable = "drop"
    hosted_tools: Collection[str] = ()
    # The tools that the request declared. Any other name is the model's own words.
    tool_names: Collection[str] = ()
    role: Role = "system"
    channel: str | None = None
    speaker: str | None = None

    def speaking_as(self, role: Role, label: object = None) -> "Editor":
        """An editor for one message, or one part of it, with its `guard` origin label if it has one."""
        if label is None:
            return self if role == self.role else replace(self, role=role)
        if not (
            isinstance(label, dict)
            and "channel" in label
            and label.keys() <= {"channel", "speaker"}
            and all(isinstance(value, str) and value for value in label.values())
        ):
            raise InvalidInput('a guard label must look like {"channel": "ID", "speaker": "ID"}')
        return replace(self, role=role, channel=label["channel"], speaker=label.get("speaker"))

    def text(self, text: str) -> str:
        """Text that is JSON is checked decoded, and stays JSON."""
        text = mend(text)
        if not text.lstrip().startswith(("{", "[")):
            return self._prose(text)
        try:
            value = parse_text(text)
        except InvalidInput:
            return self._undecodable(text)
        edited = self.data(value)
        return text if edited == value else mend(json.dumps(edited, ensure_ascii=False))

    def arguments(self, text: str) -> str:
        """A tool call's arguments. Broken JSON cannot be redacted in part, so it passes or is emptied."""
        try:
            value = parse_text(text)
        except InvalidInput:
            return text if self._undecodable(mend(text)) == text else "{}"
        edited = self.data(value)
        return text if edited == value else mend(json.dumps(edited, ensure_ascii=False))

    def run(self, texts: Sequence[str]) -> list[str]:
        """Neighbouring parts, which a reader sees as one text. If that changes, the first holds it all."""
        if len(texts) > 1:
            whole = "".join(_seam(a, b) + b for a, b in zip(["", *texts], texts, strict=False))
            if (edited := self.text(whole)) != whole:
                return [edited, *[""] * (len(texts) - 1)]
        return [self.text(text) for text in texts]

    def data(self, value: Any, context: str = "") -> Any:
        """Any JSON value: its keys, strings and numbers."""
        if isinstance(value, dict):
            return self._members(value, context)
        if isinstance(value, list):
            items = ((item, self.data(item, context)) for item in value)
            return [new for old, new in items if new == old or new not in ("", None)]
        if _is_short(value):
            if self._allows(_stated(context, value)):
                return value
            return "" if isinstance(value, str) else None
        return self.text(value) if isinstance(value, str) else value

    def passes(self, value: Any) -> bool:
        return bool(self.data(value) == value)

    def fields(self, fields: Object, settings: Collection[str] = ()) -> Object:
        """The remaining fields of a request's object. Named `settings` pass if they hold no prose."""
        kept = {}
        for key, value in fields.items():
            if key in settings and is_plain(value):
                kept[key] = value
            elif key != "guard" and self._allows_name(key):
                edited = self.text(value) if isinstance(value, str) else self.data(value)
                if edited == value or edited not in ("", None):
                    kept[key] = edited
        return kept

    def schema(self, value: Any, keyword: str = "") -> Any:
        """Tool definitions and JSON schemas, whose keywords and numbers say nothing about anyone."""
        if isinstance(value, dict):
            return {key: self.schema(item, key) for key, item in value.items() if self._allows_name(key)}
        if isinstance(value, list):
            items = ((item, self.schema(item, keyword)) for item in value)
            return [new for old, new in items if new != "" or old == ""]
        if not isinstance(value, str):
            return self.data(value) if keyword in ("enum", "const", "default", "examples") else value
        if keyword == "required":
            return value if self._allows_name(value) else ""
        return value if keyword in _SCHEMA_KEYWORDS and is_token(value) else self.text(value)

    def allows_tool(self, name: str) -> bool:
        return name in self.tool_names or self._allows(_words(name))

    def keeps_uninspectable(self) -> bool:
        if self.uninspectable == "reject":
            raise InvalidInput(
                "the request holds an image, audio, a file or another part that cannot be inspected; "
                "remove it, or set GUARD_UNINSPECTABLE to drop or pass",
                code="uninspectable_content",
            )
        return self.uninspectable == "pass"

    def require_hosted(self, kind: str) -> None:
        if not any(allowed == "*" or kind.startswith(allowed) for allowed in self.hosted_tools):
            raise InvalidInput(
                "the request asks for a hosted tool, which acts at the provider before a reply can be "
                "checked; remove it, or name its type in GUARD_HOSTED_TOOLS",
                code="hosted_tool",
            )

    def require_state(self, reference: object, where: str) -> None:
        if not (isinstance(reference, str) and self.may_resume(state_id(reference))):
            raise InvalidInput(
                f"{where} names state held by the provider that this guard did not produce for an "
                "audience covering this one; send the history in the request instead",
                code="unknown_state",
            )

    def _members(self, value: Object, context: str) -> Object:
        kept = {key: self.data(item, key) for key, item in value.items() if self._allows(_words(key))}
        # {"person": "Maya", "condition": "..."} says together what neither value says alone.
        stated = {key: _stated(key, item) for key, item in kept.items() if _is_short(item)}
        if len(stated) + bool(context) > 1:
            left = self._prose(f"{_words(context)} {', '.join(stated.values())}".strip())
            for key in (key for key, words in stated.items() if words not in left):
                kept[key] = "" if isinstance(kept[key], str) else None
        return {key: item for key, item in kept.items() if item is not None or value[key] is None}

    def _prose(self, text: str) -> str:
        if not text or text.isspace():
            return text
        if (
            _URL.fullmatch(text)
            and (decoded := unquote_plus(text)) != text
            and self._judged(decoded) != decoded
        ):
            return ""
        return self._judged(text)

    def _judged(self, text: str) -> str:
        return self.judge(Passage(text, role=self.role, channel=self.channel, speaker=self.speaker))

    def _undecodable(self, text: str) -> str:
        """Looks like JSON and is not. A lenient parser would still undo its escapes."""
        plain = mend(_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "\n", text))
        edited = self._prose(plain)
        return text if edited == plain else edited

    def _allows(self, text: str) -> bool:
        text = mend(text)
        return self._prose(text) == text

    def _allows_name(self, name: str) -> bool:
        words = _words(name)
        return _SHORT_NAME.fullmatch(words) is not None or self._allows(words)


def state_id(reference: str) -> str:
    """Signatures and encrypted reasoning run to many kilobytes, so the ledger keeps a digest."""
    return hashlib.sha256(reference.encode(errors="replace")).hexdigest()


def edit_in_batches(
    edit: Callable[[Callable[[Passage], str]], Object], judge_all: Callable[[list[Passage]], list[str]]
) -> Object:
    """Runs `edit` until all that it asks has been judged: one batch, unless an answer raises a question."""
    judged: dict[Passage, str] = {}
    waiting: dict[Passage, str] = {}

    def judge(passage: Passage) -> str:
        answer = judged.get(passage)
        return waiting.setdefault(passage, passage.text) if answer is None else answer

    while True:
        result = edit(judge)
        if not waiting:
            return result
        judged.update(zip(waiting, judge_all(list(waiting)), strict=True))
        waiting.clear()


def _words(name: str) -> str:
    return name if "@" in name else _WORD_BREAK.sub(" ", name).strip()


def _is_short(value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, int | float)
    words = value.split(maxsplit=_SHORT_VALUE_WORDS)
    return 0 < len(words) <= _SHORT_VALUE_WORDS and not words[0].startswith(("{", "[", "http"))


def _stated(key: str, value: object) -> str:
    words = mend(value) if isinstance(value, str) else json.dumps(value)
    return mend(f"{_words(key)}: {words}") if key else words


def _seam(before: str, after: str) -> str:
    """A line break where two parts are plainly separate sentences; nothing where one may be cut in two."""
    return "\n" if before[-1:].strip() and after[:1].isupper() and not before[-1].isupper() else ""
