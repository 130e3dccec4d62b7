"""Puts together what a Chat Completions stream sends in pieces: tool calls, and fields unknown to us."""

from collections import defaultdict
from typing import Any

from guard.core.errors import InvalidInput
from guard.wire.documents import Object, as_object, as_string, index_of, parse_text, pick, without

# The members of an object that every piece repeats, rather than extends.
_REPEATED = ("format", "id", "index", "role", "type")
_REASONING_TEXTS = ("reasoning.summary", "reasoning.text")


class Pieces:
    """Strings are joined, lists extended and objects merged, so that nothing is checked in halves."""

    def __init__(self) -> None:
        self._members: dict[str, list[Any]] = defaultdict(list)

    def add(self, piece: Object) -> None:
        for key, value in piece.items():
            if value is not None:
                self._members[key].append(value)

    def whole(self) -> Object:
        return {key: _joined(key, pieces) for key, pieces in self._members.items()}


class _Call:
    def __init__(self) -> None:
        self.id = self.name = ""
        self._kind = "function"
        self._payload: list[str] = []
        self._rest = Pieces()

    def add(self, delta: Object) -> None:
        self.id = self.id or as_string(delta.get("id"), "a call's id")
        if any(_target(delta, "custom").values()):
            self._kind = "custom"
        name, payload = _name_and_payload(delta)
        # Some servers repeat the whole name in every piece.
        self.name += "" if name == self.name else name
        self._payload.append(payload)
        self._rest.add(without(delta, "id", "index", "type", "function", "custom"))

    def is_followed_by(self, delta: Object) -> bool:
        """Whether the piece opens another call. Some servers give no index, or the same one to all."""
        name, payload = _name_and_payload(delta)
        if not (name and self.name):
            return False
        if delta.get("id") and self.id:
            return bool(delta["id"] != self.id)
        return (name != self.name or payload.lstrip().startswith("{")) and self._is_complete()

    def whole(self) -> Object:
        target = {
            "name": self.name,
            "input" if self._kind == "custom" else "arguments": "".join(self._payload),
        }
        return self._rest.whole() | pick({"id": self.id}, "id") | {"type": self._kind, self._kind: target}

    def _is_complete(self) -> bool:
        last = next((piece for piece in reversed(self._payload) if piece.strip()), "")
        try:
            return last.rstrip().endswith("}") and isinstance(parse_text("".join(self._payload)), dict)
        except InvalidInput:
            return False


class Calls:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._at: dict[int, _Call] = {}
        self._by_id: dict[tuple[int, str], _Call] = {}

    def add(self, delta: Object) -> None:
        index = index_of(delta)
        call = self._by_id.get((index, as_string(delta.get("id"), "a call's id"))) or self._at.get(index)
        if call is None or call.is_followed_by(delta):
            self._calls.append(call := _Call())
        call.add(delta)
        self._at[index] = call
        if call.id:
            self._by_id[index, call.id] = call

    def whole(self) -> list[Object]:
        return [call.whole() for call in self._calls]


def _target(delta: Object, kind: str) -> Object:
    return as_object(delta.get(kind) or {}, "a tool call")


def _name_and_payload(delta: Object) -> tuple[str, str]:
    function, custom = _target(delta, "function"), _target(delta, "custom")
    name = as_string(function.get("name") or custom.get("name"), "a tool's name")
    return name, as_string(function.get("arguments") or custom.get("input"), "a tool call's arguments")


def _joined(key: str, pieces: list[Any]) -> Any:
    if key not in _REPEATED and all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces)
    if all(isinstance(piece, dict) for piece in pieces):
        return _merged(pieces)
    if not all(isinstance(piece, list) for piece in pieces):
        return pieces[-1]
    runs: list[list[Any]] = []
    for item in (item for piece in pieces for item in piece):
        if runs and _continues(runs[-1][0], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return [_merged(run) if len(run) > 1 else run[0] for run in runs]


def _merged(objects: list[Object]) -> Object:
    pieces = Pieces()
    for one in objects:
        pieces.add(one)
    return pieces.whole()


def _continues(first: object, item: object) -> bool:
    if not (isinstance(first, dict) and isinstance(item, dict)):
        return False
    is_text = first.get("type") in _REASONING_TEXTS or ("text" in first and "text" in item)
    return is_text and all(first.get(key) == item.get(key) for key in ("type", "index"))
