"""Anthropic's Messages: requests and whole replies."""

from itertools import groupby

from guard.wire.api import Reply
from guard.wire.content import (
    EMPTY,
    attachment,
    edit_content,
    editor_for,
    last_user_text,
    passes_whole,
    reply_texts,
    require_messages,
)
from guard.wire.documents import Object, as_object, as_objects, as_string, is_sealed, kind_of, pick, without
from guard.wire.editor import Editor, state_id
from guard.wire.failures import malformed

ENVELOPE = ("id", "type", "role", "model", "usage")
# Tools that the provider defines and the caller runs.
_CLIENT_TOOLS = ("custom", "bash_", "computer_", "memory_", "text_editor_")
_SCHEMAS = ("tools", "output_config", "output_format")
_SETTINGS = frozenset({
    "cache_control", "container", "context_management", "inference_geo", "max_tokens", "model",
    "service_tier", "speed", "stream", "temperature", "thinking", "tool_choice", "top_k", "top_p",
})  # fmt: skip
_BLOCK_SETTINGS = ("type", "id", "name", "tool_use_id", "is_error", "cache_control", "citations", "caller")
# Each thinking block's sealed field, which holds the model's full reasoning.
_SEALS = {"thinking": "signature", "redacted_thinking": "data"}


def edit_request(body: Object, editor: Editor) -> Object:
    for tool in as_objects(body.get("tools"), "tools"):
        if not kind_of(tool, "custom").startswith(_CLIENT_TOOLS):
            editor.require_hosted(kind_of(tool))
    if body.get("mcp_servers"):
        editor.require_hosted("mcp")
    if container := body.get("container"):
        editor.require_state(container.get("id") if isinstance(container, dict) else container, "container")
    edited = editor.fields(without(body, "messages", "system", *_SCHEMAS), _SETTINGS)
    if "system" in body:
        edited["system"] = edit_content(body["system"], editor, _block)
    edited["messages"] = [
        _message(message, editor_for(message, editor)) for message in require_messages(body)
    ]
    return edited | {key: editor.schema(body[key]) for key in _SCHEMAS if key in body}


def last_said(body: Object) -> str:
    return last_user_text(require_messages(body))


def edit_reply(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("content"), list):
        raise malformed()
    blocks, kept = as_objects(body["content"], "content"), []
    for is_text, group in groupby(blocks, lambda block: kind_of(block) == "text"):
        if is_text:
            texts = reply_texts(list(group), reply.editor, "citations")
            kept += [
                {"type": "text"} | {key: value for key, value in text.items() if value} for _, text in texts
            ]
        else:
            kept += filter(None, (edit_block(block, reply.editor) for block in group))
    if reply.turn.blocked or (any(map(is_answer, blocks)) and not any(map(is_answer, kept))):
        kept = [{"type": "text", "text": reply.notice()}]
    else:
        reply.released.append("".join(block["text"] for block in kept if block["type"] == "text"))
    has_call = any(block["type"] == "tool_use" for block in kept)
    return pick(body, *ENVELOPE) | {"content": kept} | ending(body, reply, has_call)


def edit_block(block: Object, editor: Editor) -> Object | None:
    """A reply's block other than text. None leaves it out."""
    kind = kind_of(block)
    if kind == "tool_use":
        name = as_string(block.get("name"), "a tool's name")
        if not editor.allows_tool(name):
            return None
        return pick(block, "type", "id", "caller") | {
            "name": name,
            "input": editor.data(block.get("input", {})),
        }
    if kind not in _SEALS:
        return block if editor.hosted_tools and passes_whole(block, editor) else None
    kept = _thinking(block, editor)
    if kept and kept[_SEALS[kind]]:
        editor.remember(state_id(kept[_SEALS[kind]]))
    return kept


def ending(message: Object, reply: Reply, has_call: bool) -> Object:
    """Why the message ended."""
    if reply.gave_notice:
        return {"stop_reason": "end_turn", "stop_sequence": None}
    reason, sequence = pick(message, "stop_reason").get("stop_reason"), message.get("stop_sequence")
    result = {
        "stop_reason": "end_turn" if reason == "tool_use" and not has_call else reason,
        "stop_sequence": sequence if sequence in (reply.request.get("stop_sequences") or ()) else None,
    }
    if (details := message.get("stop_details")) and passes_whole(as_object(details, "details"), reply.editor):
        result["stop_details"] = details
    if container := message.get("container"):
        result["container"] = kept = pick(as_object(container, "container"), "id", "expires_at")
        reply.editor.remember(state_id(as_string(kept.get("id"), "id")))
    return result


def is_answer(block: Object) -> bool:
    return kind_of(block) == "tool_use" or bool(as_string(block.get("text"), "text").strip())


def _message(message: Object, editor: Editor) -> Object:
    content = edit_content(message.get("content"), editor, _block)
    return editor.fields(without(message, "content"), ("role",)) | {"content": content}


def _block(block: Object, editor: Editor) -> Object | None:
    kind = kind_of(block)
    if kind in _SEALS:
        seal = as_string(block.get(_SEALS[kind]), _SEALS[kind])
        return _thinking(block, editor) if not seal or editor.may_resume(state_id(seal)) else None
    if kind == "tool_use":
        return editor.fields(without(block, "input"), _BLOCK_SETTINGS) | {
            "input": editor.data(block.get("input", {}))
        }
    if kind in ("tool_result", "search_result"):
        return _holder(block, editor.speaking_as("tool"))
    if kind == "document":
        return _document(block, editor.speaking_as("tool"))
    if editor.hosted_tools and kind.endswith(("_tool_use", "_tool_result")):
        return block if passes_whole(block, editor) else None
    return attachment(block, editor)


def _thinking(block: Object, editor: Editor) -> Object | None:
    """The provider refuses a signed block that was edited, so it is kept whole or dropped."""
    seal = _SEALS[block["type"]]
    kept = {"type": block["type"], seal: as_string(block.get(seal), seal)}
    if block["type"] == "thinking":
        kept["thinking"] = as_string(block.get("thinking"), "thinking")
        if editor.text(kept["thinking"]) != kept["thinking"]:
            return None
    return kept if is_sealed(kept[seal]) else None


def _holder(block: Object, editor: Editor) -> Object:
    edited = editor.fields(without(block, "content"), _BLOCK_SETTINGS)
    if block.get("content") is not None:
        edited["content"] = edit_content(block["content"], editor, _block)
    # A search result needs its title and source, even if they were withheld.
    return {key: EMPTY for key in ("title", "source") if key in block} | edited


def _document(block: Object, editor: Editor) -> Object:
    source = as_object(block.get("source"), "a document's source")
    if kind_of(source) == "text":
        text = editor.text(as_string(source.get("data"), "a document's data"))
        source = pick(source, "type", "media_type") | {"data": text or EMPTY}
    elif kind_of(source) == "content":
        source = {"type": "content", "content": edit_content(source.get("content"), editor, _block)}
    else:
        return attachment(block, editor)
    return editor.fields(without(block, "source"), _BLOCK_SETTINGS) | {"source": source}
