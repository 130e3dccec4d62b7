"""A channel's changes in the order that their times give, and who could read what by that order."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import itemgetter

from guard.core.messages import Origin
from guard.core.setting import History, Kind, Setting

# Before any time that an event can state.
EARLIEST = -1e12


@dataclass(frozen=True, slots=True)
class Stint:
    """One stay in a channel, as the epochs it let the person read."""

    first: int
    joined: int
    until: int | None = None

    def reads(self, epoch: int, removed_at: int | None = None) -> bool:
        return (
            self.first <= epoch
            and (self.until is None or epoch < self.until)
            and (removed_at is None or self.joined <= removed_at)
        )

    def spans(self, epoch: int) -> bool:
        return self.joined <= epoch and (self.until is None or epoch < self.until)


@dataclass(frozen=True, slots=True)
class Change:
    """What one event said of a channel. None leaves a field as it was."""

    at: float
    arrived: float
    # Messages of this epoch or a later one arrived after it.
    epoch: int
    is_timed: bool = False
    kind: Kind | None = None
    history: History | None = None
    # Empty when the policy is cleared.
    policy: str | None = None
    joined: frozenset[str] = frozenset()
    left: frozenset[str] = frozenset()
    # A roster speaks of everyone, but is stored as its difference from the change before it.
    is_roster: bool = False
    # One joiner does not make an unknown roster known, unless nothing has happened there yet.
    may_found: bool = False
    # It stands for two events that disagree on the setting, so the next to state one may be a change.
    is_guess: bool = False

    def setting_after(self, before: Setting) -> Setting:
        policy = before.policy if self.policy is None else self.policy or None
        return Setting(self.kind or before.kind, self.history or before.history, policy)

    def joiners(self, *, has_members: bool) -> frozenset[str]:
        return self.joined if has_members or self.is_roster or self.may_found else frozenset()

    def members_after(self, before: frozenset[str]) -> frozenset[str]:
        return (before - self.left) | self.joiners(has_members=bool(before))


@dataclass(frozen=True, slots=True)
class Past:
    """The changes played through. Its epochs count those that changed something, from 1."""

    # The time and arrival of the change that began each epoch.
    starts: Sequence[tuple[float, int]]
    # The earliest arrival among the changes from each one on.
    arrivals: Sequence[int]
    settings: Sequence[Setting]
    # For each epoch, the last in which kind or history changed.
    seals: Sequence[int]
    stints: Mapping[str, Sequence[Stint]]
    members: frozenset[str]

    def epoch_of(self, origin: Origin) -> int:
        if origin.stated is not None:
            return bisect_right(self.starts, (origin.stated, origin.epoch))
        # With no time of its own, it follows whatever arrived before it.
        by_clock = bisect_right(self.starts, (origin.at, origin.epoch))
        return max(by_clock, bisect_right(self.arrivals, origin.epoch))

    def is_open_at(self, epoch: int) -> bool:
        return self.settings[-1].is_open and epoch >= self.seals[-1]

    def was_read_by(self, person: str, origin: Origin) -> bool:
        said, stints = self.epoch_of(origin), self.stints.get(person, ())
        ended = None if origin.ended is None else max(said, self._epochs_at(origin.ended)[-1])
        return any(one.reads(said, ended) for one in stints) and all(
            any(epoch <= said or self._shows_edit(stints, said, epoch) for epoch in self._epochs_at(edited))
            for edited in origin.edited
        )

    def _shows_edit(self, stints: Sequence[Stint], said: int, edited: int) -> bool:
        if self.settings[edited].is_open and said >= self.seals[edited]:
            return any(one.reads(edited) for one in stints)
        return any(one.spans(edited) for one in stints) and any(one.reads(said, edited) for one in stints)

    def _epochs_at(self, time: float) -> range:
        """Several when changes share that time, and then it is for their arrival to decide."""
        first = bisect_left(self.starts, time, key=itemgetter(0))
        return range(first, bisect_right(self.starts, time, key=itemgetter(0)) + 1)


@dataclass(frozen=True)
class Timeline:
    changes: tuple[Change, ...] = ()
    # The channel's epoch when the first was noted. Of anything earlier, only the order of arrival is known.
    since: int = 0
    # Whether any change stated its time.
    is_timed: bool = False
    # People whom two events disagree about, when the clock cannot be trusted to say which is newer.
    # They count among the audience, but not as having read anything.
    unsure: frozenset[str] = frozenset()

    def past_of(self, origin: Origin) -> Past | None:
        """None when times can add nothing to the order of arrival."""
        has_times = self.is_timed or origin.stated is not None or bool(origin.edited) or origin.ended
        return self.past if has_times and self.changes and origin.epoch >= self.since else None

    @property
    def settings(self) -> set[Setting]:
        """Every one that the channel has had, by these times."""
        return set(self.past.settings) if self.changes else set()

    def without(self, person: str) -> "Timeline":
        gone = {person}
        changes = (replace(one, joined=one.joined - gone, left=one.left - gone) for one in self.changes)
        return replace(self, changes=tuple(changes), unsure=self.unsure - gone)

    @cached_property
    def past(self) -> Past:
        first_kind = next(change.kind for change in self.changes if change.kind)
        settings, seals = [self.changes[0].setting_after(Setting(first_kind))], [0]
        starts: list[tuple[float, int]] = []
        stints: dict[str, list[Stint]] = {}
        members: set[str] = set()
        is_guessed = False
        for change in self.changes:
            setting, epoch = change.setting_after(settings[-1]), len(settings)
            joiners, leavers = change.joiners(has_members=bool(members)) - members, change.left & members
            states = bool(change.kind or change.history)
            is_sealed = not setting.is_read_like(settings[-1]) or (states and is_guessed)
            is_guessed = change.is_guess if states else is_guessed
            if not (joiners or leavers or is_sealed or setting != settings[-1]):
                continue
            starts.append((change.at, change.epoch))
            seals.append(epoch if is_sealed else seals[-1])
            settings.append(setting)
            for person in joiners:
                stints.setdefault(person, []).append(Stint(seals[-1] if setting.shows_past else epoch, epoch))
            for person in leavers:
                stints[person][-1] = replace(stints[person][-1], until=epoch)
            members ^= joiners | leavers
        arrivals = list(accumulate((arrival for _, arrival in reversed(starts)), min))[::-1]
        return Past(starts, arrivals, settings, seals, stints, frozenset(members))
