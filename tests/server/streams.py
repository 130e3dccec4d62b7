"""What a client makes of a stream, whichever way it was cut into events."""

import json
from collections import defaultdict


def events_of(text):
    lines = (line[5:].strip() for line in text.split("\n") if line.startswith("data:"))
    return [json.loads(line) for line in lines if line != "[DONE]"]


def assembled(path, text):
    assemble = {"completions": _chat, "responses": _responses, "messages": _messages}[path.rsplit("/", 1)[1]]
    return assemble(events_of(text))


def _given(fields, *left_out):
    return {
        key: value for key, value in fields.items() if value not in (None, "", []) and key not in left_out
    }


def _extend(whole, piece):
    for key, value in _given(piece).items():
        whole[key] = whole[key] + value if key in whole and key not in ("role", "type", "id") else value


def _chat(events):
    top, choices = {}, defaultdict(lambda: {"message": {}, "calls": defaultdict(dict)})
    for event in events:
        # The padding hides the length of a chunk, and the guard cuts its own chunks.
        top |= _given(event, "choices", "obfuscation")
        for update in event["choices"]:
            choice = choices[update["index"]]
            choice |= _given(update, "delta", "logprobs")
            _extend(choice["message"], _given(update["delta"], "tool_calls"))
            for call in update["delta"].get("tool_calls") or ():
                _extend(choice["calls"][call["index"]], _given(call, "index", "function") | call["function"])
    return top | {"choices": choices}


def _messages(events):
    message, blocks = {}, defaultdict(dict)
    for event in events:
        match event["type"]:
            case "message_start":
                message = _given(event["message"])
            case "content_block_start":
                _extend(blocks[event["index"]], event["content_block"])
            case "content_block_delta":
                _extend(blocks[event["index"]], _given(event["delta"], "type"))
            case "message_delta":
                message |= _given(event["delta"]) | _given(event, "delta", "type")
    for block in blocks.values():
        block |= {"input": json.loads(block.pop("partial_json"))} if "partial_json" in block else {}
    return message | {"content": list(blocks.values())}


def _responses(events):
    deltas = defaultdict(str)
    for event in events:
        if event["type"].endswith(".delta"):
            deltas[event["type"], event["output_index"]] += event["delta"]
    items = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    kinds = {event["type"] for event in events}
    return {"kinds": sorted(kinds), "deltas": deltas, "items": items, "response": events[-1]["response"]}
