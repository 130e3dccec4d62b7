"""The events that tell the guard what happened in a workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from guard.core.channels import History, Kind
from guard.core.errors import InvalidInput

# Senders give up retrying long before this. An event further out of step may have a wrong clock instead.
LONGEST_DELAY = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Limits:
    text_characters: int = 100_000
    events_per_call: int = 10_000


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds an unpaired surrogate, which is not valid Unicode") from None
    return text


Text = Annotated[str, Field(strict=True), AfterValidator(_encodable)]
Id = Annotated[str, Field(strict=True, min_length=1, max_length=512)]
Name = Annotated[str, Field(strict=True, max_length=512)]


class _Event(BaseModel):
    # A misspelt `history` or `audience` must not silently widen who may hear something.
    model_config = ConfigDict(extra="forbid", frozen=True)

    event_id: Id | None = None
    at: datetime | None = None

    @property
    def stated(self) -> float | None:
        if self.at is None:
            return None
        return (self.at if self.at.tzinfo else self.at.replace(tzinfo=UTC)).timestamp()


class PersonEvent(_Event):
    """Declares or updates a person. Fields left out keep their value."""

    type: Literal["person"]
    id: Id
    name: Name | None = None
    roles: list[Id] | None = None
    aliases: list[Name] | None = None


class ChannelEvent(_Event):
    """Declares or updates a channel. Fields left out keep their value; a null `policy` clears it."""

    type: Literal["channel"]
    id: Id
    name: Name | None = None
    kind: Kind | None = None
    members: list[Id] | None = None
    history: History | None = None
    policy: Id | None = None


class MessageEvent(_Event):
    type: Literal["message"]
    id: Id
    channel: Id
    speaker: Id
    text: Text
    thread: Id | None = None
    audience: list[Id] | None = None


class MembershipEvent(_Event):
    type: Literal["join", "leave"]
    channel: Id
    person: Id


class EditEvent(_Event):
    type: Literal["edit"]
    channel: Id
    id: Id
    text: Text
    # Used only while the message itself is unknown.
    speaker: Id | None = None


class DeleteEvent(_Event):
    type: Literal["delete"]
    channel: Id
    id: Id


Event = PersonEvent | ChannelEvent | MessageEvent | MembershipEvent | EditEvent | DeleteEvent
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse_events(raw: Sequence[Mapping[str, object]], limits: Limits) -> list[Event]:
    if not isinstance(raw, list | tuple):
        raise InvalidInput("events must be a list")
    if len(raw) > limits.events_per_call:
        raise InvalidInput(
            f"{len(raw)} events is past the limit of {limits.events_per_call} events a call", code="too_large"
        )
    return [_parse(item, f"events[{position}]", limits) for position, item in enumerate(raw)]


def require_text(text: object, where: str, limit: int | None) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{where} must be a string")
    if limit is not None and len(text) > limit:
        raise InvalidInput(f"{where} is past the limit of {limit} characters", code="too_large")
    try:
        return _encodable(text)
    except ValueError as error:
        raise InvalidInput(f"{where} {error}") from None


def _parse(item: object, where: str, limits: Limits) -> Event:
    try:
        event = _EVENT.validate_python(item)
    except ValidationError as error:
        # pydantic's own message quotes the input, which may be personal.
        first = error.errors(include_input=False)[0]
        if first["type"].startswith("union_tag"):
            raise InvalidInput(
                f"{where}.type must be person, channel, message, join, leave, edit or delete"
            ) from None
        field = "".join(f".{part}"[:40] for part in first["loc"][1:])
        raise InvalidInput(f"{where}{field}: {first['msg']}") from None
    if isinstance(event, MessageEvent | EditEvent):
        require_text(event.text, f"{where}.text", limits.text_characters)
    return event
