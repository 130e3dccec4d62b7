"""Applies events to a workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from guard.core import events
from guard.core.channels import Channel, Setting
from guard.core.errors import InvalidInput
from guard.core.messages import Message, Origin, Source
from guard.core.people import ASSISTANT, OUTSIDE_ROLES, Person
from guard.core.timeline import Change
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.reader.reading import Reading
from guard.recording.builder import Draft, MessageBuilder
from guard.recording.changes import changed, with_clock_corrected
from guard.recording.late import keeping_order
from guard.recording.versions import UNKNOWN, Versions
from guard.text.words import plain_words

SEEN_EVENTS = "event"
_ROLES_GIVEN = "roles"


def origin_in(
    channel: Channel, speaker: str, at: float, thread: str | None, readers: frozenset[str] | None
) -> Origin:
    return Origin(channel.id, speaker, channel.epoch, channel.setting, at, thread, readers)


def proxied_key(workspace: Workspace, channel: str, speaker: str, text: str) -> str:
    """Text seen by the proxy has no id, so it is known by its words."""
    return workspace.fingerprints.name("proxied", channel, speaker, *plain_words(text))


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
                self._delete(event)

    def _person(self, event: events.PersonEvent) -> None:
        if event.id == ASSISTANT:
            raise InvalidInput(f"the id {ASSISTANT!r} is reserved")
        known = self._workspace.people.get(event.id) or Person(event.id)
        self._workspace.put(
            Person(
                event.id,
                known.name if event.name is None else event.name,
                self._roles(known, event),
                known.aliases if event.aliases is None else tuple(event.aliases),
            )
        )

    def _roles(self, known: Person, event: events.PersonEvent) -> frozenset[str]:
        if event.roles is None:
            return known.roles
        roles, at = frozenset(role.casefold() for role in event.roles), event.stated
        name = self._workspace.fingerprints.name(_ROLES_GIVEN, known.id)
        last = self._workspace.note(_ROLES_GIVEN, name)
        if at is None or last is None or at >= last.at:
            if at is not None or (last is not None and roles != known.roles):
                self._workspace.put(Note(_ROLES_GIVEN, name, at=self.now if at is None else at))
            return roles
        if at <= self.now < last.at:
            self._workspace.put(replace(last, at=at))
        elif last.at - at <= events.LONGEST_DELAY:
            return known.roles
        # One of the two clocks may be wrong, so they get no more than both events allow.
        return (roles & known.roles) | ((roles | known.roles) & OUTSIDE_ROLES)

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
        change = replace(
            self._change(channel, event),
            kind=event.kind,
            history=event.history,
            policy=event.policy or ("" if "policy" in event.model_fields_set else None),
            joined=self._people(event.members or []),
            is_roster=event.members is not None,
        )
        channel = changed(channel, change, is_new=event.id not in self._workspace.channels)
        self._workspace.put(channel if event.name is None else replace(channel, name=event.name))

    def _membership(self, event: events.MembershipEvent) -> None:
        channel, person = self._workspace.channel(event.channel), self._people([event.person])
        change = self._change(channel, event)
        if event.type == "join":
            is_unused = not channel.stints and not self._workspace.index.in_channel(channel.id, 1)
            change = replace(change, joined=person, may_found=is_unused)
        else:
            change = replace(change, left=person)
        self._workspace.put(changed(channel, change))

    def _change(self, channel: Channel, event: events.Event) -> Change:
        at = event.stated
        return Change(self.now if at is None else at, self.now, channel.epoch + 1, is_timed=at is not None)

    def _message(self, event: events.MessageEvent) -> None:
        workspace = self._workspace
        channel = workspace.channel(event.channel)
        self._people([event.speaker])
        versions = self._versions(event)
        if known := versions.all():
            if workspace.fingerprints.of(event.text) not in {version.digest for version in known}:
                raise InvalidInput(
                    "this channel already has another message with that id: send an `edit` to change it",
                    code="duplicate_message",
                )
            return
        readers = None if event.audience is None else self._people(event.audience)
        at = self.now if event.stated is None else event.stated
        if at <= self.now:
            workspace.put(channel := with_clock_corrected(channel, at, self.now))
        origin = origin_in(channel, event.speaker, min(at, self.now), event.thread, readers)
        origin = replace(origin, stated=event.stated)
        proxied = workspace.messages.get(proxied_key(workspace, channel.id, event.speaker, event.text))
        if proxied is not None and event.speaker == ASSISTANT:
            # The proxy's record knows what the reply restated, and whom it addressed.
            origin = proxied.origin
        elif proxied is not None:
            workspace.remove(proxied)
        with keeping_order(workspace, versions.key(0), origin):
            self._write(event, versions.key(0), origin)
        versions.catch_up()

    def _edit(self, event: events.EditEvent) -> None:
        versions, digest = self._versions(event), self._workspace.fingerprints.of(event.text)
        if versions.all():
            versions.edit(digest, event.stated, partial(self._write, event))
            return
        channel = self._workspace.channel(event.channel)
        if event.speaker is not None:
            self._people([event.speaker])
        is_own_dm = channel.setting.kind == "dm" and len(channel.stints) == 1
        speaker = event.speaker or (min(channel.stints) if is_own_dm else UNKNOWN)
        # Words with no known speaker lift nothing and give no permission.
        source: Source = "relayed" if speaker == UNKNOWN else "told"
        versions.edit_early(digest, speaker, event.stated, partial(self._write, event, source=source))

    def _delete(self, event: events.DeleteEvent) -> None:
        versions = self._versions(event)
        # Only a time can show that the message may still be on its way.
        if event.at is None and not (versions.all() or versions.early_edits()):
            raise InvalidInput(f"unknown message {event.id[:64]!r} in that channel", code="unknown_message")
        versions.delete(event.stated)

    def _write(
        self, event: events.MessageEvent | events.EditEvent, key: str, origin: Origin, source: Source = "told"
    ) -> Message:
        source, text = "reply" if origin.speaker == ASSISTANT else source, event.text
        return self.builder.write(
            Draft(key, event.id, origin, source, text, self.readings[text], is_edit=event.type == "edit")
        )

    def _versions(self, event: events.MessageEvent | events.EditEvent | events.DeleteEvent) -> Versions:
        return Versions(self._workspace, self._workspace.channel(event.channel).id, event.id, self.now)

    def _people(self, ids: list[str]) -> frozenset[str]:
        """The assistant is in every channel, so listing it changes nothing."""
        return frozenset(self._workspace.person(one).id for one in ids if one != ASSISTANT)
