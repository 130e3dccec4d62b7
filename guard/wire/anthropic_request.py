"""Anthropic's Messages: requests."""

from typing import Any

from guard.wire.content import (
    EMPTY,
    attachment,
    edit_content,
    editor_for,
    in_order,
    never_empty,
    require_messages,
)
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, without
from guard.wire.later import then
from guard.wire.prompt import PromptEditor
from guard.wire.sealed import seals_in

# Tools that the provider defines and the caller runs.
_CLIENT_TOOLS = ("custom", "bash_", "computer_", "memory_", "text_editor_")
_SCHEMAS = ("tools", "mcp_servers", "output_config", "output_format")
_SETTINGS = frozenset({
    "cache_control", "container", "context_management", "inference_geo", "max_tokens", "model",
    "service_tier", "speed", "stream", "temperature", "thinking", "tool_choice", "top_k", "top_p",
})  # fmt: skip
_BLOCK_SETTINGS = (
    "type", "id", "name", "tool", "tool_name", "tool_use_id", "is_error", "cache_control", "citations",
    "caller",
)  # fmt: skip
# Blocks that only name one of the request's tools.
_TOOL_NAMES = ("tool_reference", "tool_addition", "tool_removal")


def edit_request(body: Object, editor: PromptEditor) -> Object:
    prompt, tools = editor.prompt, as_objects(body.get("tools"), "tools")
    for tool in tools:
        if not kind_of(tool, "custom").startswith(_CLIENT_TOOLS):
            prompt.require_hosted(kind_of(tool))
    if body.get("mcp_servers"):
        prompt.require_hosted("mcp")
    container = body.get("container")
    if reference := container.get("id") if isinstance(container, dict) else container:
        prompt.require_state(reference, "container")
    prompt.offer([tool for tool in tools if kind_of(tool, "custom").startswith(_CLIENT_TOOLS)])
    prompt.expect(as_object(body.get("output_config") or {}, "output_config").get("format"))
    prompt.expect(body.get("output_format"))
    edited = editor.fields(without(body, "messages", "system", *_SCHEMAS), _SETTINGS)
    if "system" in body:
        edited["system"] = edit_content(body["system"], editor, _block)
    edited["messages"] = [
        _message(message, editor_for(message, at)) for message, at in in_order(require_messages(body), editor)
    ]
    return edited | {key: body[key] for key in _SCHEMAS if key in body}


def _message(message: Object, editor: PromptEditor) -> Object:
    content = edit_content(message.get("content"), editor, _block)
    return editor.fields(without(message, "content"), ("role",)) | {"content": content}


def _block(block: Object, editor: PromptEditor) -> Any:
    kind = kind_of(block)
    if kind == "tool_use":
        editor.prompt.note_call(block.get("id"), block.get("name"))
        arguments = editor.data(block.get("input", {}))
        return editor.fields(without(block, "input"), _BLOCK_SETTINGS) | {"input": arguments}
    if kind == "tool_result":
        return _holder(block, editor.returned_by(editor.prompt.tool_of(block.get("tool_use_id"))))
    if kind == "search_result" or (kind == "compaction" and not any(seals_in(block))):
        return _holder(block, editor.speaking_as("assistant" if kind == "compaction" else "tool"))
    if kind == "document":
        return _document(block, editor.speaking_as("tool"))
    if kind in _TOOL_NAMES:
        return editor.fields(block, _BLOCK_SETTINGS)
    # The provider refuses a signed block that was edited, and the record of its own tools' work.
    is_hosted = editor.prompt.hosted_tools and kind.endswith(("_tool_use", "_tool_result"))
    if is_hosted or kind in ("thinking", "redacted_thinking", "compaction"):
        return editor.speaking_as("assistant").sealed(block)
    return attachment(block, editor)


def _holder(block: Object, editor: PromptEditor) -> Any:
    edited = editor.fields(without(block, "content"), _BLOCK_SETTINGS)
    if "content" in block:
        edited["content"] = edit_content(block["content"], editor, _block)
    # A search result needs its title and source, even if they were withheld.
    return then(edited, lambda left: {key: EMPTY for key in ("title", "source") if key in block} | left)


def _document(block: Object, editor: PromptEditor) -> Object:
    source = as_object(block.get("source"), "a document's source")
    if kind_of(source) == "text":
        text = {"data": never_empty(as_string(source.get("data"), "a document's data"), editor)}
    elif kind_of(source) == "content":
        text = {"content": edit_content(source.get("content"), editor, _block)}
    else:
        return attachment(block, editor)
    source = editor.fields(without(source, *text), ("type", "media_type")) | text
    return editor.fields(without(block, "source"), _BLOCK_SETTINGS) | {"source": source}
