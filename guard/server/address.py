"""Who is asking and where the reply will be read, as an LLM call's headers state it."""

from collections.abc import Iterable
from dataclasses import dataclass

from starlette.requests import Request

from guard import Guard, InvalidInput, Passage, Turn
from guard.core.people import ASSISTANT
from guard.server.reading import header, header_list, workspace_of
from guard.wire.documents import Object

_AT_FAULT = {"unknown_channel": "X-Guard-Channel", "unknown_person": "X-Guard-Speaker or X-Guard-Audience"}


@dataclass(frozen=True, slots=True)
class Address:
    workspace: str
    channel: str
    speaker: str
    thread: str | None
    audience: list[str] | None
    members: list[str] | None
    kind: str | None

    @classmethod
    def of(cls, request: Request) -> "Address":
        return cls(
            workspace_of(request),
            _required(request, "X-Guard-Channel", "the id of the channel where the reply will be posted"),
            _required(
                request, "X-Guard-Speaker", "the id of the person who asked, or assistant if nobody did"
            ),
            header(request, "X-Guard-Thread") or None,
            header_list(request, "X-Guard-Audience"),
            header_list(request, "X-Guard-Members"),
            header(request, "X-Guard-Kind"),
        )

    @property
    def declares_channel(self) -> bool:
        return self.members is not None or self.kind is not None

    @property
    def declared_people(self) -> set[str]:
        return {person.casefold() for person in self.members or ()}

    def declare(self, guard: Guard) -> None:
        """Records the events that X-Guard-Members and X-Guard-Kind stand for."""
        named = dict.fromkeys([*(self.members or ()), *(self.audience or ()), self.speaker])
        people = [{"type": "person", "id": person} for person in named if person != ASSISTANT]
        channel: Object = {"type": "channel", "id": self.channel, "members": self.members, "kind": self.kind}
        if self.kind is None and self._is_new(guard):
            channel["kind"] = "private"
        try:
            guard.record([*people, channel], workspace=self.workspace)
        except InvalidInput as error:
            cause = str(error).partition("]")[2].lstrip(".: ") or str(error)
            raise InvalidInput(f"X-Guard-Members or X-Guard-Kind: {cause}", code=error.code) from None

    def begin_turn(self, guard: Guard) -> Turn:
        try:
            return guard.turn(
                channel=self.channel,
                speaker=self.speaker,
                workspace=self.workspace,
                thread=self.thread,
                audience=self.audience,
            )
        except InvalidInput as error:
            if error.code not in _AT_FAULT:
                raise
            message = f"{_AT_FAULT[error.code]}: {error}, or send X-Guard-Members and X-Guard-Kind"
            raise InvalidInput(message, code=error.code) from None

    def require_known_origins(self, guard: Guard, passages: Iterable[Passage]) -> None:
        for channel, speaker in {(passage.channel, passage.speaker) for passage in passages}:
            if channel is not None:
                person = self.speaker if speaker in (None, ASSISTANT) else str(speaker)
                try:
                    guard.turn(channel=channel, speaker=person, workspace=self.workspace)
                except InvalidInput as error:
                    raise InvalidInput(f"a message's guard label: {error}", code=error.code) from None

    def _is_new(self, guard: Guard) -> bool:
        with guard.inspector.reading(self.workspace) as workspace:
            return self.channel not in workspace.channels


def _required(request: Request, name: str, meaning: str) -> str:
    if value := header(request, name):
        return value
    raise InvalidInput(f"the header {name} is missing; set it to {meaning}", code="missing_header")
