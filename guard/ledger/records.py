"""The kinds of record in the ledger, and their stored form."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from guard.core.channels import Channel
from guard.core.grants import Grant
from guard.core.messages import Message
from guard.core.people import Person


@dataclass(frozen=True, slots=True)
class Note:
    """A small keyed value: an event id already seen, a consent request, a provider's state."""

    topic: str
    name: str
    value: str = ""
    at: float = 0


Record = Person | Channel | Message | Grant | Note
# A record's kind and its id within that kind.
Address = tuple[str, str]

_KINDS: dict[type, str] = {
    Person: "person",
    Channel: "channel",
    Message: "message",
    Grant: "grant",
    Note: "note",
}
_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    kind: TypeAdapter(tuple[shape], config=_CONFIG)  # type: ignore[valid-type]
    for shape, kind in _KINDS.items()
}

# There may be one of these notes for every message or call, and they are only ever looked up by name.
_BULKY_TOPICS = frozenset({"event", "edit", "delete", "state", "tool-call", "calls-not-run"})


def is_resident_at(where: Address) -> bool:
    """Whether a process keeps it in memory."""
    kind, name = where
    return name.partition("/")[0] not in _BULKY_TOPICS if kind == "note" else kind != "message"


def address(record: Record) -> Address:
    if isinstance(record, Note):
        return "note", f"{record.topic}/{record.name}"
    return _KINDS[type(record)], record.key if isinstance(record, Message) else record.id


def encode(where: Address, record: Record | None) -> bytes:
    """`kind`, a space and JSON; or for a removal, `-kind`, a space and the id."""
    kind, name = where
    if record is None:
        return f"-{kind} {name}".encode()
    return kind.encode() + b" " + _ADAPTERS[kind].dump_json((record,), exclude_defaults=True)


def decode(stored: bytes) -> tuple[Address, Record | None]:
    kind, body = stored.split(b" ", 1)
    if kind.startswith(b"-"):
        return (kind[1:].decode(), body.decode()), None
    (record,) = _ADAPTERS[kind.decode()].validate_json(body)
    return address(record), record
