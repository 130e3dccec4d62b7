"""Channels, and who could read them when.

There are two accounts of that, and a reader must be one in both. Epochs follow the order of arrival: a
counter moves whenever the readers change, and a message keeps the epoch it arrived in. The timeline follows
the times that events state. So a late event can take a reader away, and no clock can add one.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from guard.core.messages import Origin
from guard.core.setting import History, Kind, Setting
from guard.core.timeline import Stint, Timeline

__all__ = ["Channel", "History", "Kind", "Setting"]


@dataclass(frozen=True, slots=True)
class Channel:
    id: str
    setting: Setting
    name: str = ""
    members: frozenset[str] = frozenset()
    stints: Mapping[str, tuple[Stint, ...]] = field(default_factory=dict)
    epoch: int = 0
    # The last change of kind or history. No later joiner reads anything before it.
    sealed_at: int = 0
    timeline: Timeline = field(default_factory=Timeline)

    def was_read_by(self, person: str, epoch: int, removed_at: int | None = None) -> bool:
        return any(stint.reads(epoch, removed_at) for stint in self.stints.get(person, ()))

    def place_of(self, origin: Origin) -> tuple[object, ...]:
        """Origins in the same place have the same readers and the same settings."""
        by_arrival = (origin.epoch, origin.speaker, origin.readers, origin.setting, origin.removed_at)
        past = self.timeline.past_of(origin)
        by_time = past and (past.epoch_of(origin), origin.edited, origin.ended, origin.is_from_roster)
        return (self.id, *by_arrival, by_time)

    def is_current(self, origin: Origin) -> bool:
        """Whether it was said to the channel just as that is now."""
        if (origin.channel, origin.epoch, origin.readers) != (self.id, self.epoch, None):
            return False
        past = self.timeline.past_of(origin)
        return past is None or (past.epoch_of(origin) == len(past.starts) and not self.timeline.unsure)

    def settings_of(self, origin: Origin) -> tuple[Setting, ...]:
        """The setting it arrived under, and the one at its time if that is another."""
        past = self.timeline.past_of(origin)
        then = origin.setting if past is None else past.settings[past.epoch_of(origin)]
        return (origin.setting,) if then == origin.setting else (origin.setting, then)

    @property
    def first_epoch(self) -> int:
        """When it first had members."""
        return min((stints[0].joined for stints in self.stints.values()), default=0)

    def members_at(self, epoch: int) -> frozenset[str]:
        return frozenset(
            person for person, stints in self.stints.items() if any(stint.spans(epoch) for stint in stints)
        )

    def is_open_at(self, epoch: int) -> bool:
        """Whether every full member of the workspace can read what was said then."""
        return self.setting.is_open and epoch >= self.sealed_at

    def with_setting(self, setting: Setting) -> "Channel":
        if setting.is_read_like(self.setting):
            return replace(self, setting=setting)
        return replace(self, setting=setting, epoch=self.epoch + 1, sealed_at=self.epoch + 1)

    def with_members(self, people: Iterable[str]) -> "Channel":
        members = frozenset(people)
        if members == self.members:
            return self
        epoch = self.epoch + 1
        sees_past = self.setting.shows_past
        stints = dict(self.stints)
        for joiner in members - self.members:
            stints[joiner] = (*stints.get(joiner, ()), Stint(self.sealed_at if sees_past else epoch, epoch))
        for leaver in self.members - members:
            *earlier, last = stints[leaver]
            stints[leaver] = (*earlier, replace(last, until=epoch))
        return replace(self, members=members, stints=stints, epoch=epoch)
