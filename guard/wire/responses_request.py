"""OpenAI's Responses: requests."""

from guard.core.errors import InvalidInput
from guard.wire.content import attachment, edit_content, editor_for, last_user_text, refusal
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, without
from guard.wire.editor import Editor, state_id
from guard.wire.responses import is_opaque, reasoning

# Tools that the caller runs.
_CLIENT_TOOLS = (
    "function",
    "custom",
    "namespace",
    "apply_patch",
    "computer",
    "computer_use_preview",
    "local_shell",
)
_SCHEMAS = ("tools", "text")
_SETTINGS = frozenset({
    "background", "context_management", "include", "max_output_tokens", "max_tool_calls", "model",
    "parallel_tool_calls", "previous_response_id", "prompt_cache_retention", "reasoning", "service_tier",
    "store", "stream", "stream_options", "temperature", "tool_choice", "top_logprobs", "top_p", "truncation",
})  # fmt: skip
_ITEM_SETTINGS = (
    "type",
    "id",
    "call_id",
    "name",
    "namespace",
    "role",
    "status",
    "phase",
    "approval_request_id",
)


def edit_request(body: Object, editor: Editor) -> Object:
    _require_client_tools(body.get("tools"), editor)
    _require_known_state(body, editor)
    edited = editor.fields(without(body, "input", "instructions", "prompt", *_SCHEMAS), _SETTINGS)
    if body.get("instructions") is not None:
        edited["instructions"] = editor.text(as_string(body["instructions"], "instructions"))
    if body.get("prompt") is not None:
        edited["prompt"] = _stored_prompt(as_object(body["prompt"], "prompt"), editor)
    if isinstance(body.get("input"), str):
        edited["input"] = edit_content(body["input"], editor.speaking_as("user"), _part)
    elif body.get("input") is not None:
        edited["input"] = _items(as_objects(body["input"], "input that is not a string"), editor)
    return edited | {key: editor.schema(body[key]) for key in _SCHEMAS if key in body}


def last_said(body: Object) -> str:
    given = body.get("input")
    return (
        given if isinstance(given, str) else last_user_text(as_objects(given, "input that is not a string"))
    )


def _require_client_tools(tools: object, editor: Editor) -> None:
    for tool in as_objects(tools, "tools"):
        is_local_shell = kind_of(tool) == "shell" and tool.get("environment") == {"type": "local"}
        if kind_of(tool) not in _CLIENT_TOOLS and not is_local_shell:
            editor.require_hosted(kind_of(tool))
        _require_client_tools(tool.get("tools"), editor)


def _require_known_state(body: Object, editor: Editor) -> None:
    if body.get("background"):
        raise InvalidInput("background responses are fetched by a route that the guard does not serve")
    if body.get("previous_response_id") is not None:
        editor.require_state(body["previous_response_id"], "previous_response_id")
    if body.get("conversation") is not None:
        # The guard makes none, and anyone with the provider's key can add to one unseen.
        raise InvalidInput(
            "conversation names state held by the provider that this guard did not produce; "
            "use previous_response_id, or send the history in the request",
            code="unknown_state",
        )


def _stored_prompt(prompt: Object, editor: Editor) -> Object:
    if editor.uninspectable != "pass":
        raise InvalidInput(
            "a stored prompt cannot be inspected; use instructions, or set GUARD_UNINSPECTABLE to pass",
            code="unknown_state",
        )
    variables = as_object(prompt.get("variables") or {}, "prompt.variables")
    return pick(prompt, "id", "version") | {"variables": editor.data(variables)}


def _items(items: list[Object], editor: Editor) -> list[Object]:
    edited = [_item(item, editor) for item in items]
    kept = [item for item in edited if item is not None]
    if len(kept) == len(edited):
        return kept
    # The provider refuses an item's id without the reasoning that came with it, and the reverse.
    return [
        item if item.get("type") in ("item_reference", "compaction") else without(item, "id")
        for item in kept
        if item.get("type") != "reasoning"
    ]


def _item(item: Object, editor: Editor) -> Object | None:
    kind = kind_of(item, "message" if "role" in item else "item_reference")
    if kind == "item_reference":
        editor.require_state(item.get("id"), "an item_reference")
        return {"type": kind, "id": item["id"]}
    if kind == "compaction":
        editor.require_state(item.get("encrypted_content"), "a compaction item")
        return pick(item, "type", "id") | {"encrypted_content": item["encrypted_content"]}
    if kind == "reasoning":
        references = [as_string(item[key], key) for key in ("id", "encrypted_content") if item.get(key)]
        is_known = all(editor.may_resume(state_id(reference)) for reference in references)
        return reasoning(item, editor.speaking_as("assistant", item.get("guard"))) if is_known else None
    if item.get("id") is not None and not editor.may_resume(state_id(as_string(item["id"], "an item's id"))):
        # The provider could look up what it stored under that id.
        item = without(item, "id")
    if kind == "message":
        return _message(item, editor_for(item, editor))
    _require_client_tools(item.get("tools") if kind != "mcp_list_tools" else None, editor)
    return _tool_item(
        item, editor.speaking_as("assistant" if kind.endswith("_call") else "tool", item.get("guard"))
    )


def _message(item: Object, editor: Editor) -> Object:
    kind = "output_text" if editor.role == "assistant" else "input_text"
    content = edit_content(item.get("content"), editor, _part, kind)
    return editor.fields(without(item, "content"), _ITEM_SETTINGS) | {"content": content}


def _tool_item(item: Object, editor: Editor) -> Object | None:
    kind = item["type"]
    if kind in ("function_call_output", "custom_tool_call_output"):
        payload = {"output": edit_content(item.get("output"), editor, _part, "input_text")}
    elif kind == "function_call":
        payload = {"arguments": editor.arguments(as_string(item.get("arguments"), "arguments"))}
    elif kind == "custom_tool_call":
        payload = {"input": editor.text(as_string(item.get("input"), "input"))}
    elif is_opaque(item):
        return without(item, "guard") if editor.keeps_uninspectable() else None
    else:
        payload = {}
    return editor.fields(without(item, *payload), _ITEM_SETTINGS) | payload


def _part(part: Object, editor: Editor) -> Object | None:
    if kind_of(part) == "refusal":
        return refusal(part, editor)
    return attachment(part, editor, "output_text" if editor.role == "assistant" else "input_text")
