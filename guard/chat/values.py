"""What a platform and the shared logic tell each other."""

from dataclasses import dataclass, field
from typing import Protocol, Self

from guard.core.channels import History, Kind

# Channels of our own, for text that goes to no channel of the platform's.
_ANYWHERE = "guard:anywhere"
_PRIVATE = "guard:private:"
# Stands as the asker when nobody asked.
NOBODY = "guard:nobody"


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    name: str | None = None
    aliases: tuple[str, ...] = ()
    # None when it is not known.
    is_guest: bool | None = None


@dataclass(frozen=True, slots=True)
class Room:
    kind: Kind
    # Empty when they are not known.
    members: tuple[Member, ...]
    name: str = ""
    history: History = "visible"


@dataclass(frozen=True, slots=True)
class Address:
    """Where a text is read, and who prompted it."""

    channel: str = _ANYWHERE
    speaker: str = NOBODY
    thread: str | None = None
    # The only readers. Empty means anyone; None means the channel's.
    audience: tuple[str, ...] | None = None

    @classmethod
    def private(cls, person: str) -> Self:
        """One person, outside any channel: a dialog, a home tab, or a DM not yet opened."""
        return cls(_PRIVATE + person, person)

    @property
    def is_anywhere(self) -> bool:
        return self.channel == _ANYWHERE

    @property
    def private_to(self) -> str | None:
        return self.channel.removeprefix(_PRIVATE) if self.channel.startswith(_PRIVATE) else None


@dataclass(frozen=True, slots=True)
class Said:
    id: str
    address: Address
    text: str = field(repr=False)
    mentions: tuple[str, ...] = ()
    # The kinds that the event itself shows the channel not to be.
    not_kinds: tuple[Kind, ...] = ()


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    action: str
    value: str


@dataclass(frozen=True, slots=True)
class Note:
    """Part of a private message from the guard. It is all plain text."""

    text: str
    quote: str = field(default="", repr=False)
    buttons: tuple[Button, ...] = ()


class Platform(Protocol):
    """One workspace's API. Any method may block or raise."""

    def room(self, channel: str) -> Room: ...

    def member(self, person: str) -> Member: ...

    def people(self) -> list[Member]:
        """Those who can be listed cheaply, so that their names are known before they speak."""

    def post(self, address: Address, text: str) -> None: ...

    def tell(self, person: str, notes: list[Note]) -> None: ...


def unlisted_readers(channel: str) -> Member:
    """Stands for those who can read a shared channel from its other side, and are on no roster of ours."""
    return Member(f"guard:unlisted-readers:{channel}", is_guest=True)
