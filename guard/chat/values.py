"""What a platform and the shared logic tell each other."""

import hashlib
from collections.abc import Callable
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
    # Whether the speaker should be on the roster now. A webhook is not, nor need an old message's author be.
    is_by_member: bool = True
    # Fetches the text of its files. It may block.
    attached: Callable[[], str] | None = None

    @classmethod
    def typed(cls, person: str, form: str, text: str) -> Self:
        """Typed into a form, which only the bot reads. A form repeats its fields with every click."""
        digest = hashlib.sha256(f"{form}\n{text}".encode(errors="replace")).hexdigest()
        return cls(f"form:{digest[:32]}", Address.private(person), text)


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
        """Those listed since the last call, so that their names are known before they speak."""

    def post(self, address: Address, text: str) -> None: ...

    def tell(self, person: str, notes: list[Note]) -> None: ...


def unlisted_readers(channel: str) -> Member:
    """Stands for those who can read a shared channel from its other side, and are on no roster of ours."""
    return Member(f"guard:unlisted-readers:{channel}", is_guest=True)
