"""What the APIs' requests have in common: messages with a role, an origin label, and a string or parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from guard.core.errors import InvalidInput
from guard.wire.documents import Object, as_objects, as_string, kind_of, texts_of, without
from guard.wire.later import OMIT, Later, only_if, settle, then
from guard.wire.prompt import PromptEditor, Role

# Providers refuse empty messages, and chat templates need turns to alternate, so something stands in.
EMPTY = "…"
_ATTACHMENT = "[An attachment was left out.]"
TEXT_KINDS = ("text", "input_text", "output_text")
_PART_SETTINGS = ("type", "cache_control", "prompt_cache_breakpoint")
_SOURCES = ("annotations", "citations")
_CAPTIONS = ("filename", "title", "context", "text", "transcript")
_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}

# Edits a part that is not plain text.
PartEditor = Callable[[Object, PromptEditor], Any]


def require_messages(body: Object) -> list[Object]:
    messages = as_objects(body.get("messages"), "messages")
    if not messages:
        raise InvalidInput("messages must be a list of at least one message")
    return messages


def last_said(body: Object) -> str:
    """What the speaker has just said. Text labelled with another origin was not said here."""
    given = body.get("messages", body.get("input"))
    if isinstance(given, str):
        return given
    question = next(filter(_is_question, reversed(as_objects(given, "the messages"))), None)
    if question is None or question.get("guard") is not None:
        return ""
    parts = [part for part in _parts(question) if kind_of(part) in TEXT_KINDS and part.get("guard") is None]
    return "\n".join(texts_of(parts))


def in_order(messages: Sequence[Object], editor: PromptEditor) -> Iterator[tuple[Object, PromptEditor]]:
    """Each message with its editor, which knows whether it came before the speaker's question."""
    asked = next((at for at in reversed(range(len(messages))) if _is_question(messages[at])), 0)
    history = replace(editor, is_history=True)
    for position, message in enumerate(messages):
        yield message, history if position < asked else editor


def editor_for(message: Object, editor: PromptEditor) -> PromptEditor:
    role = _ROLES.get(as_string(message.get("role"), "a message's role"))
    if role is None:
        raise InvalidInput(f"a message's role must be one of {', '.join(_ROLES)}")
    return editor.speaking_as(role, message.get("guard"))


def edit_content(content: object, editor: PromptEditor, other: PartEditor, text_kind: str = "text") -> Any:
    """The content of a request's message."""
    if content is None:
        return None
    if isinstance(content, str):
        return never_empty(content, editor)
    edited: list[Any] = []
    parts = as_objects(content, "content that is not a string")
    for (is_text, label), group in groupby(parts, lambda p: (kind_of(p) in TEXT_KINDS, p.get("guard"))):
        speaker = editor.speaking_as(editor.origin.role, label)
        if is_text:
            edited.append(_text_parts(list(group), speaker))
        else:
            edited.append([other(without(part, "guard"), speaker) for part in group])

    def joined(groups: list[list[Object]]) -> list[Object]:
        kept = [part for group in groups for part in group]
        return kept if kept or not parts else [{"type": text_kind, "text": EMPTY}]

    return then(edited, joined)


def never_empty(text: str, editor: PromptEditor) -> Later:
    return then(editor.text(text), lambda left: left or (text and EMPTY))


def attachment(part: Object, editor: PromptEditor, text_kind: str = "text") -> Object:
    """An image, a sound, a file, or a part of a kind unknown to us."""
    if not editor.prompt.keeps_uninspectable():
        return {"type": text_kind, "text": _ATTACHMENT}
    return _with_captions_checked(part, editor)


def refusal(part: Object, editor: PromptEditor) -> Later:
    text = editor.text(as_string(part.get("refusal"), "refusal"))
    return only_if(text, editor.fields(without(part, "refusal"), ("type",)) | {"refusal": text})


def _parts(message: Object) -> list[Object]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content, "content")


def _is_question(message: Object) -> bool:
    if message.get("role") != "user":
        return False
    parts = _parts(message)
    return not parts or any(kind_of(part) != "tool_result" for part in parts)


def _text_parts(parts: list[Object], editor: PromptEditor) -> Later:
    given = texts_of(parts)
    rests = [editor.fields(without(part, "text", "logprobs", *_SOURCES), _PART_SETTINGS) for part in parts]
    sources = [
        {key: [editor.whole(one) for one in as_objects(part[key], key)] for key in _SOURCES if part.get(key)}
        for part in parts
    ]

    def rebuilt(position: int, text: str) -> Any:
        if given[position] and not text:
            return OMIT
        part = parts[position]
        blank: Object = {
            key: None if part[key] is None else [] for key in (*_SOURCES, "logprobs") if key in part
        }
        return (
            rests[position] | blank | (sources[position] if text == given[position] else {}) | {"text": text}
        )

    return then(editor.run(given), lambda texts: settle([rebuilt(*one) for one in enumerate(texts)]))


def _with_captions_checked(part: Object, editor: PromptEditor) -> Object:
    edited = dict(part)
    for key, value in part.items():
        if isinstance(value, dict):
            edited[key] = _with_captions_checked(value, editor)
        elif key in _CAPTIONS and isinstance(value, str):
            edited[key] = never_empty(value, editor)
    return edited
