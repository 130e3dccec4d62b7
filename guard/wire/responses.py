"""OpenAI's Responses: whole replies, and the items that they are made of."""

from itertools import groupby

from guard.wire.api import Reply
from guard.wire.content import passes_whole, refusal, reply_texts, texts_of
from guard.wire.documents import Object, as_objects, as_string, is_sealed, kind_of, pick
from guard.wire.editor import Editor, state_id
from guard.wire.failures import malformed, reported
from guard.wire.logprobs import matching_logprobs

_ENVELOPE = (
    "id", "object", "created_at", "completed_at", "status", "model", "usage", "incomplete_details",
    "background", "max_output_tokens", "max_tool_calls", "parallel_tool_calls", "previous_response_id",
    "reasoning", "service_tier", "store", "temperature", "tool_choice", "top_logprobs", "top_p", "truncation",
)  # fmt: skip
# A response repeats these from the request. They are taken from ours, which is already checked.
_ECHOED: Object = {
    "instructions": None, "metadata": {}, "prompt_cache_key": None, "safety_identifier": None,
    "text": {"format": {"type": "text"}}, "tools": [], "user": None,
}  # fmt: skip
_OPAQUE_FIELDS = frozenset({"encrypted_content", "file_data", "file_id", "file_url", "image_url"})
# The field of each kind of call that holds the model's words.
PAYLOADS = {"function_call": "arguments", "custom_tool_call": "input"}


def edit_reply(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("output"), list):
        raise reported(502, body) if body.get("error") else malformed()
    items = as_objects(body["output"], "output")
    kept = [item for item in (edit_item(item, reply.editor) for item in items) if item]
    if reply.turn.blocked or (any(map(is_answer, items)) and not any(map(is_answer, kept))):
        kept = [notice_item(reply) | {"content": [text_part(reply.notice())]}]
    else:
        reply.released += [text_of(item) for item in kept]
    return finished(body, kept, reply)


def envelope(response: Object, reply: Reply) -> Object:
    echoed = {key: reply.request.get(key, default) for key, default in _ECHOED.items()}
    error = response.get("error") and reported(502, response)
    reason = {"code": error.code or "server_error", "message": error.message} if error else None
    return pick(response, *_ENVELOPE) | echoed | {"error": reason, "output": []}


def finished(response: Object, output: list[Object], reply: Reply) -> Object:
    """The last form of a response. What it names may be resumed from here on, by this audience."""
    result = envelope(response, reply) | {"output": output}
    references = [
        result.get("id"),
        *(item.get(key) for item in output for key in ("id", "encrypted_content")),
    ]
    for reference in references:
        if isinstance(reference, str):
            reply.editor.remember(state_id(reference))
    return result


def edit_item(item: Object, editor: Editor) -> Object | None:
    """An item of a reply. None leaves it out."""
    kind = kind_of(item)
    if kind == "message":
        content = _content(as_objects(item.get("content"), "content"), editor)
        return message_item(item) | {"content": content} if content else None
    if kind == "reasoning":
        return reasoning(item, editor)
    if kind == "compaction":
        sealed = item.get("encrypted_content")
        return pick(item, "type", "id") | {"encrypted_content": sealed} if is_sealed(sealed) else None
    if kind in PAYLOADS:
        return _call(item, editor)
    if not kind or (is_opaque(item) and editor.uninspectable != "pass"):
        return None
    visible = item | {"result": None} if kind == "image_generation_call" else item
    return item if passes_whole(visible, editor) else None


def reasoning(item: Object, editor: Editor) -> Object | None:
    """Kept whole or dropped: its id and its encrypted form stand for the unedited text."""
    kept: Object = pick(item, "type", "id", "status") | {"summary": []}
    for key in ("summary", "content"):
        parts = as_objects(item.get(key), key)
        texts = texts_of(parts)
        if editor.run(texts) != texts:
            return None
        if parts:
            kept[key] = [pick(part, "type") | {"text": text} for part, text in zip(parts, texts, strict=True)]
    if sealed := as_string(item.get("encrypted_content"), "encrypted_content"):
        kept["encrypted_content"] = sealed
    return kept if is_sealed(sealed) else None


def is_opaque(value: object) -> bool:
    if isinstance(value, list):
        return any(map(is_opaque, value))
    return isinstance(value, dict) and (
        value.get("type") == "image_generation_call"
        or any((key in _OPAQUE_FIELDS and item) or is_opaque(item) for key, item in value.items())
    )


def is_answer(item: Object) -> bool:
    if kind_of(item) != "message":
        return kind_of(item) in PAYLOADS
    parts = as_objects(item.get("content"), "content")
    return any(text.strip() for key in ("text", "refusal") for text in texts_of(parts, key))


def text_of(item: Object) -> str:
    return "".join(texts_of(item["content"])) if item["type"] == "message" else ""


def message_item(item: Object) -> Object:
    return {"type": "message", "role": "assistant", "status": "completed"} | pick(
        item, "id", "status", "phase"
    )


def notice_item(reply: Reply) -> Object:
    return message_item({"id": f"msg_{reply.turn.id}"})


def text_part(text: str) -> Object:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _content(parts: list[Object], editor: Editor) -> list[Object]:
    kept: list[Object] = []
    for kind, group in groupby(parts, kind_of):
        if kind == "refusal":
            kept += filter(None, (refusal(part, editor) for part in group))
        elif kind == "output_text":
            for part, edited in reply_texts(list(group), editor, "annotations"):
                logprobs = matching_logprobs(part.get("logprobs"), edited["text"], editor)
                kept.append({"type": kind, "logprobs": logprobs or []} | edited)
    return kept


def _call(item: Object, editor: Editor) -> Object | None:
    name, key = as_string(item.get("name"), "a tool's name"), PAYLOADS[item["type"]]
    if not editor.allows_tool(name):
        return None
    edit = editor.arguments if key == "arguments" else editor.text
    payload = edit(as_string(item.get(key), key))
    return pick(item, "type", "id", "call_id", "namespace", "status") | {"name": name, key: payload}
