"""What the APIs' messages have in common: a role, an origin label, and a string or list of parts."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from guard.core.errors import InvalidInput
from guard.wire.documents import Object, as_objects, as_string, is_plain, is_sealed, kind_of, without
from guard.wire.editor import Editor, Role

# Providers refuse empty messages, and chat templates need turns to alternate, so something stands in.
EMPTY = "…"
_ATTACHMENT = "[An attachment was left out.]"
_REFERENCE = re.compile(r"type|status|(\w+_)?(id|index|number)")
TEXT_KINDS = ("text", "input_text", "output_text")
_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}

# Edits a part that is not plain text; None leaves it out.
PartEditor = Callable[[Object, Editor], Object | None]


def editor_for(message: Object, editor: Editor) -> Editor:
    role = _ROLES.get(as_string(message.get("role"), "a message's role"))
    if role is None:
        raise InvalidInput(f"a message's role must be one of {', '.join(_ROLES)}")
    return editor.speaking_as(role, message.get("guard"))


def edit_content(content: object, editor: Editor, other: PartEditor, text_kind: str = "text") -> object:
    """The content of a request's message."""
    if content is None:
        return None
    if isinstance(content, str):
        return editor.text(content) or (content and EMPTY)
    kept: list[Object] = []
    parts = as_objects(content, "content that is not a string")
    for (is_text, label), group in groupby(parts, lambda p: (kind_of(p) in TEXT_KINDS, p.get("guard"))):
        speaker = editor.speaking_as(editor.role, label)
        if is_text:
            kept += _text_parts(list(group), speaker)
        else:
            kept += filter(None, (other(without(part, "guard"), speaker) for part in group))
    return kept if kept or not parts else [{"type": text_kind, "text": EMPTY}]


def attachment(part: Object, editor: Editor, text_kind: str = "text") -> Object:
    """An image, a sound, a file, or a part of a kind unknown to us."""
    if not editor.keeps_uninspectable():
        return {"type": text_kind, "text": _ATTACHMENT}
    return _with_captions_checked(part, editor)


def refusal(part: Object, editor: Editor) -> Object | None:
    text = editor.text(as_string(part.get("refusal"), "refusal"))
    return {"type": "refusal", "refusal": text} if text else None


def last_user_text(messages: Sequence[Object]) -> str:
    """What the speaker has just said. Text labelled with another origin was not said here."""
    for message in reversed(messages):
        if message.get("role") != "user":
            continue
        content = message.get("content")
        parts = (
            [{"type": "text", "text": content}]
            if isinstance(content, str)
            else as_objects(content, "content")
        )
        if parts and all(kind_of(part) == "tool_result" for part in parts):
            continue
        if message.get("guard") is not None:
            return ""
        return "\n".join(texts_of([p for p in parts if kind_of(p) in TEXT_KINDS and p.get("guard") is None]))
    return ""


def texts_of(parts: Sequence[Object], key: str = "text") -> list[str]:
    return [as_string(part.get(key), f"a part's {key}") for part in parts]


def require_messages(body: Object) -> list[Object]:
    messages = as_objects(body.get("messages"), "messages")
    if not messages:
        raise InvalidInput("messages must be a list of at least one message")
    return messages


def citations(cited: object, editor: Editor) -> list[Object]:
    """The citations of an unchanged text, each whole or not at all."""
    return [item for item in as_objects(cited, "citations") if passes_whole(item, editor)]


def passes_whole(item: Object, editor: Editor) -> bool:
    """For what cannot be edited in part, such as a citation or the record of a hosted tool's work."""
    return editor.passes(_without_references(item))


def reply_texts(parts: Sequence[Object], editor: Editor, cited: str) -> list[tuple[Object, Object]]:
    """Neighbouring text parts of a reply: each that is left, beside its `text` and its `cited` field."""
    kept = []
    for part, text in zip(parts, editor.run(texts_of(parts)), strict=True):
        sources = citations(part.get(cited), editor) if text == part.get("text") else []
        if text:
            kept.append((part, {"text": text, cited: sources}))
    return kept


def _without_references(value: object) -> object:
    if isinstance(value, list):
        return [_without_references(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_references(item)
        for key, item in value.items()
        if not (_REFERENCE.fullmatch(key) and is_plain(item))
        and not (key.startswith("encrypted_") and is_sealed(item))
    }


def _text_parts(parts: list[Object], editor: Editor) -> list[Object]:
    kept = []
    for part, text in zip(parts, editor.run(texts_of(parts)), strict=True):
        if not text:
            continue
        rest = without(part, "text", "logprobs", "annotations", "citations")
        edited = editor.fields(rest, ("type", "cache_control")) | {"text": text}
        for key in ("annotations", "citations"):
            if part.get(key) is not None:
                edited[key] = citations(part[key], editor) if text == part["text"] else []
        kept.append(edited)
    return kept


def _with_captions_checked(part: Object, editor: Editor) -> Object:
    edited = dict(part)
    for key, value in part.items():
        if isinstance(value, dict):
            edited[key] = _with_captions_checked(value, editor)
        elif key in ("filename", "title", "context", "text", "transcript") and isinstance(value, str):
            edited[key] = editor.text(value) or EMPTY
    return edited
