"""Channels, and who could read them when.

Time in a channel is an epoch: a counter that moves whenever its readers change. A message keeps
the epoch it was said in, so no clock, and no event's `at`, can change who read it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Kind = Literal["dm", "private", "public", "external"]
History = Literal["visible", "hidden"]


@dataclass(frozen=True, slots=True)
class Setting:
    """What decides a channel's policy."""

    kind: Kind
    history: History = "visible"
    policy: str | None = None


@dataclass(frozen=True, slots=True)
class Stint:
    """One stay in a channel, as the epochs it let the person read."""

    first: int
    joined: int
    until: int | None = None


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

    def was_read_by(self, person: str, epoch: int, removed_at: int | None = None) -> bool:
        return any(
            stint.first <= epoch
            and (stint.until is None or epoch < stint.until)
            and (removed_at is None or stint.joined <= removed_at)
            for stint in self.stints.get(person, ())
        )

    @property
    def first_epoch(self) -> int:
        """When it first had members."""
        return min((stints[0].joined for stints in self.stints.values()), default=0)

    def members_at(self, epoch: int) -> frozenset[str]:
        return frozenset(
            person
            for person, stints in self.stints.items()
            if any(stint.joined <= epoch and (stint.until is None or epoch < stint.until) for stint in stints)
        )

    def is_open_at(self, epoch: int) -> bool:
        """Whether every full member of the workspace can read what was said then."""
        return (self.setting.kind, self.setting.history) == ("public", "visible") and epoch >= self.sealed_at

    def with_setting(self, setting: Setting) -> "Channel":
        if (setting.kind, setting.history) == (self.setting.kind, self.setting.history):
            return replace(self, setting=setting)
        return replace(self, setting=setting, epoch=self.epoch + 1, sealed_at=self.epoch + 1)

    def with_members(self, people: Iterable[str]) -> "Channel":
        members = frozenset(people)
        if members == self.members:
            return self
        epoch = self.epoch + 1
        sees_past = self.setting.history == "visible" and self.setting.kind != "dm"
        stints = dict(self.stints)
        for joiner in members - self.members:
            stints[joiner] = (*stints.get(joiner, ()), Stint(self.sealed_at if sees_past else epoch, epoch))
        for leaver in self.members - members:
            *earlier, last = stints[leaver]
            stints[leaver] = (*earlier, replace(last, until=epoch))
        return replace(self, members=members, stints=stints, epoch=epoch)
