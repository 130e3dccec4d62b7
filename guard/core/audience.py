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
    if origin.readers is not None:
        return person.id in origin.readers
    if channel.is_open_at(origin.epoch) and not person.is_outsider:
        return True
    return channel.was_read_by(person.id, origin.epoch, origin.removed_at)


def covers(origin: Origin, channel: Channel, audience: Audience) -> bool:
    """Whether the whole audience could read what was said at `origin`, in `channel`."""
    if audience.anyone:
        return False
    if audience.workspace and (origin.readers is not None or not channel.is_open_at(origin.epoch)):
        return False
    return all(can_read(person, origin, channel) for person in audience.people.values())
