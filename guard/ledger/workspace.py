"""One workspace's records, as one transaction sees them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from guard.core.channels import Channel, Setting
from guard.core.errors import InvalidInput
from guard.core.grants import Grant
from guard.core.messages import Message
from guard.core.people import Person
from guard.ledger.index import Index
from guard.ledger.records import Address, Note, Record, address, is_resident_at
from guard.ledger.residents import Residents, former_setting
from guard.ledger.shelf import Shelf
from guard.ledger.shortcuts import Shortcuts
from guard.text.fingerprints import Fingerprints
from guard.text.names import Names

T = TypeVar("T")


class Messages:
    """By key."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def get(self, key: str) -> Message | None:
        record = self._shelf.record(("message", key))
        return record if isinstance(record, Message) else None

    def __getitem__(self, key: str) -> Message:
        if (message := self.get(key)) is None:
            raise KeyError(key)
        return message

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None


class Workspace:
    """Reached through `Ledger.reading` or `Ledger.writing`, and valid only inside that block."""

    def __init__(
        self,
        fingerprints: Fingerprints,
        residents: Residents,
        shelf: Shelf,
        shortcuts: Shortcuts,
        last_serial: int,
    ) -> None:
        self.fingerprints, self.shortcuts, self.last_serial = fingerprints, shortcuts, last_serial
        self._residents, self._shelf = residents, shelf
        self.messages, self.index = Messages(shelf), Index(shelf)
        # What the open transaction has changed. None is a removal.
        self.changes: dict[Address, Record | None] = {}

    @property
    def people(self) -> dict[str, Person]:
        return self._residents.people

    @property
    def channels(self) -> dict[str, Channel]:
        return self._residents.channels

    @property
    def grants(self) -> dict[str, Grant]:
        return self._residents.grants

    @property
    def grants_of(self) -> dict[str, dict[str, Grant]]:
        return self._residents.grants_of

    @property
    def notes(self) -> dict[str, dict[str, Note]]:
        """By topic, then name, for the topics that stay in memory."""
        return self._residents.notes

    @property
    def names(self) -> Names:
        return self._residents.names

    @property
    def channel_words(self) -> set[str]:
        return self._residents.channel_words

    def settings_of(self, channel: Channel) -> set[Setting]:
        """Every one that it or its messages have had."""
        return {*self._residents.settings[channel.id], *channel.timeline.settings}

    def channels_of(self, person_id: str) -> list[Channel]:
        return [channel for channel in self.channels.values() if person_id in channel.members]

    def person(self, person_id: str) -> Person:
        if person_id not in self.people:
            raise InvalidInput(
                f"unknown person {person_id[:64]!r}: declare them first with a `person` event",
                code="unknown_person",
            )
        return self.people[person_id]

    def channel(self, channel_id: str) -> Channel:
        if channel_id not in self.channels:
            raise InvalidInput(
                f"unknown channel {channel_id[:64]!r}: declare it first with a `channel` event",
                code="unknown_channel",
            )
        return self.channels[channel_id]

    def note(self, topic: str, name: str) -> Note | None:
        record = self.get(("note", f"{topic}/{name}"))
        return record if isinstance(record, Note) else None

    def latest(self, channel_id: str, count: int) -> list[Message]:
        """Newest first."""
        return self.numbered(reversed(self.index.in_channel(channel_id, count)))

    def numbered(self, serials: Iterable[int]) -> list[Message]:
        """The messages that the index points to, each once."""
        return self._shelf.messages(list(dict.fromkeys(serials)))

    def existing(self, keys: Iterable[str]) -> Iterator[Message]:
        return filter(None, map(self.messages.get, keys))

    def history(self, serials: Sequence[int] | None = None) -> Iterator[Message]:
        """Those messages, or every one from the newest back, opened as they are reached."""
        return self._shelf.scan(range(self.last_serial, 0, -1) if serials is None else serials)

    def remembered(
        self, key: Hashable, size: int, work: Callable[[], tuple[T, bool]], *, by_roster: bool = True
    ) -> T:
        """As `Shelf.remembered`, and if `by_roster`, forgotten when a person, channel or grant changes."""
        return self._shelf.remembered(("remembered", by_roster and self.shortcuts.roster, key), size, work)

    def get(self, where: Address) -> Record | None:
        return self._residents.get(where) if is_resident_at(where) else self._shelf.record(where)

    def put(self, record: Record) -> None:
        where = address(record)
        if record != self.get(where):
            self._change(where, record)

    def remove(self, record: Record) -> None:
        self._change(address(record), None)

    def file(self, message: Message) -> None:
        """Adds to the index a message that was stored without one."""
        self.index.refile(message.serial, None, message)
        self._note_setting(message.origin.channel, message.origin.setting)

    def _change(self, where: Address, record: Record | None) -> None:
        previous = self.get(where)
        self.changes[where] = record
        self.shortcuts = self.shortcuts.after(previous, record)
        if is_resident_at(where):
            self._residents.apply(where, record)
            if isinstance(previous, Channel):
                self._note_setting(previous.id, previous.setting)
            return
        self._shelf.put(where, record)
        if isinstance(record, Message):
            self.last_serial = max(self.last_serial, record.serial)
            self.index.refile(record.serial, previous if isinstance(previous, Message) else None, record)
            self._note_setting(record.origin.channel, record.origin.setting)
        elif isinstance(previous, Message):
            self.index.refile(previous.serial, previous, None)

    def _note_setting(self, channel_id: str, setting: Setting) -> None:
        if (channel := self.channels.get(channel_id)) and setting != channel.setting:
            self.put(former_setting(channel_id, setting))
