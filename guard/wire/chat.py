"""OpenAI's Chat Completions: whole replies."""

from typing import Any

from guard.wire.content import TEXT_KINDS
from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, texts_of, without
from guard.wire.failures import malformed
from guard.wire.later import OMIT, settle
from guard.wire.logprobs import matching_logprobs
from guard.wire.reply import Reply

ENVELOPE = ("id", "object", "created", "model", "system_fingerprint", "service_tier", "provider")
# Counts, timings and verdicts, as OpenAI and compatible servers name them.
STATISTICS = (
    "content_filter_results", "moderation", "native_finish_reason", "prompt_filter_results", "request_id",
    "seed", "time_info", "timings", "usage", "usage_breakdown", "x_groq",
)  # fmt: skip
# What a reply's message may hold besides its content. Compatible servers add the last two.
ASIDES = ("refusal", "reasoning_content", "reasoning")
CALLS = ("tool_calls", "function_call")


def edit_reply(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("choices"), list):
        raise malformed()
    choices = [_choice(choice, reply) for choice in as_objects(body["choices"], "choices")]
    rest = reply.fields(without(body, "choices"), (*ENVELOPE, *STATISTICS))
    if reply.turn.blocked:
        reply.released.clear()
        choices = [_notice(choice, reply) for choice in choices]
        rest = pick(body, *ENVELOPE, "usage")
    return rest | {"choices": choices} | reply.report()


def edit_calls(message: Object, reply: Reply) -> Object:
    """The calls that may run, as the fields of a message."""
    calls = settle([_call(call, reply) for call in as_objects(message.get("tool_calls"), "tool_calls")])
    edited: Object = {"tool_calls": calls} if calls else {}
    if _is_filled(legacy := message.get("function_call")):
        edited["function_call"] = _target(legacy, reply)
    return dict(settle(edited))


def made_calls(message: Object) -> bool:
    return bool(message.get("tool_calls")) or _is_filled(message.get("function_call"))


def content_of(message: Object) -> str:
    """The text of a reply's message. Some servers give parts; audio is stood in for by its transcript."""
    content = message.get("content")
    if isinstance(content, list):
        return "".join(texts_of([p for p in as_objects(content, "content") if kind_of(p) in TEXT_KINDS]))
    audio = as_object(message.get("audio") or {}, "audio")
    return as_string(content, "content") or as_string(audio.get("transcript"), "transcript")


def finish_reason(choice: Object, calls: Object) -> object:
    reason = pick(choice, "finish_reason").get("finish_reason")
    return "stop" if reason in CALLS and not calls else reason


def _is_filled(value: object) -> bool:
    """Some servers write an object of blanks for one that is absent."""
    return any(as_object(value or {}, "a part of a message").values())


def _call(call: Object, reply: Reply) -> Any:
    kind = "custom" if _is_filled(call.get("custom")) and not _is_filled(call.get("function")) else "function"
    target = _target(call.get(kind), reply)
    if target is OMIT:
        return OMIT
    return reply.fields(without(call, kind), ("id", "type", "index")) | {kind: target}


def _target(value: object, reply: Reply) -> Any:
    target = as_object(value or {}, "a tool call")
    name = as_string(target.get("name"), "a tool's name")
    key = "input" if "input" in target and "arguments" not in target else "arguments"
    if isinstance(target.get(key), dict):
        payload = reply.call(name, target[key])
    else:
        check = reply.call if key == "input" else reply.encoded_call
        payload = check(name, as_string(target.get(key), f"a tool call's {key}"))
    if payload is OMIT:
        return OMIT
    return reply.fields(without(target, "name", key)) | {"name": name, key: payload}


def _choice(choice: Object, reply: Reply) -> Object:
    message = as_object(choice.get("message"), "a choice's message")
    said = content_of(message)
    text, calls = reply.answer(said), edit_calls(message, reply)
    asides = {key: reply.text(message[key]) or None for key in ASIDES if _is_text(message.get(key))}
    had_answer = said.strip() or message.get("refusal") or made_calls(message)
    if had_answer and not (text.strip() or calls or asides.get("refusal")):
        return _notice(choice, reply)
    reply.released.append(text)
    shown = text + (reply.remark(after_text=bool(text.strip())) if made_calls(message) else "")
    edited = _content(message, shown, reply) | asides | calls
    if text == said:
        edited |= _beside_unchanged_text(message, reply)
    # Whatever is blank is left as the server wrote it.
    known = [key for key in ("annotations", "tool_calls") if message.get(key)]
    known += [key for key in ("audio", "function_call") if _is_filled(message.get(key))]
    edited = reply.fields(without(message, "content", *known, *edited), ("role",)) | edited
    result = {"message": edited} | _logprobs(choice, text, reply)
    if "finish_reason" in choice:
        result["finish_reason"] = finish_reason(choice, calls)
    return reply.fields(without(choice, *result), ("index", *STATISTICS)) | result


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def _content(message: Object, text: str, reply: Reply) -> Object:
    content = message.get("content")
    if not isinstance(content, list):
        return {"content": text or (None if content else content)} if text or "content" in message else {}
    parts, is_unchanged = as_objects(content, "content"), text == content_of(message)
    edited = [
        reply.whole(part)
        if kind_of(part) not in TEXT_KINDS
        else reply.fields(without(part, "text"), ("type",)) | {"text": part.get("text")}
        for part in parts
        if is_unchanged or kind_of(part) not in TEXT_KINDS
    ]
    kept = settle(edited)
    if is_unchanged:
        return {"content": kept}
    return {"content": [*kept, {"type": "text", "text": text}] if kept else text or None}


def _beside_unchanged_text(message: Object, reply: Reply) -> Object:
    """What points into the text, or repeats it, is kept only while the text is as it was."""
    kept: Object = {}
    if message.get("annotations"):
        kept["annotations"] = reply.sources(message["annotations"])
    audio = message.get("audio")
    if _is_filled(audio) and reply.prompt.uninspectable == "pass" and not message.get("content"):
        sound = {"data": message["audio"].get("data"), "transcript": content_of(message)}
        kept |= {
            "audio": pick(message["audio"], "id", "expires_at") | sound,
            "content": message.get("content"),
        }
    return kept


def _logprobs(choice: Object, text: str, reply: Reply) -> Object:
    if not _is_filled(choice.get("logprobs")):
        return {}
    entries = choice["logprobs"].get("content")
    kept = matching_logprobs(entries, text, reply.editor) if reply.is_intact else None
    blanks = {key: None for key in ("refusal",) if key in choice["logprobs"]}
    return {"logprobs": {"content": kept} | blanks if kept else None}


def _notice(choice: Object, reply: Reply) -> Object:
    """A client that parses the content as JSON looks for a refusal first."""
    key = "refusal" if reply.is_structured else "content"
    message = {"role": "assistant", "content": None, "refusal": None} | {key: reply.notice()}
    return pick(choice, "index") | {"message": message, "logprobs": None, "finish_reason": "stop"}
