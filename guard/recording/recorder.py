"""Applies events to a workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count, takewhile

from guard.core import events
from guard.core.audience import can_read
from guard.core.channels import Channel, Setting
from guard.core.errors import InvalidInput
from guard.core.messages import Message, Origin, Source
from guard.core.people import ASSISTANT, Person
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.reader.reading import Reading
from guard.recording import terms
from guard.recording.builder import Draft, MessageBuilder
from guard.text.words import plain_words

SEEN_EVENTS = "event"


def origin_in(
    channel: Channel, speaker: str, at: float, thread: str | None, readers: frozenset[str] | None
) -> Origin:
    return Origin(channel.id, speaker, channel.epoch, channel.setting, at, thread, readers)


def proxied_key(workspace: Workspace, channel: str, speaker: str, text: str) -> str:
    """Text seen by the proxy has no id, so it is known by its words."""
    return workspace.fingerprints.name("proxied", channel, speaker, *plain_words(text))


def remove_text(workspace: Workspace, message: Message, *, keep_meaning: bool = False) -> None:
    """Leaves a tombstone. Nobody who joins later can read text that is gone, so its readers are fixed."""
    if message.text is None and keep_meaning:
        return
    origin = message.origin
    channel = workspace.channels[origin.channel]
    if origin.readers is not None or not channel.is_open_at(origin.epoch):
        origin = replace(origin, readers=_readers(workspace, origin, channel))
    elif origin.removed_at is None:
        origin = replace(origin, removed_at=channel.epoch)
    workspace.put(message.tombstone(origin, keep_meaning=keep_meaning))


def _readers(workspace: Workspace, origin: Origin, channel: Channel) -> frozenset[str]:
    if origin.readers is not None:
        return origin.readers
    return frozenset(one for one in channel.stints if can_read(workspace.people[one], origin, channel))


@dataclass(frozen=True, slots=True)
class Recorder:
    builder: MessageBuilder
    policies: PolicySet
    readings: Mapping[str, Reading]
    now: float

    @property
    def _workspace(self) -> Workspace:
        return self.builder.workspace

    def apply(self, event: events.Event) -> None:
        if event.event_id is not None:
            if self._workspace.note(SEEN_EVENTS, event.event_id):
                return
            self._workspace.put(Note(SEEN_EVENTS, event.event_id, at=self.now))
        match event:
            case events.PersonEvent():
                self._person(event)
            case events.ChannelEvent():
                self._channel(event)
            case events.MembershipEvent():
                self._membership(event)
            case events.MessageEvent():
                self._message(event)
            case events.EditEvent():
                self._edit(event)
            case events.DeleteEvent():
                for version in self._versions(event.channel, event.id, required=True):
                    remove_text(self._workspace, version)

    def _person(self, event: events.PersonEvent) -> None:
        if event.id == ASSISTANT:
            raise InvalidInput(f"the id {ASSISTANT!r} is reserved")
        known = self._workspace.people.get(event.id) or Person(event.id)
        self._workspace.put(
            Person(
                event.id,
                known.name if event.name is None else event.name,
                known.roles if event.roles is None else frozenset(role.casefold() for role in event.roles),
                known.aliases if event.aliases is None else tuple(event.aliases),
            )
        )

    def _channel(self, event: events.ChannelEvent) -> None:
        if event.policy is not None and event.policy.casefold() not in self.policies.policies:
            known = ", ".join(sorted(self.policies.policies))
            raise InvalidInput(
                f"unknown policy {event.policy[:64]!r}: use one of {known}", code="unknown_policy"
            )
        channel = self._workspace.channels.get(event.id)
        if channel is None:
            if event.kind is None:
                raise InvalidInput("a new channel needs a kind: dm, private, public or external")
            channel = Channel(event.id, Setting(event.kind, event.history or "visible"))
        before = channel.setting
        policy = event.policy if "policy" in event.model_fields_set else before.policy
        channel = channel.with_setting(
            Setting(event.kind or before.kind, event.history or before.history, policy)
        )
        if event.members is not None:
            channel = channel.with_members(self._people(event.members))
        self._workspace.put(channel if event.name is None else replace(channel, name=event.name))

    def _membership(self, event: events.MembershipEvent) -> None:
        channel, person = self._workspace.channel(event.channel), self._people([event.person])
        # One joiner does not make an unknown roster known.
        if (
            event.type == "join"
            and not channel.members
            and (channel.stints or channel.id in self._workspace.index.by_channel)
        ):
            return
        members = channel.members | person if event.type == "join" else channel.members - person
        self._workspace.put(channel.with_members(members))

    def _message(self, event: events.MessageEvent) -> None:
        workspace = self._workspace
        channel = workspace.channel(event.channel)
        self._people([event.speaker])
        if versions := self._versions(event.channel, event.id, required=False):
            if workspace.fingerprints.of(event.text) not in {version.digest for version in versions}:
                raise InvalidInput(
                    "this channel already has another message with that id: send an `edit` to change it",
                    code="duplicate_message",
                )
            return
        readers = None if event.audience is None else self._people(event.audience)
        origin = origin_in(channel, event.speaker, event.time(self.now), event.thread, readers)
        proxied = workspace.messages.get(proxied_key(workspace, channel.id, event.speaker, event.text))
        if proxied is not None and event.speaker == ASSISTANT:
            # The proxy's record knows what the reply restated, and whom it addressed.
            origin = proxied.origin
        elif proxied is not None:
            workspace.remove(proxied)
        self._write(event.id, 0, origin, event.text)

    def _edit(self, event: events.EditEvent) -> None:
        workspace = self._workspace
        versions = self._versions(event.channel, event.id, required=True)
        old, channel = versions[-1], workspace.channels[event.channel]
        # A late edit must not bring back what was deleted or erased.
        if old.text in (None, event.text):
            return
        origin = old.origin
        if origin.epoch != channel.epoch and not channel.is_open_at(origin.epoch):
            origin = replace(origin, readers=_readers(workspace, origin, channel) & channel.members)
        remove_text(workspace, old, keep_meaning=True)
        new = self._write(event.id, len(versions), origin, event.text)
        if held := next((one.terms for one in old.clauses if one.terms and one.terms.confidence), None):
            workspace.put(terms.confided(new, held))

    def _write(self, message_id: str, version: int, origin: Origin, text: str) -> Message:
        source: Source = "reply" if origin.speaker == ASSISTANT else "told"
        key = self._key(origin.channel, message_id, version)
        return self.builder.write(
            Draft(key, message_id, origin, source, text, self.readings[text], is_edit=version > 0)
        )

    def _versions(self, channel: str, message_id: str, *, required: bool) -> list[Message]:
        self._workspace.channel(channel)
        keys = (self._key(channel, message_id, version) for version in count())
        versions = list(self._workspace.existing(takewhile(self._workspace.messages.__contains__, keys)))
        if required and not versions:
            raise InvalidInput(f"unknown message {message_id[:64]!r} in that channel", code="unknown_message")
        return versions

    def _key(self, channel: str, message_id: str, version: int) -> str:
        return self._workspace.fingerprints.name("message", channel, message_id, str(version))

    def _people(self, ids: list[str]) -> frozenset[str]:
        """The assistant is in every channel, so listing it changes nothing."""
        return frozenset(self._workspace.person(one).id for one in ids if one != ASSISTANT)
