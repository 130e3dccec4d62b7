"""Anthropic's Messages, streamed. Neighbouring text blocks become one; other blocks are held until whole."""

from collections import defaultdict
from dataclasses import dataclass, field

from guard.core.errors import InvalidInput
from guard.wire.anthropic import ENVELOPE, edit_block, ending
from guard.wire.api import Relay, Reply, TextStream
from guard.wire.content import citations
from guard.wire.documents import (
    Object,
    as_object,
    as_objects,
    as_string,
    dump,
    index_of,
    kind_of,
    parse_text,
    pick,
)
from guard.wire.failures import Failure, malformed, reported

# The field of a block that each kind of delta extends.
_DELTAS = {"thinking_delta": "thinking", "signature_delta": "signature", "input_json_delta": "partial_json"}


@dataclass(slots=True)
class _Held:
    start: Object
    pieces: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def whole(self) -> Object | None:
        block = dict(self.start)
        for key, pieces in self.pieces.items():
            block[key] = as_string(block.get(key), key) + "".join(pieces)
        if arguments := block.pop("partial_json", ""):
            try:
                block["input"] = parse_text(arguments)
            except InvalidInput:
                # Cut off by the token limit: nobody could run it.
                return None
        return block


class AnthropicRelay(Relay):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._held: dict[int, _Held] = {}
        self._texts: list[TextStream] = []
        self._text: TextStream | None = None
        self._citations: list[Object] = []
        self._is_text_open = False
        self._index = -1
        self._had_call = self._sent_call = False
        self._ending: Object = {}
        self._usage: Object = {"usage": {"output_tokens": 0}}

    def handle(self, event: Object) -> None:
        match kind_of(event):
            case "message_start":
                message = pick(as_object(event.get("message"), "message"), *ENVELOPE)
                message |= {"content": [], "stop_reason": None, "stop_sequence": None}
                self.emit({"type": "message_start", "message": message})
            case "content_block_start":
                self._start(index_of(event), as_object(event.get("content_block"), "content_block"))
            case "content_block_delta":
                self._extend(index_of(event), as_object(event.get("delta"), "delta"))
            case "content_block_stop":
                self._stop(index_of(event))
            case "message_delta":
                self._ending |= as_object(event.get("delta"), "delta")
                self._usage |= pick(event, "usage")
            case "message_stop":
                self._end()
            case "ping":
                self.emit({"type": "ping"})
            case "error":
                raise reported(502, event)

    def fail(self, failure: Failure) -> None:
        self.emit(failure.for_anthropic())

    def released(self) -> list[str]:
        return [text.released for text in self._texts]

    def _start(self, index: int, block: Object) -> None:
        if kind_of(block) == "text":
            self._citations += as_objects(block.get("citations"), "citations")
            self._feed(as_string(block.get("text"), "text"))
        else:
            self._end_text()
            self._held[index] = _Held(block)

    def _extend(self, index: int, delta: Object) -> None:
        kind = kind_of(delta)
        if kind == "text_delta":
            self._feed(as_string(delta.get("text"), "text"))
        elif kind == "citations_delta":
            self._citations.append(as_object(delta.get("citation"), "citation"))
        elif key := _DELTAS.get(kind):
            if index not in self._held:
                raise malformed()
            self._held[index].pieces[key].append(as_string(delta.get(key), key))

    def _stop(self, index: int) -> None:
        if index not in self._held:
            return
        whole = self._held.pop(index).whole()
        self._had_call |= whole is not None and kind_of(whole) == "tool_use"
        block = whole and edit_block(whole, self.reply.editor)
        if block and not self.reply.turn.blocked:
            self._end_text()
            self._sent_call |= block["type"] == "tool_use"
            self._send_block(block)

    def _feed(self, delta: str) -> None:
        if self._text is None:
            self._text = TextStream(self.reply)
            self._texts.append(self._text)
        self._send_text(self._text.feed(delta))

    def _end_text(self) -> None:
        text, self._text = self._text, None
        cited, self._citations = self._citations, []
        if text is not None:
            self._send_text(text.flush())
            if self._is_text_open and text.released == text.received:
                for citation in citations(cited, self.reply.editor):
                    self._send_delta({"type": "citations_delta", "citation": citation})
        if self._is_text_open:
            self._is_text_open = False
            self.emit({"type": "content_block_stop", "index": self._index})

    def _end(self) -> None:
        for index in list(self._held):
            self._stop(index)
        self._end_text()
        had_answer = self._had_call or any(text.received.strip() for text in self._texts)
        has_text = any(text.strip() for text in self.released())
        if self.reply.turn.blocked or (had_answer and not (has_text or self._sent_call)):
            self._send_text(self.reply.notice(after_text=has_text))
            self._end_text()
        delta = ending(self._ending, self.reply, self._sent_call)
        self.emit({"type": "message_delta", "delta": delta} | self._usage)
        self.emit({"type": "message_stop"})
        self.ended = True

    def _send_text(self, text: str) -> None:
        if not text:
            return
        if not self._is_text_open:
            self._is_text_open = True
            self._open({"type": "text", "text": ""})
        self._send_delta({"type": "text_delta", "text": text})

    def _send_block(self, block: Object) -> None:
        """In the pieces that clients expect, each sent once."""
        if block["type"] == "thinking":
            self._open(block | {"thinking": "", "signature": ""})
            self._send_delta({"type": "thinking_delta", "thinking": block["thinking"]})
            self._send_delta({"type": "signature_delta", "signature": block["signature"]})
        elif "input" in block:
            self._open(block | {"input": {}})
            self._send_delta({"type": "input_json_delta", "partial_json": dump(block["input"]).decode()})
        else:
            self._open(block)
        self.emit({"type": "content_block_stop", "index": self._index})

    def _open(self, block: Object) -> None:
        self._index += 1
        self.emit({"type": "content_block_start", "index": self._index, "content_block": block})

    def _send_delta(self, delta: Object) -> None:
        self.emit({"type": "content_block_delta", "index": self._index, "delta": delta})
