"""The records of a workspace that stay in memory: people, channels, grants and small notes."""

import copy
from typing import Any, Self

from pydantic import TypeAdapter

from guard.core.channels import Channel, Setting
from guard.core.grants import Grant
from guard.core.people import Person
from guard.ledger.records import Address, Note, Record
from guard.text.names import Names
from guard.text.words import plain_words

# Notes of each setting that a channel once had, and that its messages may have been said under.
FORMER_SETTING = "former-setting"
_FORMER = TypeAdapter(tuple[str, Setting])


def former_setting(channel: str, setting: Setting) -> Note:
    return Note(FORMER_SETTING, _FORMER.dump_json((channel, setting)).decode())


class Residents:
    """Readers share one without a lock, so changes are made to a fork, which copies what it alters."""

    def __init__(self) -> None:
        self.people: dict[str, Person] = {}
        self.channels: dict[str, Channel] = {}
        self.grants: dict[str, Grant] = {}
        # By topic, then name. A topic holds no slash.
        self.notes: dict[str, dict[str, Note]] = {}
        self.grants_of: dict[str, dict[str, Grant]] = {}
        self.channel_words: set[str] = set()
        self.names = Names()
        # Each setting that a channel or its messages have had, by the channel's id.
        self.settings: dict[str, frozenset[Setting]] = {}
        self._copied: set[str] = set()

    def fork(self) -> Self:
        fork = copy.copy(self)
        fork._copied = set()
        return fork

    def get(self, where: Address) -> Record | None:
        kind, name = where
        match kind:
            case "person":
                return self.people.get(name)
            case "channel":
                return self.channels.get(name)
            case "grant":
                return self.grants.get(name)
        topic, _, name = name.partition("/")
        return self.notes.get(topic, {}).get(name)

    def apply(self, where: Address, record: Record | None) -> None:
        previous = self.get(where)
        match previous:
            case Person():
                self._own("names").remove(self._own("people").pop(previous.id))
            case Channel():
                del self._own("channels")[previous.id]
            case Grant():
                del (
                    self._own("grants")[previous.id],
                    self._own_part("grants_of", previous.disclosure)[previous.id],
                )
            case Note():
                del self._own_part("notes", previous.topic)[previous.name]
        match record:
            case Person():
                self._own("people")[record.id] = record
                self._own("names").add(record)
            case Channel():
                self._own("channels")[record.id] = record
                self._add_setting(record.id, record.setting)
                if not self.channel_words.issuperset(said := plain_words(f"{record.id} {record.name}")):
                    self._own("channel_words").update(said)
            case Grant():
                self._own("grants")[record.id] = record
                self._own_part("grants_of", record.disclosure)[record.id] = record
            case Note():
                self._own_part("notes", record.topic)[record.name] = record
                if record.topic == FORMER_SETTING:
                    self._add_setting(*_FORMER.validate_json(record.name))

    def _add_setting(self, channel: str, setting: Setting) -> None:
        if setting not in (known := self.settings.get(channel, frozenset())):
            self._own("settings")[channel] = known | {setting}

    def _own(self, name: str) -> Any:
        if name not in self._copied:
            self._copied.add(name)
            setattr(self, name, getattr(self, name).copy())
        return getattr(self, name)

    def _own_part(self, name: str, part: str) -> Any:
        whole = self._own(name)
        if f"{name}/{part}" not in self._copied:
            self._copied.add(f"{name}/{part}")
            whole[part] = dict(whole.get(part, {}))
        return whole[part]
