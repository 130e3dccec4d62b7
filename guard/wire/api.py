"""What the server needs from each API."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from guard.wire import sse
from guard.wire.documents import Object, as_object, mend, parse_text
from guard.wire.failures import Failure, cut_short
from guard.wire.prompt import PromptEditor
from guard.wire.reply import Reply

_OPENS_JSON = re.compile(r'\s*(\{|\[\s*[\[{"\d])')
_MAY_OPEN_JSON = re.compile(r"\s*(\[\s*)?")
# Bounds the work of telling JSON from prose when a stream opens with blanks.
_LONGEST_OPENING = 256


class TextStream:
    """One streamed text. Prose is released a sentence at a time; JSON is held, to be checked decoded."""

    def __init__(self, reply: Reply, *, is_answer: bool = True) -> None:
        self._reply = reply
        self._check_whole = reply.answer if is_answer else reply.text
        self._sentences = reply.turn.stream()
        self._is_json: bool | None = (is_answer and reply.is_structured) or None
        self._received: list[str] = []
        self._released: list[str] = []
        self._half_character = ""

    @property
    def received(self) -> str:
        return "".join(self._received)

    @property
    def released(self) -> str:
        return "".join(self._released)

    def feed(self, delta: str) -> str:
        delta, self._half_character = self._half_character + delta, ""
        if "\ud800" <= delta[-1:] <= "\udbff":
            delta, self._half_character = delta[:-1], delta[-1]
        self._received.append(delta := mend(delta))
        if self._is_json is None:
            delta = self.received
            opening = delta[:_LONGEST_OPENING]
            if len(opening) < _LONGEST_OPENING and _MAY_OPEN_JSON.fullmatch(opening):
                return ""
            self._is_json = _OPENS_JSON.match(opening) is not None
        return "" if self._is_json else self._release(self._sentences.feed(delta))

    def flush(self) -> str:
        text = self._release(
            self._sentences.flush() if self._is_json is False else self._check_whole(self.received)
        )
        self._reply.is_intact &= self.released == self.received
        return text

    def _release(self, text: str) -> str:
        if self._reply.turn.blocked:
            return ""
        self._released.append(text)
        return text


class Relay(ABC):
    """Reads an upstream's stream and writes the checked one."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.ended = False
        self._decoder = sse.Decoder()
        self._frames: list[bytes] = []

    def feed(self, chunk: bytes) -> None:
        """An empty chunk is the end of the upstream's stream."""
        for data in self._decoder.feed(chunk) if chunk else self._decoder.flush():
            if self.ended:
                return
            if data.strip() == b"[DONE]":
                self.close(announced=True)
            else:
                self.handle(as_object(parse_text(data.decode(errors="replace")), "an event"))
        if not chunk and not self.ended:
            self.close(announced=False)

    def take(self) -> bytes:
        output, self._frames = b"".join(self._frames), []
        return output

    def emit(self, event: Object | bytes) -> None:
        self._frames.append(event if isinstance(event, bytes) else sse.frame(event))

    def close(self, announced: bool) -> None:
        """The stream stopped before a last event. Text still held may be half a secret, so it is lost."""
        raise cut_short()

    @abstractmethod
    def handle(self, event: Object) -> None: ...

    @abstractmethod
    def fail(self, failure: Failure) -> None: ...

    @abstractmethod
    def released(self) -> list[str]:
        """The answer's text that has gone out so far."""


@dataclass(frozen=True, slots=True)
class Api:
    # Gives a document for `settle`.
    edit_request: Callable[[Object, PromptEditor], Object]
    edit_reply: Callable[[Object, Reply], Object]
    # None for a route that only measures or condenses a prompt. Nothing is said in a call to one.
    relay: Callable[[Reply], Relay] | None = None
