"""OpenAI's Chat Completions: requests."""

from typing import Any

from guard.text.keys import key_words
from guard.wire.content import (
    EMPTY,
    attachment,
    edit_content,
    editor_for,
    in_order,
    refusal,
    require_messages,
)
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, without
from guard.wire.later import only_if, then
from guard.wire.prompt import PromptEditor

_SCHEMAS = ("tools", "functions", "response_format")
_HOSTED = ("web_search_options", "data_sources")
_SETTINGS = frozenset({
    "audio", "frequency_penalty", "function_call", "logit_bias", "logprobs", "max_completion_tokens",
    "max_tokens", "min_p", "modalities", "model", "models", "moderation", "n", "parallel_tool_calls",
    "presence_penalty", "prompt_cache_options", "prompt_cache_retention", "provider", "reasoning",
    "reasoning_effort", "repetition_penalty", "seed", "service_tier", "store", "stream", "stream_options",
    "temperature", "thinking", "tool_choice", "top_k", "top_logprobs", "top_p", "verbosity",
})  # fmt: skip


def edit_request(body: Object, editor: PromptEditor) -> Object:
    prompt, tools = editor.prompt, as_objects(body.get("tools"), "tools")
    for key in _HOSTED:
        if body.get(key) is not None:
            prompt.require_hosted(key)
    for tool in tools:
        if kind_of(tool, "function") not in ("function", "custom"):
            prompt.require_hosted(kind_of(tool))
    prompt.offer([*tools, *as_objects(body.get("functions"), "functions")])
    prompt.expect(body.get("response_format"))
    edited = editor.fields(without(body, "messages", *_SCHEMAS), _SETTINGS)
    edited["messages"] = [
        _message(message, editor_for(message, at)) for message, at in in_order(require_messages(body), editor)
    ]
    return edited | {key: body[key] for key in _SCHEMAS if key in body}


def _message(message: Object, editor: PromptEditor) -> Object:
    special = [key for key in ("tool_calls", "function_call", "audio", "name") if message.get(key)]
    edited = editor.fields(without(message, "content", *special), ("role", "tool_call_id", "cache_control"))
    name = as_string(message.get("name"), "a message's name")
    if editor.origin.role == "tool":
        edited |= {"name": name} if name else {}
        editor = editor.returned_by(editor.prompt.tool_of(message.get("tool_call_id")) or name)
    elif name:
        # Providers allow no spaces in a name, so it is kept whole or left out.
        edited["name"] = only_if(editor.allows(key_words(name)), name)
    if "content" in message:
        edited["content"] = edit_content(message["content"], editor, _part)
    if "tool_calls" in special:
        edited["tool_calls"] = [
            _call(call, editor) for call in as_objects(message["tool_calls"], "tool_calls")
        ]
    if "function_call" in special:
        edited["function_call"] = _target(message["function_call"], editor)
    if "audio" in special:
        if editor.prompt.keeps_uninspectable():
            edited["audio"] = pick(as_object(message["audio"], "audio"), "id")
        else:
            edited["content"] = then(edited.get("content"), lambda content: content or EMPTY)
    return edited


def _part(part: Object, editor: PromptEditor) -> Any:
    if kind_of(part) == "thinking":
        return editor.sealed(part)
    return refusal(part, editor) if kind_of(part) == "refusal" else attachment(part, editor)


def _call(call: Object, editor: PromptEditor) -> Object:
    targets = {
        kind: as_object(call[kind], "a tool call") for kind in ("function", "custom") if call.get(kind)
    }
    for target in targets.values():
        if target.get("name"):
            editor.prompt.note_call(call.get("id"), target["name"])
    edited = {kind: _target(target, editor) for kind, target in targets.items()}
    return editor.fields(without(call, *targets), ("id", "type", "index")) | edited


def _target(value: object, editor: PromptEditor) -> Object:
    target = as_object(value, "a tool call")
    edited = editor.fields(without(target, "arguments", "input"), ("name",))
    if "input" in target:
        edited["input"] = editor.text(as_string(target["input"], "a tool call's input"))
    if isinstance(target.get("arguments"), dict):
        edited["arguments"] = editor.data(target["arguments"])
    elif "arguments" in target:
        edited["arguments"] = editor.arguments(as_string(target["arguments"], "a tool call's arguments"))
    return edited
