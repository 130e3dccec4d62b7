"""Anthropic's Messages, streamed. Neighbouring text blocks become one; other blocks are held until whole."""

from collections import defaultdict
from dataclasses import dataclass, field

from guard.core.errors import InvalidInput
from guard.wire.anthropic import ENDING, ENVELOPE, edit_block, ending
from guard.wire.api import Relay, TextStream
from guard.wire.documents import (
    Object,
    as_object,
    as_objects,
    as_string,
    dump,
    index_of,
    kind_of,
    parse_text,
    without,
)
from guard.wire.failures import Failure, malformed, reported
from guard.wire.later import OMIT
from guard.wire.reply import Reply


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
        # Calls wait, so that a remark can go before them: the provider takes no text after a call.
        self._calls: list[Object] = []
        self._ending: Object = {}
        self._closing: Object = {"usage": {"output_tokens": 0}}

    def handle(self, event: Object) -> None:
        match kind_of(event):
            case "message_start":
                given = as_object(event.get("message"), "message")
                message = self.reply.fields(
                    without(given, "content", "stop_sequence"), (*ENVELOPE, "container")
                )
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
                self._closing |= without(event, "type", "delta")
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
        if kind_of(block) != "tool_use":
            self._send_calls()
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
        elif index in self._held:
            # Every other kind of delta extends the field of the block that it names.
            for key, piece in without(delta, "type").items():
                if isinstance(piece, str):
                    self._held[index].pieces[key].append(piece)
        elif kind in ("thinking_delta", "signature_delta", "input_json_delta"):
            raise malformed()

    def _stop(self, index: int) -> None:
        if index not in self._held:
            return
        whole = self._held.pop(index).whole()
        self._had_call |= whole is not None and kind_of(whole) == "tool_use"
        block = edit_block(whole, self.reply) if whole else OMIT
        if block is not OMIT and not self.reply.turn.blocked:
            self._end_text()
            if kind_of(block) == "tool_use":
                self._calls.append(block)
            else:
                self._send_block(block)

    def _send_calls(self) -> None:
        calls, self._calls = [] if self.reply.turn.blocked else self._calls, []
        for call in calls:
            self._sent_call = True
            self._send_block(call)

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
                for citation in self.reply.sources(cited):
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
        reply = self.reply
        closing = reply.fields(self._closing, ENVELOPE)
        rest = reply.fields(without(self._ending, *ENDING))
        if reply.turn.blocked or (had_answer and not (has_text or self._sent_call or self._calls)):
            notice = reply.notice(after_text=has_text)
            self._send_text("" if reply.is_structured else notice)
        else:
            self._send_text(reply.remark(after_text=has_text))
        self._end_text()
        self._send_calls()
        delta = rest | ending(self._ending, reply, self._sent_call)
        self.emit(closing | {"type": "message_delta", "delta": delta} | reply.report())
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
        if kind_of(block) == "thinking":
            self._open(block | {"thinking": "", "signature": ""})
            self._send_delta({"type": "thinking_delta", "thinking": block.get("thinking", "")})
            self._send_delta({"type": "signature_delta", "signature": block.get("signature", "")})
        elif kind_of(block) == "compaction":
            summary = {key: block[key] for key in ("content", "encrypted_content") if key in block}
            self._open(block | dict.fromkeys(summary))
            self._send_delta({"type": "compaction_delta"} | summary)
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
