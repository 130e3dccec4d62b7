"""OpenAI's Chat Completions, streamed. Tool calls are held until whole; logprobs are never streamed."""

from collections import defaultdict
from dataclasses import dataclass, field

from guard.wire.api import Relay, Reply, TextStream
from guard.wire.chat import ASIDES, ENVELOPE, content_of, edit_calls, finish_reason
from guard.wire.content import citations
from guard.wire.documents import Object, as_object, as_objects, as_string, index_of, pick
from guard.wire.failures import Failure, cut_short, reported


class _Call:
    """A tool call, arriving in pieces."""

    def __init__(self) -> None:
        self._id: Object = {}
        self._kind = "function"
        self._pieces: dict[str, list[str]] = defaultdict(list)

    def add(self, delta: Object) -> None:
        if delta.get("id"):
            self._id = pick(delta, "id")
        if delta.get("custom"):
            self._kind = "custom"
        target = as_object(delta.get(self._kind) or {}, "a tool call")
        for key in ("name", "arguments", "input"):
            piece = as_string(target.get(key), key)
            # Some servers repeat the whole name in every piece.
            if key in target and not (key == "name" and self._pieces[key] == [piece]):
                self._pieces[key] += [piece] if piece else []

    def whole(self) -> Object:
        return self._id | {self._kind: {key: "".join(pieces) for key, pieces in self._pieces.items()}}


@dataclass(slots=True)
class _Choice:
    texts: dict[str, TextStream] = field(default_factory=dict)
    calls: dict[int, _Call] = field(default_factory=lambda: defaultdict(_Call))
    legacy_call: _Call | None = None
    annotations: list[Object] = field(default_factory=list)
    ending: Object = field(default_factory=dict)

    def calls_made(self) -> Object:
        made: Object = {"tool_calls": [call.whole() for call in self.calls.values()]}
        return made | ({"function_call": self.legacy_call.whole()["function"]} if self.legacy_call else {})


class ChatRelay(Relay):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._envelope: Object = {}
        self._usage: Object = {}
        self._choices: dict[int, _Choice] = {}

    def handle(self, event: Object) -> None:
        if event.get("error"):
            raise reported(502, event)
        self._envelope |= pick(event, *ENVELOPE)
        if event.get("usage"):
            self._usage = pick(event, "usage")
        for choice in as_objects(event.get("choices"), "choices"):
            self._read(index_of(choice), choice)

    def close(self, announced: bool) -> None:
        if not (announced or (self._choices and all(choice.ending for choice in self._choices.values()))):
            raise cut_short()
        for index, choice in self._choices.items():
            self._finish(index, choice)
        if self._usage:
            self.emit(self._envelope | {"choices": []} | self._usage)
        self.emit(b"data: [DONE]\n\n")
        self.ended = True

    def fail(self, failure: Failure) -> None:
        self.emit(failure.for_openai())

    def released(self) -> list[str]:
        return [
            choice.texts["content"].released for choice in self._choices.values() if "content" in choice.texts
        ]

    def _read(self, index: int, update: Object) -> None:
        if index not in self._choices:
            self._choices[index] = _Choice()
            self._send(index, {"role": "assistant", "content": ""})
        choice, delta = self._choices[index], as_object(update.get("delta") or {}, "delta")
        for key in ASIDES:
            if isinstance(delta.get(key), str):
                self._feed(index, key, delta[key])
        self._feed(index, "content", content_of(delta))
        for call in as_objects(delta.get("tool_calls"), "tool_calls"):
            choice.calls[index_of(call)].add(call)
        if delta.get("function_call"):
            choice.legacy_call = choice.legacy_call or _Call()
            choice.legacy_call.add({"function": delta["function_call"]})
        choice.annotations += as_objects(delta.get("annotations"), "annotations")
        if update.get("finish_reason"):
            choice.ending = update

    def _feed(self, index: int, key: str, delta: str) -> None:
        texts = self._choices[index].texts
        if not delta:
            return
        if key not in texts:
            if key == "content":
                self._end_reasoning(index)
            texts[key] = TextStream(self.reply)
        self._send_text(index, key, texts[key].feed(delta))

    def _end_reasoning(self, index: int) -> None:
        """Puts the reasoning's last sentence before the answer, unless more of it may follow."""
        texts = self._choices[index].texts
        for key in ("reasoning_content", "reasoning"):
            if key in texts and texts[key].received.rstrip().endswith((".", "!", "?")):
                self._send_text(index, key, texts.pop(key).flush())

    def _finish(self, index: int, choice: _Choice) -> None:
        for key, stream in choice.texts.items():
            self._send_text(index, key, stream.flush())
        calls = edit_calls(choice.calls_made(), self.reply.editor)
        answers = [choice.texts[key] for key in ("content", "refusal") if key in choice.texts]
        had_answer = choice.calls or choice.legacy_call or any(text.received.strip() for text in answers)
        has_text = any(text.released.strip() for text in answers)
        if self.reply.turn.blocked or (had_answer and not (has_text or calls)):
            self._send(index, {"content": self.reply.notice(after_text=has_text)})
            self._send(index, {}, "stop")
            return
        for position, call in enumerate(calls.get("tool_calls", ())):
            call["index"] = position
        extras = dict(calls)
        if choice.annotations and all(text.released == text.received for text in answers):
            extras["annotations"] = citations(choice.annotations, self.reply.editor)
        if extras:
            self._send(index, extras)
        self._send(index, {}, finish_reason(choice.ending, calls) or "stop")

    def _send_text(self, index: int, key: str, text: str) -> None:
        if text:
            self._send(index, {key: text})

    def _send(self, index: int, delta: Object, reason: object = None) -> None:
        choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": reason}
        self.emit(self._envelope | {"choices": [choice]})
