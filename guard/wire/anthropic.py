"""Anthropic's Messages: whole replies, and the blocks that they are made of."""

from itertools import groupby
from typing import Any

from guard.wire.documents import Object, as_object, as_objects, as_string, kind_of, pick, texts_of, without
from guard.wire.failures import malformed
from guard.wire.later import OMIT, settle
from guard.wire.reply import Reply
from guard.wire.sealed import seals_in

ENVELOPE = ("id", "type", "role", "model", "usage", "context_management")
ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")


def edit_reply(body: Object, reply: Reply) -> Object:
    if not isinstance(body.get("content"), list):
        raise malformed()
    blocks, kept = as_objects(body["content"], "content"), list[Object]()
    for is_text, grouped in groupby(blocks, lambda block: kind_of(block) == "text"):
        group = list(grouped)
        kept += _texts(group, reply) if is_text else settle([edit_block(one, reply) for one in group])
    rest = reply.fields(without(body, "content", *ENDING), ENVELOPE)
    if reply.turn.blocked or (any(map(is_answer, blocks)) and not any(map(is_answer, kept))):
        notice = reply.notice()
        # The SDK would parse the notice as the JSON that was asked for.
        kept, rest = [] if reply.is_structured else [{"type": "text", "text": notice}], pick(body, *ENVELOPE)
    else:
        reply.released.append(text := "".join(block["text"] for block in kept if kind_of(block) == "text"))
        if remark := reply.remark(after_text=bool(text)):
            # Calls stay last, where the provider expects them when they are sent back.
            first_call = next((at for at, one in enumerate(kept) if kind_of(one) == "tool_use"), len(kept))
            kept.insert(first_call, {"type": "text", "text": remark})
    has_call = any(kind_of(block) == "tool_use" for block in kept)
    return rest | {"content": kept} | ending(body, reply, has_call) | reply.report()


def edit_block(block: Object, reply: Reply) -> Any:
    """A reply's block other than text, or `OMIT`."""
    kind = kind_of(block)
    if kind == "tool_use":
        name = as_string(block.get("name"), "a tool's name")
        arguments = reply.call(name, block.get("input", {}))
        if arguments is OMIT:
            return OMIT
        rest = reply.fields(without(block, "name", "input"), ("type", "id", "caller"))
        return rest | {"name": name, "input": arguments}
    if kind == "compaction" and not any(seals_in(block)):
        # A compaction with no summary is one that failed, after which the history is used whole.
        return {"content": None} | reply.fields(block, ("type",))
    if "source" in block and reply.prompt.uninspectable != "pass":
        return OMIT
    return reply.whole(block)


def ending(message: Object, reply: Reply, has_call: bool) -> Object:
    """Why the message ended."""
    if reply.gave_notice:
        return {"stop_reason": "refusal" if reply.is_structured else "end_turn", "stop_sequence": None}
    result = {key: None for key in ENDING if key in message} | pick(message, "stop_reason")
    if result.get("stop_reason") == "tool_use" and not has_call:
        result["stop_reason"] = "end_turn"
    if message.get("stop_sequence") in (reply.request.get("stop_sequences") or ()):
        result["stop_sequence"] = message.get("stop_sequence")
    if message.get("stop_details"):
        result["stop_details"] = reply.whole(message["stop_details"])
    if message.get("container"):
        container = reply.fields(as_object(message["container"], "container"), ("id", "expires_at", "skills"))
        reply.remember(container.get("id"))
        result["container"] = container
    return dict(settle(result))


def is_answer(block: Object) -> bool:
    return kind_of(block) == "tool_use" or bool(as_string(block.get("text"), "text").strip())


def _texts(blocks: list[Object], reply: Reply) -> list[Object]:
    kept = []
    for block, text in zip(blocks, reply.parts(texts_of(blocks)), strict=True):
        if text == block.get("text"):
            cited = {"citations": reply.sources(block["citations"])} if block.get("citations") else {}
            kept.append(reply.fields(without(block, "text", *cited), ("type",)) | cited | {"text": text})
        elif text:
            kept.append({"type": "text", "text": text})
    return kept
