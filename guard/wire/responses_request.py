"""OpenAI's Responses: requests."""

from functools import partial
from typing import Any

from guard.core.errors import InvalidInput
from guard.wire.content import attachment, edit_content, editor_for, in_order, refusal
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, without
from guard.wire.later import OMIT, Later, only_if, then
from guard.wire.prompt import Prompt, PromptEditor
from guard.wire.responses import is_opaque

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
    "moderation", "parallel_tool_calls", "previous_response_id", "prompt_cache_options",
    "prompt_cache_retention", "provider", "reasoning", "service_tier", "store", "stream", "stream_options",
    "temperature", "tool_choice", "top_logprobs", "top_p", "truncation",
})  # fmt: skip
_ITEM_SETTINGS = (
    "type", "id", "call_id", "name", "namespace", "role", "status", "phase", "approval_request_id",
    "execution",
)  # fmt: skip
_NOT_RUN = "This call was not run: its arguments may not be shared with those who would read them."
_TOOL_LISTS = ("additional_tools", "mcp_list_tools", "tool_search_output")


def edit_request(body: Object, editor: PromptEditor) -> Object:
    prompt = editor.prompt
    _offer(body.get("tools"), prompt)
    _require_known_state(body, prompt)
    prompt.expect(as_object(body.get("text") or {}, "text").get("format"))
    given = [key for key in ("input", "instructions", "prompt") if body.get(key) is not None]
    edited = editor.fields(without(body, *given, *_SCHEMAS), _SETTINGS)
    if "instructions" in given:
        edited["instructions"] = editor.text(as_string(body["instructions"], "instructions"))
    if "prompt" in given:
        edited["prompt"] = _stored_prompt(as_object(body["prompt"], "prompt"), editor)
    if isinstance(body.get("input"), str):
        edited["input"] = edit_content(body["input"], editor.speaking_as("user"), _part)
    elif "input" in given:
        items = as_objects(body["input"], "input that is not a string")
        edited["input"] = then(
            tuple(_item(item, at) for item, at in in_order(items, editor)), partial(_consistent, items)
        )
    if not_run := body.get("previous_response_id") and prompt.not_run(body["previous_response_id"]):
        edited["input"] = then(edited.get("input", []), partial(_after_withheld_calls, not_run))
    return edited | {key: body[key] for key in _SCHEMAS if key in body}


def _offer(given: object, prompt: Prompt) -> None:
    for tool in as_objects(given, "tools"):
        if kind_of(tool) == "namespace":
            _offer(tool.get("tools"), prompt)
        elif _is_run_by_caller(tool):
            prompt.offer([tool])
        else:
            prompt.require_hosted(kind_of(tool))


def _is_run_by_caller(tool: Object) -> bool:
    if kind_of(tool) == "shell":
        return isinstance(place := tool.get("environment"), dict) and place.get("type") == "local"
    return kind_of(tool) in _CLIENT_TOOLS or (kind_of(tool), tool.get("execution")) == (
        "tool_search",
        "client",
    )


def _require_known_state(body: Object, prompt: Prompt) -> None:
    if body.get("background"):
        raise InvalidInput("background responses are fetched by a route that the guard does not serve")
    if body.get("previous_response_id") is not None:
        prompt.require_state(body["previous_response_id"], "previous_response_id")
    if body.get("conversation") is not None:
        # The guard makes none, and anyone with the provider's key can add to one unseen.
        raise InvalidInput(
            "conversation names state held by the provider that this guard did not produce; "
            "use previous_response_id, or send the history in the request",
            code="unknown_state",
        )


def _stored_prompt(stored: Object, editor: PromptEditor) -> Object:
    if editor.prompt.uninspectable != "pass":
        raise InvalidInput(
            "a stored prompt cannot be inspected; use instructions, or set GUARD_UNINSPECTABLE to pass",
            code="unknown_state",
        )
    editor.prompt.has_unseen_context = True
    return editor.fields(stored, ("id", "version"))


def _after_withheld_calls(calls: dict[str, str], given: str | list[Object]) -> list[Object]:
    """The provider still holds those calls, and refuses to go on until each has an output."""
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    outputs = [
        {"type": f"{kind}_output", "call_id": call, "output": _NOT_RUN} for call, kind in calls.items()
    ]
    return outputs + items


def _consistent(given: list[Object], items: tuple[Any, ...]) -> list[Object]:
    """The provider refuses an item's id without the reasoning that came with it, and the reverse."""
    is_orphaned = (
        _kind(before) == "reasoning" and after.get("id") and not left.get("id")
        for before, after, left in zip(given, given[1:], items[1:], strict=False)
    )
    if all(item is not OMIT for item in items) and not any(is_orphaned):
        return list(items)
    return [
        item if _kind(item) in ("item_reference", "compaction") else without(item, "id")
        for item in items
        if item is not OMIT and _kind(item) != "reasoning"
    ]


def _kind(item: Object) -> str:
    return kind_of(item, "message" if "role" in item else "item_reference")


def _item(item: Object, editor: PromptEditor) -> Any:
    kind, prompt, label = _kind(item), editor.prompt, item.get("guard")
    reference = as_string(item.get("id"), "an item's id")
    if kind == "item_reference":
        prompt.require_state(item.get("id"), "an item_reference")
        return pick(item, "type") | {"id": reference}
    if kind == "compaction":
        prompt.require_state(item.get("encrypted_content"), "a compaction item")
        return pick(item, "type", "id", "created_by") | {"encrypted_content": item["encrypted_content"]}
    if kind == "reasoning":
        return editor.speaking_as("assistant", label).sealed(
            without(item, "guard"), *filter(None, [reference])
        )
    rest = without(item, "id") if reference else item
    if kind == "message":
        edited = _message(rest, editor_for(item, editor))
    else:
        edited = _tool_item(
            rest, editor.speaking_as("assistant" if kind.endswith("_call") else "tool", label)
        )
    if edited is OMIT or not reference:
        return edited
    # The provider could look up what it stored under that id.
    return edited | {"id": only_if(Later(lambda: prompt.resumes(reference)), reference)}


def _message(item: Object, editor: PromptEditor) -> Object:
    kind = "output_text" if editor.origin.role == "assistant" else "input_text"
    content = edit_content(item.get("content"), editor, _part, kind)
    return editor.fields(without(item, "content"), _ITEM_SETTINGS) | {"content": content}


def _tool_item(item: Object, editor: PromptEditor) -> Any:
    kind, prompt = item["type"], editor.prompt
    payload: Object = {}
    if kind in ("function_call", "custom_tool_call"):
        prompt.note_call(item.get("call_id"), item.get("name"))
        key, edit = ("arguments", editor.arguments) if kind == "function_call" else ("input", editor.text)
        payload[key] = edit(as_string(item.get(key), key))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        source = editor.returned_by(prompt.tool_of(item.get("call_id")))
        payload["output"] = edit_content(item.get("output"), source, _part, "input_text")
    elif kind in _TOOL_LISTS:
        if kind != "mcp_list_tools":
            _offer(item.get("tools"), prompt)
        payload["tools"] = as_objects(item.get("tools"), "tools")
    elif is_opaque(item):
        return without(item, "guard") if prompt.keeps_uninspectable() else OMIT
    elif kind.endswith("_call_output"):
        editor = editor.returned_by(kind.removesuffix("_call_output"))
    return editor.fields(without(item, *payload), _ITEM_SETTINGS) | payload


def _part(part: Object, editor: PromptEditor) -> Any:
    if kind_of(part) == "refusal":
        return refusal(part, editor)
    return attachment(part, editor, "output_text" if editor.origin.role == "assistant" else "input_text")
