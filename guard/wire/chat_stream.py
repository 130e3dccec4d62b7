"""OpenAI's Chat Completions, streamed. All but text is held until whole; logprobs are never streamed."""

from dataclasses import dataclass, field

from guard.wire.api import Relay, TextStream
from guard.wire.chat import ASIDES, CALLS, ENVELOPE, STATISTICS, content_of, edit_calls, finish_reason
from guard.wire.chat_pieces import Calls, Pieces
from guard.wire.documents import Object, as_object, as_objects, index_of, kind_of, pick, texts_of, without
from guard.wire.failures import Failure, cut_short, reported
from guard.wire.reply import Reply, has_tokens

_REASONING = ("reasoning_content", "reasoning", "thinking")
_DELTA = ("role", "content", "audio", "annotations", *CALLS)


@dataclass(slots=True)
class _Choice:
    texts: dict[str, TextStream] = field(default_factory=dict)
    calls: Calls = field(default_factory=Calls)
    legacy_call: Calls = field(default_factory=Calls)
    annotations: list[Object] = field(default_factory=list)
    # The deltas' other fields; and the latest of the choice's own.
    rest: Pieces = field(default_factory=Pieces)
    ending: Object = field(default_factory=dict)

    def calls_made(self) -> Object:
        legacy = next((call["function"] for call in self.legacy_call.whole()), None)
        return {"tool_calls": self.calls.whole(), "function_call": legacy}


class ChatRelay(Relay):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._envelope: Object = {}
        # The latest of the chunks' other fields, and those of them that go out with our next chunk.
        self._rest: Object = {}
        self._due: Object = {}
        self._choices: dict[int, _Choice] = {}

    def handle(self, event: Object) -> None:
        if event.get("error"):
            raise reported(502, {"error": event["error"]})
        envelope = pick(event, *ENVELOPE)
        self._envelope |= envelope
        self._rest |= _given(without(event, "choices", "obfuscation", *envelope))
        if not self._choices:
            # Clients look for citations and filter results in the first chunk.
            self._due = self._checked(without(self._rest, "usage"))
        for choice in as_objects(event.get("choices"), "choices"):
            self._read(index_of(choice), choice)

    def close(self, announced: bool) -> None:
        endings = [choice.ending.get("finish_reason") for choice in self._choices.values()]
        if not (announced or (endings and all(endings))):
            raise cut_short()
        for index, choice in self._choices.items():
            self._finish(index, choice)
        if self._rest.get("usage"):
            self.emit(self._envelope | {"choices": []} | self._checked(self._rest))
        self.emit(b"data: [DONE]\n\n")
        self.ended = True

    def fail(self, failure: Failure) -> None:
        self.emit({"error": failure.for_openai()["error"]})

    def released(self) -> list[str]:
        return [
            choice.texts["content"].released for choice in self._choices.values() if "content" in choice.texts
        ]

    def _read(self, index: int, update: Object) -> None:
        if index not in self._choices:
            self._choices[index] = _Choice()
            self._send(index, {"role": "assistant", "content": ""})
        choice, delta = self._choices[index], as_object(update.get("delta") or {}, "delta")
        asides = [key for key in ASIDES if isinstance(delta.get(key), str)]
        for key in asides:
            self._feed(index, key, delta[key])
        self._feed(index, "thinking", _thinking_of(delta))
        self._feed(index, "content", content_of(delta))
        for call in as_objects(delta.get("tool_calls"), "tool_calls"):
            choice.calls.add(call)
        if any(as_object(delta.get("function_call") or {}, "function_call").values()):
            choice.legacy_call.add({"function": delta["function_call"]})
        choice.annotations += as_objects(delta.get("annotations"), "annotations")
        choice.rest.add(without(delta, *_DELTA, *asides))
        choice.ending |= _given(without(update, "index", "delta", "logprobs"))

    def _feed(self, index: int, key: str, delta: str) -> None:
        texts = self._choices[index].texts
        if not delta:
            return
        if key not in texts:
            if key == "content":
                self._end_reasoning(index)
            texts[key] = TextStream(self.reply, is_answer=key == "content")
        self._send_text(index, key, texts[key].feed(delta))

    def _end_reasoning(self, index: int) -> None:
        """Puts the reasoning's last sentence before the answer, unless more of it may follow."""
        texts = self._choices[index].texts
        for key in _REASONING:
            if key in texts and texts[key].received.rstrip().endswith((".", "!", "?")):
                self._send_text(index, key, texts.pop(key).flush())

    def _finish(self, index: int, choice: _Choice) -> None:
        reply, made = self.reply, choice.calls_made()
        for key, stream in choice.texts.items():
            self._send_text(index, key, stream.flush())
        calls = edit_calls(made, reply)
        rest = self._checked(choice.rest.whole())
        ending = self._checked(without(choice.ending, "finish_reason"))
        due = self._checked(without(self._rest, "usage")) | reply.report()
        answers = [choice.texts[key] for key in ("content", "refusal") if key in choice.texts]
        had_answer = any(made.values()) or any(text.received.strip() for text in answers)
        has_text = any(text.released.strip() for text in answers)
        if reply.turn.blocked or (had_answer and not (has_text or calls)):
            self._send(index, {"refusal" if reply.is_structured else "content": reply.notice(has_text)})
            self._due = reply.report()
            self._send(index, {}, {"finish_reason": "stop"})
            return
        self._send_text(index, "content", reply.remark(has_text) if any(made.values()) else "")
        for position, call in enumerate(calls.get("tool_calls", ())):
            call["index"] = position
        if choice.annotations and all(text.released == text.received for text in answers):
            rest["annotations"] = reply.sources(choice.annotations)
        if rest or calls:
            self._send(index, rest | calls)
        self._due = due
        self._send(index, {}, ending | {"finish_reason": finish_reason(choice.ending, calls) or "stop"})

    def _checked(self, fields: Object) -> Object:
        """Token ids spell out text that may yet be withheld."""
        kept = {key: value for key, value in fields.items() if key in STATISTICS or not has_tokens(value)}
        return self.reply.fields(without(kept, "type"), STATISTICS)

    def _send_text(self, index: int, key: str, text: str) -> None:
        if text and key == "thinking":
            self._send(index, {"content": [{"type": key, key: [{"type": "text", "text": text}]}]})
        elif text:
            self._send(index, {key: text})

    def _send(self, index: int, delta: Object, ending: Object | None = None) -> None:
        choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": None} | (ending or {})
        due, self._due = self._due, {}
        self.emit(due | self._envelope | {"choices": [choice]})


def _given(fields: Object) -> Object:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _thinking_of(delta: Object) -> str:
    """Mistral sends its reasoning as parts of the content."""
    parts = as_objects(delta["content"], "content") if isinstance(delta.get("content"), list) else []
    thoughts = [part.get("thinking") for part in parts if kind_of(part) == "thinking"]
    return "".join(
        one if isinstance(one, str) else "".join(texts_of(as_objects(one, "thinking"))) for one in thoughts
    )
