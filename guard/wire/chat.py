"""OpenAI's Chat Completions: requests and whole replies."""

from guard.wire.api import Reply
from guard.wire.content import (
    EMPTY,
    TEXT_KINDS,
    attachment,
    citations,
    edit_content,
    editor_for,
    last_user_text,
    refusal,
    require_messages,
    texts_of,
)
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, without
from guard.wire.editor import Editor
from guard.wire.failures import malformed
from guard.wire.logprobs import matching_logprobs

ENVELOPE = ("id", "object", "created", "model", "system_fingerprint", "service_tier", "prompt_filter_results")
# What a reply's message may hold besides its content. Compatible servers add the last two.
ASIDES = ("refusal", "reasoning_content", "reasoning")
_SCHEMAS = ("tools", "functions", "response_format")
_HOSTED = ("web_search_options", "data_sources")
_SETTINGS = frozenset({
    "audio", "frequency_penalty", "function_call", "logit_bias", "logprobs", "max_completion_tokens",
    "max_tokens", "min_p", "modalities", "model", "n", "parallel_tool_calls", "presence_penalty",
    "prompt_cache_retention", "reasoning_effort", "repetition_penalty", "seed", "service_tier", "store",
    "stream", "stream_options", "temperature", "tool_choice", "top_k", "top_logprobs", "top_p", "verbosity",
})  # fmt: skip


def edit_request(body: Object, editor: Editor) -> Object:
    for key in _HOSTED:
        if body.get(key) is not None:
            editor.require_hosted(key)
    for tool in as_objects(body.get("tools"), "tools"):
        if kind_of(tool, "function") not in ("function", "custom"):
            editor.require_hosted(kind_of(tool))
    edited = editor.fields(without(body, "messages", *_SCHEMAS), _SETTINGS)
    edited["messages"] = [
        _message(message, editor_for(message, editor)) for message in require_messages(body)
    ]
    return edited | {key: editor.schema(body[key]) for key in _SCHEMAS if key in body}


def last_said(body: Object) -> str:
    return last_user_text(require_messages(body))


def edit_reply(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("choices"), list):
        raise malformed()
    choices = [_choice(choice, reply) for choice in as_objects(body["choices"], "choices")]
    if reply.turn.blocked:
        reply.released.clear()
        choices = [_notice(choice, reply) for choice in choices]
    return pick(body, *ENVELOPE, "usage") | {"choices": choices}


def edit_calls(message: Object, editor: Editor) -> Object:
    """The calls that the model made, as the fields of a message."""
    edited: Object = {}
    calls = []
    for call in as_objects(message.get("tool_calls"), "tool_calls"):
        kind = "custom" if call.get("custom") else "function"
        if target := _target(call.get(kind), editor):
            calls.append(pick(call, "id") | {"type": kind, kind: target})
    if calls:
        edited["tool_calls"] = calls
    if legacy := _target(message.get("function_call"), editor):
        edited["function_call"] = legacy
    return edited


def content_of(message: Object) -> str:
    """The text of a reply's message. Some servers give parts; audio is stood in for by its transcript."""
    content = message.get("content")
    if isinstance(content, list):
        return "".join(texts_of([p for p in as_objects(content, "content") if kind_of(p) in TEXT_KINDS]))
    audio = as_object(message.get("audio") or {}, "audio")
    return as_string(content, "content") or as_string(audio.get("transcript"), "transcript")


def finish_reason(choice: Object, calls: Object) -> object:
    reason = pick(choice, "finish_reason").get("finish_reason")
    return "stop" if reason in ("tool_calls", "function_call") and not calls else reason


def _message(message: Object, editor: Editor) -> Object:
    rest = without(message, "content", "tool_calls", "function_call", "audio", "name")
    edited = editor.fields(rest, ("role", "tool_call_id", "cache_control"))
    if name := as_string(message.get("name"), "a message's name"):
        # Providers allow no spaces in a name, so it is kept whole or left out.
        edited |= {"name": name} if editor.role == "tool" or editor.allows_tool(name) else {}
    if "content" in message:
        edited["content"] = edit_content(message["content"], editor, _part)
    if message.get("tool_calls"):
        edited["tool_calls"] = [
            _past_call(call, editor) for call in as_objects(message["tool_calls"], "tool_calls")
        ]
    if message.get("function_call"):
        edited["function_call"] = _past_target(message["function_call"], editor)
    if message.get("audio"):
        if editor.keeps_uninspectable():
            edited["audio"] = pick(as_object(message["audio"], "audio"), "id")
        elif not edited.get("content"):
            edited["content"] = EMPTY
    return edited


def _part(part: Object, editor: Editor) -> Object | None:
    return refusal(part, editor) if kind_of(part) == "refusal" else attachment(part, editor)


def _past_call(call: Object, editor: Editor) -> Object:
    targets = {kind: _past_target(call[kind], editor) for kind in ("function", "custom") if call.get(kind)}
    return editor.fields(without(call, "function", "custom"), ("id", "type", "index")) | targets


def _past_target(value: object, editor: Editor) -> Object:
    target = as_object(value, "a tool call")
    return editor.fields(without(target, "arguments", "input"), ("name",)) | _payload(target, editor)


def _target(value: object, editor: Editor) -> Object | None:
    if not value:
        return None
    target = as_object(value, "a tool call")
    name = as_string(target.get("name"), "a tool's name")
    return {"name": name} | _payload(target, editor) if editor.allows_tool(name) else None


def _payload(target: Object, editor: Editor) -> Object:
    if "input" in target:
        return {"input": editor.text(as_string(target["input"], "a tool call's input"))}
    arguments = target.get("arguments")
    if isinstance(arguments, dict):
        return {"arguments": editor.data(arguments)}
    return {"arguments": editor.arguments(as_string(arguments, "a tool call's arguments"))}


def _choice(choice: Object, reply: Reply) -> Object:
    editor, message = reply.editor, as_object(choice.get("message"), "a choice's message")
    said = content_of(message)
    text, calls = editor.text(said), edit_calls(message, editor)
    asides = {key: editor.text(message[key]) or None for key in ASIDES if isinstance(message.get(key), str)}
    content = text or (None if calls or message.get("content") is None else "")
    edited: Object = {"role": "assistant", "content": content, "refusal": None} | asides | calls
    result = pick(choice, "index", "content_filter_results") | {"message": edited, "logprobs": None}
    result["finish_reason"] = finish_reason(choice, calls)
    had_answer = said.strip() or any(message.get(key) for key in ("refusal", "tool_calls", "function_call"))
    if had_answer and not (text.strip() or calls or edited["refusal"]):
        return _notice(result, reply)
    reply.released.append(text)
    if text == said:
        _add_unchanged_extras(choice, result, editor)
    return result


def _add_unchanged_extras(choice: Object, result: Object, editor: Editor) -> None:
    """What points into the text, or repeats it, is kept only while the text is as it was."""
    message, edited = choice["message"], result["message"]
    if message.get("annotations") is not None:
        edited["annotations"] = citations(message["annotations"], editor)
    if message.get("audio") and editor.uninspectable == "pass" and not message.get("content"):
        edited["audio"] = pick(message["audio"], "id", "expires_at")
        edited["audio"] |= {"data": message["audio"].get("data"), "transcript": edited["content"]}
    unchanged = all(edited.get(key) == (message.get(key) or None) for key in (*ASIDES, "tool_calls"))
    if choice.get("logprobs") and unchanged:
        entries = as_object(choice["logprobs"], "logprobs").get("content")
        if kept := matching_logprobs(entries, edited["content"] or "", editor):
            result["logprobs"] = {"content": kept, "refusal": None}


def _notice(choice: Object, reply: Reply) -> Object:
    message = {"role": "assistant", "content": reply.notice(), "refusal": None}
    return pick(choice, "index") | {"message": message, "logprobs": None, "finish_reason": "stop"}
