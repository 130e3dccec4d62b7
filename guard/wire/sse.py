"""Server-sent events. Lines are cut as bytes, so only CR and LF end one."""

import re

from guard.wire.documents import Object, dump

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BOM = b"\xef\xbb\xbf"


class Decoder:
    """Gives the data of each complete event. Every API repeats the event's name inside it."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        start = 1 if self._after_cr and chunk.startswith(b"\n") else 0
        self._after_cr = chunk.endswith(b"\r")
        *ended, rest = _LINE_END.split(chunk[start:])
        events = []
        for piece in ended:
            line, self._line = bytes(self._line) + piece, bytearray()
            events += self._take(line.removeprefix(_BOM))
        self._line += rest
        return events

    def flush(self) -> list[bytes]:
        """Some servers leave out the blank line after their last event."""
        return self.feed(b"\r\r")

    def _take(self, line: bytes) -> list[bytes]:
        if not line:
            data, self._data = b"\n".join(self._data), []
            return [data] if data else []
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data.append(value.removeprefix(b" "))
        return []


def frame(event: Object) -> bytes:
    name = f"event: {event['type']}\n".encode() if "type" in event else b""
    return name + b"data: " + dump(event) + b"\n\n"
