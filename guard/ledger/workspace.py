"""One workspace's records, in memory and indexed."""

from collections.abc import Iterable, Iterator

from guard.core.channels import Channel, Setting
from guard.core.errors import InvalidInput
from guard.core.grants import Grant
from guard.core.messages import Message
from guard.core.people import Person
from guard.ledger.index import Index
from guard.ledger.records import Address, Note, Record, address
from guard.text.fingerprints import Fingerprints
from guard.text.names import Names
from guard.text.words import plain_words

_MOST_CLEARED = 50_000


class Workspace:
    """Reached through `Ledger.reading` or `Ledger.writing`, and valid only inside that block."""

    def __init__(self, fingerprints: Fingerprints) -> None:
        self.fingerprints = fingerprints
        self.last_serial = 0
        self.people: dict[str, Person] = {}
        self.channels: dict[str, Channel] = {}
        self.messages: dict[str, Message] = {}
        self.grants: dict[str, Grant] = {}
        # By topic, then name. A topic holds no slash.
        self.notes: dict[str, dict[str, Note]] = {}
        self.grants_of: dict[str, dict[str, Grant]] = {}
        self.channels_of: dict[str, set[str]] = {}
        self.channel_words: set[str] = set()
        self.names = Names()
        self.index = Index(lambda key: self.messages[key].serial)
        # Clauses already weighed for their own channel. It is only a shortcut, and is not stored.
        self.cleared: set[tuple[str, int, str]] = set()
        # Sentences that the proxy has released, with their audience, and when. A shortcut too.
        self.released: dict[int, float] = {}
        # Each setting that a channel or its messages have had, by the channel's id.
        self.settings: dict[str, set[Setting]] = {}
        # By policy revision, whether one of those withholds practical text. A shortcut too.
        self.withholding: dict[str, bool] = {}
        # What each address held before the open transaction changed it.
        self.undo: dict[Address, Record | None] = {}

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
        return self.notes.get(topic, {}).get(name)

    def latest(self, channel_id: str, count: int) -> list[Message]:
        """Newest first."""
        return [self.messages[key] for key in reversed(self.index.by_channel.get(channel_id, [])[-count:])]

    def existing(self, keys: Iterable[str]) -> Iterator[Message]:
        return filter(None, map(self.messages.get, keys))

    def mark_cleared(self, clause: tuple[str, int, str]) -> None:
        if len(self.cleared) >= _MOST_CLEARED:
            self.cleared.clear()
        self.cleared.add(clause)

    def mark_released(self, sentence: int, at: float) -> None:
        if len(self.released) >= _MOST_CLEARED:
            self.released.clear()
        self.released[sentence] = at

    def put(self, record: Record) -> None:
        where = address(record)
        if record != self.get(where):
            self.undo.setdefault(where, self.get(where))
            self.apply(where, record)

    def remove(self, record: Record) -> None:
        where = address(record)
        self.undo.setdefault(where, self.get(where))
        self.apply(where, None)

    def get(self, where: Address) -> Record | None:
        kind, name = where
        match kind:
            case "person":
                return self.people.get(name)
            case "channel":
                return self.channels.get(name)
            case "message":
                return self.messages.get(name)
            case "grant":
                return self.grants.get(name)
        return self.note(*name.split("/", 1))

    def apply(self, where: Address, record: Record | None) -> None:
        """Changes the view alone, to follow the store or to undo."""
        previous = self.get(where)
        if _may_restrict(previous, record):
            self.cleared.clear()
            self.released.clear()
        if previous is not None and not (isinstance(record, Message) and isinstance(previous, Message)):
            self._drop(previous)
        match record:
            case Person():
                self.people[record.id] = record
                self.names.add(record)
            case Channel():
                self.channels[record.id] = record
                self.settings.setdefault(record.id, set()).add(record.setting)
                self.withholding = {}
                self.channel_words.update(plain_words(f"{record.id} {record.name}"))
                for member in record.members:
                    self.channels_of.setdefault(member, set()).add(record.id)
            case Message():
                self.messages[record.key] = record
                settings = self.settings.setdefault(record.origin.channel, set())
                if record.origin.setting not in settings:
                    settings.add(record.origin.setting)
                    self.withholding = {}
                self.last_serial = max(self.last_serial, record.serial)
                self.index.add(record, previous if isinstance(previous, Message) else None)
            case Grant():
                self.grants[record.id] = record
                self.grants_of.setdefault(record.disclosure, {})[record.id] = record
            case Note():
                self.notes.setdefault(record.topic, {})[record.name] = record

    def _drop(self, record: Record) -> None:
        match record:
            case Person():
                self.names.remove(self.people.pop(record.id))
            case Channel():
                for member in self.channels.pop(record.id).members:
                    self.channels_of[member].discard(record.id)
            case Message():
                self.index.remove(self.messages.pop(record.key))
            case Grant():
                del self.grants[record.id], self.grants_of[record.disclosure][record.id]
            case Note():
                del self.notes[record.topic][record.name]


def _may_restrict(previous: Record | None, record: Record | None) -> bool:
    """Whether the change can take back what made some earlier words free to repeat."""
    if isinstance(previous, Message):
        return isinstance(record, Message) and (
            record.text != previous.text
            or (record.reader, record.assisted) != (previous.reader, previous.assisted)
            or [one.terms for one in record.clauses] != [one.terms for one in previous.clauses]
        )
    return isinstance(previous, Person | Channel | Grant)
