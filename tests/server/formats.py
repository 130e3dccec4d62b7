"""One answer, written the way each provider writes it, whole and streamed."""

import json
from dataclasses import dataclass
from uuid import uuid4


@dataclass
class Answer:
    text: str = "Done."
    reasoning: str | None = None
    arguments: str | None = None
    # Characters in each streamed delta.
    step: int = 7
    tool: str = "post"

    def pieces(self, text):
        return [text[start : start + self.step] for start in range(0, len(text), self.step)]


def frames(events):
    return [
        b"data: [DONE]\n\n"
        if event == "[DONE]"
        else f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
        for event in events
    ]


def completion(*messages, **choice):
    choices = [
        {"index": index, "message": {"role": "assistant"} | message, "finish_reason": "stop"} | choice
        for index, message in enumerate(messages)
    ]
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}


def chunk(delta, index=0, **choice):
    choices = [{"index": index, "delta": delta} | choice]
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices}


def chat(answer):
    message = {"content": answer.text or None}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    if not answer.arguments:
        return completion(message)
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": answer.tool, "arguments": answer.arguments},
    }
    return completion(message | {"tool_calls": [call]}, finish_reason="tool_calls")


def chat_events(answer):
    yield chunk({"role": "assistant"})
    yield from (chunk({"reasoning_content": piece}) for piece in answer.pieces(answer.reasoning or ""))
    yield from (chunk({"content": piece}) for piece in answer.pieces(answer.text))
    if answer.arguments:
        yield chunk({"tool_calls": [{"index": 0, "id": "call_1", "function": {"name": answer.tool}}]})
        for piece in answer.pieces(answer.arguments):
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})
    yield chunk({}, finish_reason="tool_calls" if answer.arguments else "stop")
    yield "[DONE]"


def responses(answer):
    key, output = uuid4().hex, []
    if answer.reasoning:
        summary = [{"type": "summary_text", "text": answer.reasoning}]
        output.append({"type": "reasoning", "id": f"rs_{key}", "summary": summary, "encrypted_content": key})
    if answer.text:
        part = {"type": "output_text", "text": answer.text, "annotations": []}
        output.append({"type": "message", "id": f"msg_{key}", "role": "assistant", "content": [part]})
    if answer.arguments:
        call = {"type": "function_call", "id": f"fc_{key}", "call_id": "call_1", "name": answer.tool}
        output.append(call | {"arguments": answer.arguments})
    return {"id": f"resp_{key}", "object": "response", "model": "m", "status": "completed", "output": output}


def responses_events(answer):
    response = responses(answer)
    yield {"type": "response.created", "response": response | {"output": [], "status": "in_progress"}}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        kind, text = {
            "reasoning": ("reasoning_summary_text", answer.reasoning),
            "message": ("output_text", answer.text),
            "function_call": ("function_call_arguments", answer.arguments),
        }[item["type"]]
        yield {"type": "response.output_item.added", "item": {"type": item["type"], "id": item["id"]}} | at
        yield from ({"type": f"response.{kind}.delta", "delta": piece} | at for piece in answer.pieces(text))
        yield {"type": f"response.{kind}.done", "text": text} | at
        yield {"type": "response.output_item.done", "item": item} | at
    yield {"type": "response.completed", "response": response}


def messages(answer):
    content = []
    if answer.reasoning:
        content.append({"type": "thinking", "thinking": answer.reasoning, "signature": uuid4().hex})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    if answer.arguments:
        content.append(
            {"type": "tool_use", "id": "call_1", "name": answer.tool, "input": json.loads(answer.arguments)}
        )
    envelope = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
    ending = {"stop_reason": "tool_use" if answer.arguments else "end_turn"}
    return envelope | ending | {"content": content, "usage": {"input_tokens": 3, "output_tokens": 5}}


def messages_events(answer):
    message = messages(answer)
    yield {"type": "message_start", "message": message | {"content": []}}
    for index, block in enumerate(message["content"]):
        empty, kind, key, text = {
            "thinking": ({"thinking": "", "signature": ""}, "thinking_delta", "thinking", answer.reasoning),
            "text": ({"text": ""}, "text_delta", "text", answer.text),
            "tool_use": ({"input": {}}, "input_json_delta", "partial_json", answer.arguments),
        }[block["type"]]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        deltas = [{"type": kind, key: piece} for piece in answer.pieces(text)]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": {"output_tokens": 5},
    }
    yield {"type": "message_stop"}


# By the last segment of the route's path.
WHOLE = {"completions": chat, "responses": responses, "messages": messages}
STREAMED = {"completions": chat_events, "responses": responses_events, "messages": messages_events}
