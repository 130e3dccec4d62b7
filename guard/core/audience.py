"""Who will read a reply, and whether they could all read something said earlier."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from guard.core.channels import Channel
from guard.core.messages import Origin
from guard.core.people import Person


@dataclass(frozen=True, slots=True)
class Audience:
    channel: str
    people: Mapping[str, Person]
    # Also every full member of the workspace, known to the guard or not.
    workspace: bool = False
    # The readers are unknown, so it could be anybody.
    anyone: bool = False
    # The channel is shared with the outside, whatever roles its members were given.
    external: bool = False

    @property
    def is_listed(self) -> bool:
        return not (self.workspace or self.anyone)

    def is_within(self, people: Collection[str]) -> bool:
        return self.is_listed and all(person in people for person in self.people)


def audience_of(
    channel: Channel, people: Mapping[str, Person], only: Collection[str] | None = None
) -> Audience:
    """The readers of a reply in `channel`, or of one shown to `only` those people."""
    readers = channel.members if only is None else only
    return Audience(
        channel=channel.id,
        people={reader: people.get(reader) or Person(reader) for reader in readers},
        workspace=only is None and channel.setting.kind == "public",
        anyone=not readers,
        external=only is None and channel.setting.kind == "external",
    )


def can_read(person: Person, origin: Origin, channel: Channel) -> bool:
    if person.id == origin.speaker:
        return True
    return _could_by_arrival(person, origin, channel) and _could_by_time(person, origin, channel)


def covers(origin: Origin, channel: Channel, audience: Audience) -> bool:
    """Whether the whole audience could read what was said at `origin`, in `channel`."""
    if audience.anyone or (audience.workspace and not _is_open(origin, channel)):
        return False
    return all(can_read(person, origin, channel) for person in audience.people.values())


def reaches_new_outsider(origin: Origin, channel: Channel, audience: Audience) -> bool:
    """Whether repeating it in another channel may tell someone from outside who could not read it."""
    if audience.channel == channel.id:
        return False
    return audience.anyone or any(
        # In a channel shared with the outside, someone who was given no role may well be a guest.
        (person.is_outsider or audience.external) and not can_read(person, origin, channel)
        for person in audience.people.values()
    )


def _could_by_arrival(person: Person, origin: Origin, channel: Channel) -> bool:
    if origin.readers is not None:
        return person.id in origin.readers
    if channel.is_open_at(origin.epoch) and not person.is_outsider:
        return True
    return channel.was_read_by(person.id, origin.epoch, origin.removed_at)


def _could_by_time(person: Person, origin: Origin, channel: Channel) -> bool:
    past = channel.timeline.past_of(origin)
    if past is None or not origin.follows_roster:
        return True
    is_open = not person.is_outsider and past.is_open_at(past.epoch_of(origin))
    return is_open or past.was_read_by(person.id, origin)


def _is_open(origin: Origin, channel: Channel) -> bool:
    if origin.readers is not None or not channel.is_open_at(origin.epoch):
        return False
    past = channel.timeline.past_of(origin)
    return past is None or past.is_open_at(past.epoch_of(origin))
