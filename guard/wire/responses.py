"""OpenAI's Responses: whole replies, and the items that they are made of."""

from itertools import groupby
from typing import Any

from guard.wire.content import EMPTY, TEXT_KINDS
from guard.wire.documents import Object, as_objects, as_string, is_token, kind_of, pick, texts_of, without
from guard.wire.failures import malformed, reported
from guard.wire.later import OMIT, settle
from guard.wire.logprobs import matching_logprobs
from guard.wire.records import strings_in
from guard.wire.reply import Reply

_ENVELOPE = (
    "id", "object", "created_at", "completed_at", "status", "model", "usage", "incomplete_details",
    "background", "billing", "frequency_penalty", "max_output_tokens", "max_tool_calls", "moderation",
    "parallel_tool_calls", "presence_penalty", "previous_response_id", "prompt_cache_options",
    "prompt_cache_retention", "reasoning", "service_tier", "store", "temperature", "tool_choice",
    "tool_usage", "top_logprobs", "top_p", "truncation",
)  # fmt: skip
# A response repeats these from the request, with defaults filled in and credentials hidden.
_ECHOED = (
    "instructions",
    "metadata",
    "prompt",
    "prompt_cache_key",
    "safety_identifier",
    "text",
    "tools",
    "user",
)
_CREDENTIALS = ("authorization", "headers")
_ITEM = ("type", "id", "call_id", "namespace", "role", "status", "phase")
_OPAQUE_FIELDS = frozenset({"file_data", "file_id", "file_url", "image_url"})
# The field of each kind of call that holds the model's words.
PAYLOADS = {"function_call": "arguments", "custom_tool_call": "input"}
# The calls of the provider's own design that the caller runs.
_BUILT_IN_CALLS = (
    "apply_patch_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "mcp_approval_request",
)


def edit_reply(body: Object, reply: Reply) -> Object:
    items = _output_of(body)
    kept = settle([edit_item(item, reply) for item in items])
    if reply.turn.blocked or (any(map(is_answer, items)) and not any(map(is_answer, kept))):
        kept = [own_message(reply, [notice_part(reply)])]
    else:
        reply.released += map(_text_of, kept)
        if remark := reply.remark(after_text=any(reply.released)):
            kept.append(own_message(reply, [text_part(remark)]))
    return finished(body, kept, reply)


def edit_compacted(body: Object, reply: Reply) -> Object:
    """The request's own messages, and a sealed summary of the rest."""
    known = set(strings_in(reply.request))
    kept = [
        item if kind_of(item) == "message" and _is_echo(item, known, reply) else edit_item(item, reply)
        for item in _output_of(body)
    ]
    return finished(body, [] if reply.turn.blocked else settle(kept), reply)


def envelope(response: Object, reply: Reply) -> Object:
    known = set(strings_in(reply.request))
    result = reply.fields(without(response, "output", "output_text", "error", *_ECHOED), _ENVELOPE)
    for key in (key for key in _ECHOED if key in response):
        result[key] = response[key] if _is_echo(response[key], known, reply) else _as_sent(key, reply)
    if response.get("error"):
        failure = reported(502, {"error": response["error"]})
        reply.explain(failure)
        result["error"] = {"code": failure.code or "server_error", "message": failure.message}
    elif "error" in response:
        result["error"] = None
    return result | {"output": []}


def finished(response: Object, output: list[Object], reply: Reply) -> Object:
    """The last form of a response. What it names may be resumed from here on, by this audience."""
    result = envelope(response, reply) | {"output": output} | reply.report()
    if "output_text" in response:
        result["output_text"] = "".join(map(_text_of, output))
    own_id = own_message(reply, [])["id"]
    reply.remember(result.get("id"), *(item.get("id") for item in output if item.get("id") != own_id))
    for item in output:
        if kind_of(item) in PAYLOADS and isinstance(item.get("call_id"), str):
            reply.held_calls[item["call_id"]] = item["name"]
    reply.held_response = as_string(result.get("id"), "id")
    for item in as_objects(response.get("output"), "output"):
        call = item.get("call_id")
        if kind_of(item) in PAYLOADS and is_token(call) and call not in reply.held_calls:
            reply.held_not_run[str(call)] = item["type"]
    return result


def edit_item(item: Object, reply: Reply) -> Any:
    """An item of a reply, or `OMIT`."""
    kind = kind_of(item)
    if kind == "message":
        parts = as_objects(item.get("content"), "content")
        content = _content(parts, reply)
        return message_item(item, reply) | {"content": content} if content or not parts else OMIT
    if kind in PAYLOADS:
        return _call(item, reply)
    if not kind or (is_opaque(item) and reply.prompt.uninspectable != "pass"):
        return OMIT
    if kind == "reasoning" and not _reasoning_passes(item, reply):
        return OMIT
    # Definitions of tools are the operator's, and an image cannot be read.
    unread = {"tool_search_output": "tools", "mcp_list_tools": "tools", "image_generation_call": "result"}
    skipped = ("summary", "content") if kind == "reasoning" else (unread.get(kind, ""),)
    if reply.whole(without(item, *skipped)) is OMIT:
        return reply.withhold(kind) if kind in _BUILT_IN_CALLS else OMIT
    if kind == "tool_search_output":
        reply.prompt.offer(as_objects(item.get("tools"), "tools"))
    return item


def is_opaque(value: object) -> bool:
    if isinstance(value, list):
        return any(map(is_opaque, value))
    return isinstance(value, dict) and (
        value.get("type") == "image_generation_call"
        or any(
            (key in _OPAQUE_FIELDS and isinstance(item, str) and item) or is_opaque(item)
            for key, item in value.items()
        )
    )


def is_answer(item: Object) -> bool:
    if kind_of(item) != "message":
        return kind_of(item) in (*PAYLOADS, *_BUILT_IN_CALLS)
    parts = as_objects(item.get("content"), "content")
    return any(text.strip() for key in ("text", "refusal") for text in texts_of(parts, key))


def message_item(item: Object, reply: Reply) -> Object:
    return reply.fields(without(item, "content"), _ITEM)


def own_message(reply: Reply, content: list[Object]) -> Object:
    item = {"type": "message", "role": "assistant", "status": "completed", "id": f"msg_{reply.turn.id}"}
    return item | {"content": content}


def notice_part(reply: Reply, after_text: bool = False) -> Object:
    if reply.is_structured:
        return {"type": "refusal", "refusal": reply.notice()}
    return text_part(reply.notice(after_text))


def text_part(text: str) -> Object:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def refusal(part: Object, reply: Reply) -> Object | None:
    text = reply.text(as_string(part.get("refusal"), "refusal"))
    return {"type": "refusal", "refusal": text} if text else None


def _output_of(body: Object) -> list[Object]:
    if not isinstance(body.get("output"), list):
        raise reported(502, body) if body.get("error") else malformed()
    return as_objects(body["output"], "output")


def _text_of(item: Object) -> str:
    return "".join(texts_of(item["content"])) if kind_of(item) == "message" else ""


def _is_echo(value: object, known: set[str], reply: Reply) -> bool:
    """Whether it holds only keywords, what the request held, and text that passes."""
    new = [text for text in strings_in(value) if text not in known and not is_token(text)]
    return bool(settle(reply.editor.passes(new)))


def _as_sent(key: str, reply: Reply) -> object:
    if key != "tools":
        return reply.request.get(key)
    return [without(tool, *_CREDENTIALS) for tool in as_objects(reply.request.get("tools"), "tools")]


def _reasoning_passes(item: Object, reply: Reply) -> bool:
    """It is kept whole or dropped: its id and its encrypted form stand for the unedited text."""
    for key in ("summary", "content"):
        parts = as_objects(item.get(key), key)
        if settle(reply.editor.run(texts := texts_of(parts))) != texts:
            return False
        if reply.whole([without(part, "text") for part in parts]) is OMIT:
            return False
    return True


def _content(parts: list[Object], reply: Reply) -> list[Object]:
    kept: list[Any] = []
    for kind, grouped in groupby(parts, kind_of):
        group = list(grouped)
        if kind == "refusal":
            kept += filter(None, (refusal(part, reply) for part in group))
        elif kind in TEXT_KINDS:
            texts = reply.parts(texts_of(group))
            kept += (_text(part, text, reply) for part, text in zip(group, texts, strict=True))
        elif reply.prompt.uninspectable == "pass" or not is_opaque(group):
            kept += map(reply.whole, group)
    return list(settle(kept))


def _text(part: Object, text: str, reply: Reply) -> Any:
    if text != part.get("text"):
        if kind_of(part) != "output_text":
            return pick(part, "type") | {"text": text or EMPTY}
        return text_part(text) if text else OMIT
    edited: Object = {"text": text}
    if part.get("annotations"):
        edited["annotations"] = reply.sources(part["annotations"])
    if part.get("logprobs"):
        edited["logprobs"] = matching_logprobs(part["logprobs"], text, reply.editor) or []
    return reply.fields(without(part, *edited), ("type",)) | edited


def _call(item: Object, reply: Reply) -> Any:
    name, key = as_string(item.get("name"), "a tool's name"), PAYLOADS[item["type"]]
    check = reply.encoded_call if key == "arguments" else reply.call
    payload = check(name, as_string(item.get(key), key))
    if payload is OMIT:
        return OMIT
    return reply.fields(without(item, "name", key), _ITEM) | {"name": name, key: payload}
