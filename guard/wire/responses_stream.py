"""OpenAI's Responses, streamed.

The upstream's closing events repeat the whole text, so ours are built from what was released.
A message's text parts become one; every other item is held until it is whole.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from guard.wire import responses
from guard.wire.api import Relay, TextStream
from guard.wire.documents import (
    Object,
    as_object,
    as_objects,
    as_string,
    index_of,
    is_plain,
    kind_of,
    pick,
    texts_of,
)
from guard.wire.failures import Failure, reported
from guard.wire.later import OMIT
from guard.wire.reply import Reply

_OPENINGS = ("response.created", "response.in_progress", "response.queued")
_PROGRESS = (".in_progress", ".searching", ".interpreting", ".generating", ".completed", ".failed")
_PAYLOAD_EVENTS = {
    "arguments": "response.function_call_arguments",
    "input": "response.custom_tool_call_input",
}


@dataclass(slots=True)
class _Message:
    item: Object
    text: TextStream | None = None
    # Its place in our output, once it has something to show.
    index: int | None = None
    shown: list[str] = field(default_factory=list)


class ResponsesRelay(Relay):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._sequence = 0
        self._messages: dict[int, _Message] = {}
        self._done: set[int] = set()
        self._output: list[Object] = []
        self._had_answer = False
        # The kinds of event that told of a held item's progress.
        self._progress: dict[int, list[str]] = defaultdict(list)

    def handle(self, event: Object) -> None:
        kind = kind_of(event)
        if kind == "error" or (event.get("error") and not kind):
            flat = {key: event[key] for key in ("code", "message", "param") if key in event}
            raise reported(502, {"error": event.get("error") or flat})
        if kind in _OPENINGS:
            self._send(kind, response=responses.envelope(as_object(event.get("response"), kind), self.reply))
        elif kind == "response.output_item.added":
            item = as_object(event.get("item"), "item")
            if kind_of(item) == "message":
                self._messages.setdefault(index_of(event, "output_index"), _Message(item))
        elif kind == "response.output_text.delta":
            index = index_of(event, "output_index")
            message = self._messages.setdefault(index, _Message({"id": event.get("item_id")}))
            self._feed(message, as_string(event.get("delta"), "delta"))
        elif kind == "response.output_item.done":
            self._complete(index_of(event, "output_index"), as_object(event.get("item"), "item"))
        elif kind == "response.failed":
            self._fail_response(as_object(event.get("response"), kind))
        elif kind in ("response.completed", "response.incomplete"):
            self._end(kind, as_object(event.get("response"), kind))
        elif kind.endswith(_PROGRESS) and is_plain(event):
            self._progress[index_of(event, "output_index")].append(kind)

    def fail(self, failure: Failure) -> None:
        # The SDK raises only for a nested `error`; the API's own shape is flat. Both are given.
        flat = {"code": failure.code, "message": failure.message, "param": failure.parameter}
        self._send("error", **flat, error=failure.for_openai()["error"])

    def released(self) -> list[str]:
        return [message.text.released for message in self._messages.values() if message.text]

    def _feed(self, message: _Message, delta: str) -> None:
        message.text = message.text or TextStream(self.reply)
        self._show(message, message.text.feed(delta))

    def _complete(self, index: int, item: Object) -> None:
        if index in self._done:
            return
        self._done.add(index)
        self._had_answer |= responses.is_answer(item)
        if kind_of(item) == "message":
            self._end_message(self._messages.setdefault(index, _Message(item)), item)
        elif (edited := responses.edit_item(item, self.reply)) is not OMIT and not self.reply.turn.blocked:
            self._send_item(edited, self._progress.pop(index, []))

    def _end_message(self, message: _Message, item: Object) -> None:
        parts = as_objects(item.get("content"), "content")
        texts = [part for part in parts if kind_of(part) == "output_text"]
        whole, received = "".join(texts_of(texts)), message.text.received if message.text else ""
        self._feed(message, whole.removeprefix(received) if whole.startswith(received) else "")
        assert message.text is not None
        self._show(message, message.text.flush())
        self._had_answer |= bool(message.text.received.strip())
        annotations = []
        if len(texts) == 1 and message.text.released == whole:
            annotations = self.reply.sources(texts[0].get("annotations"))
        refusals = [responses.refusal(part, self.reply) for part in parts if kind_of(part) == "refusal"]
        given = {"type": "message", "role": "assistant", **message.item, "status": "completed", **item}
        message.item = responses.message_item(given, self.reply)
        self._close_message(
            message, annotations, [] if self.reply.turn.blocked else list(filter(None, refusals))
        )

    def _end(self, kind: str, response: Object) -> None:
        for index, item in enumerate(as_objects(response.get("output"), "output")):
            self._complete(index, item)
        for index in list(self._messages):
            self._complete(index, {"type": "message"})
        has_answer = any(map(responses.is_answer, self._output))
        if self.reply.turn.blocked or (self._had_answer and not has_answer):
            self._add_message(responses.notice_part(self.reply, after_text=any(self.released())))
        elif remark := self.reply.remark(after_text=any(self.released())):
            self._add_message(responses.text_part(remark))
        self._send(kind, response=responses.finished(response, self._output, self.reply))
        self.ended = True

    def _add_message(self, part: Object) -> None:
        message = _Message(responses.own_message(self.reply, []))
        self._show(message, part.get("text", ""))
        self._close_message(message, [], [part] if "refusal" in part else [])

    def _fail_response(self, response: Object) -> None:
        self._send("response.failed", response=responses.envelope(response, self.reply))
        self.ended = True

    def _show(self, message: _Message, text: str) -> None:
        if not text:
            return
        place = self._place(message, 0)
        if not message.shown:
            self._send("response.content_part.added", **place, part=responses.text_part(""))
        message.shown.append(text)
        self._send("response.output_text.delta", **place, delta=text, logprobs=[])

    def _close_message(self, message: _Message, annotations: list[Object], refusals: list[Object]) -> None:
        content: list[Object] = []
        if message.shown:
            place, text = self._place(message, 0), "".join(message.shown)
            for position, annotation in enumerate(annotations):
                added = {"annotation_index": position, "annotation": annotation}
                self._send("response.output_text.annotation.added", **place, **added)
            content.append(responses.text_part(text) | {"annotations": annotations})
            self._send("response.output_text.done", **place, text=text, logprobs=[])
            self._send("response.content_part.done", **place, part=content[0])
        for part in refusals:
            place = self._place(message, len(content))
            self._send("response.content_part.added", **place, part=part | {"refusal": ""})
            self._send("response.refusal.delta", **place, delta=part["refusal"])
            self._send("response.refusal.done", **place, refusal=part["refusal"])
            self._send("response.content_part.done", **place, part=part)
            content.append(part)
        if message.index is not None:
            self._close(message.index, message.item | {"content": content})

    def _place(self, message: _Message, part: int) -> Object:
        if message.index is None:
            opening = {"type": "message", "role": "assistant"} | pick(message.item, "id", "phase")
            message.index = self._open(opening | {"status": "in_progress", "content": []})
        item_id = self._output[message.index].get("id")
        return {"item_id": item_id, "output_index": message.index, "content_index": part}

    def _send_item(self, item: Object, progress: list[str]) -> None:
        """In the pieces that clients expect, each sent once."""
        key = responses.PAYLOADS.get(item["type"])
        is_reasoning = item["type"] == "reasoning"
        emptied: Object = {key: ""} if key else {"summary": []} if is_reasoning else {}
        thoughts = as_objects(item.get("content"), "content") if is_reasoning else []
        emptied |= {"content": []} if thoughts else {}
        index = self._open(item | emptied)
        place = {"item_id": item.get("id"), "output_index": index}
        for kind in progress:
            self._send(kind, **place)
        for position, (part, text) in enumerate(zip(thoughts, texts_of(thoughts), strict=True)):
            at = place | {"content_index": position}
            self._send("response.content_part.added", **at, part=part | {"text": ""})
            self._send("response.reasoning_text.delta", **at, delta=text)
            self._send("response.reasoning_text.done", **at, text=text)
            self._send("response.content_part.done", **at, part=part)
        if key:
            self._send(f"{_PAYLOAD_EVENTS[key]}.delta", **place, delta=item[key])
            self._send(f"{_PAYLOAD_EVENTS[key]}.done", **place, **{key: item[key], "name": item["name"]})
        for position, part in enumerate(as_objects(item.get("summary"), "summary") if is_reasoning else ()):
            at = place | {"summary_index": position}
            self._send("response.reasoning_summary_part.added", **at, part=part | {"text": ""})
            self._send("response.reasoning_summary_text.delta", **at, delta=part.get("text"))
            self._send("response.reasoning_summary_text.done", **at, text=part.get("text"))
            self._send("response.reasoning_summary_part.done", **at, part=part)
        self._close(index, item)

    def _open(self, item: Object) -> int:
        self._send("response.output_item.added", output_index=len(self._output), item=item)
        self._output.append(item)
        return len(self._output) - 1

    def _close(self, index: int, item: Object) -> None:
        self._output[index] = item
        self._send("response.output_item.done", output_index=index, item=item)

    def _send(self, kind: str, **fields: object) -> None:
        self.emit({"type": kind, "sequence_number": self._sequence} | fields)
        self._sequence += 1
