"""Whether an audience could read an origin, at a cost that does not grow with the audience."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import inf

from guard.core.audience import Audience, covers, reaches_new_outsider
from guard.core.channels import Channel
from guard.core.messages import Origin
from guard.core.people import Person
from guard.core.timeline import Stint

# Up to this many readers are simply asked one by one, and are listed in an audit record.
FEW = 50
# Of people who stand alike. One of them may be the speaker, who can always read their own words.
_OF_A_KIND = 2


class Coverage:
    """It holds for as long as no person or channel changes, and may be shared between threads."""

    def __init__(self, audience: Audience, channel: Channel) -> None:
        self.audience, self.ids = audience, frozenset(audience.people)
        # Equal for the same readers of the same channel.
        self.key = (audience.channel, audience.workspace, audience.external, self.ids)
        self.is_among_members = not audience.anyone and self.ids <= channel.members
        self.is_all_members = self.is_among_members and len(self.ids) == len(channel.members)
        self._channel, self._unlisted = channel, replace(audience, people={})
        self._samples: dict[tuple[str, bool], Audience] = {}

    @cached_property
    def outsiders(self) -> list[Person]:
        return [one for one in self.audience.people.values() if one.is_outsider]

    def covers(self, origin: Origin, channel: Channel) -> bool:
        if self.is_among_members and origin.channel == self._channel.id and self._is_in_their_stay(origin):
            return covers(origin, channel, self._unlisted)
        return covers(origin, channel, self._standing_for_all(origin, channel))

    def reaches_new_outsider(self, origin: Origin, channel: Channel) -> bool:
        return reaches_new_outsider(origin, channel, self._standing_for_all(origin, channel))

    def _is_in_their_stay(self, origin: Origin) -> bool:
        """A channel's own history is most of what is asked about, and this spares it the sample."""
        channel = self._channel
        if _is_altered(origin) or origin.epoch < self._shown_from:
            return False
        past = channel.timeline.past_of(origin)
        return past is None or past.epoch_of(origin) >= self._shown_from_by_time

    @cached_property
    def _shown_from(self) -> float:
        return _latest_first(self._channel.stints, self.ids)

    @cached_property
    def _shown_from_by_time(self) -> float:
        return _latest_first(self._channel.timeline.past.stints, self.ids)

    def _standing_for_all(self, origin: Origin, channel: Channel) -> Audience:
        if len(self.ids) <= FEW or _is_altered(origin):
            return self.audience
        key = (channel.id, channel.timeline.past_of(origin) is not None)
        if key not in self._samples:
            sample = {one.id: one for one in self._sample(channel, is_timed=key[1])}
            self._samples[key] = replace(self.audience, people=sample)
        return self._samples[key]

    def _sample(self, channel: Channel, *, is_timed: bool) -> Iterator[Person]:
        """Unaltered text is read by whoever has a stay that takes in its epoch, whenever they joined."""
        people, by_time = self.audience.people, channel.timeline.past.stints if is_timed else {}
        known = self.ids.intersection(channel.stints) | self.ids.intersection(by_time)
        outsiders = {one.id for one in self.outsiders}
        counts: dict[object, int] = {}
        for name in known:
            kind: object = name in outsiders
            for stint in channel.stints.get(name, ()):
                kind = (kind, stint.first, stint.until)
            for stint in by_time.get(name, ()):
                kind = (kind, stint.first, stint.until, is_timed)
            counts[kind] = count = counts.get(kind, 0) + 1
            if count <= _OF_A_KIND:
                yield people[name]
        insiders = (name for name in self.ids if name not in outsiders and name not in known)
        for strangers in (outsiders - known, insiders):
            yield from (people[name] for name in islice(strangers, _OF_A_KIND))


def _is_altered(origin: Origin) -> bool:
    return bool(origin.edited) or (origin.readers, origin.removed_at, origin.ended) != (None, None, None)


def _latest_first(stints: Mapping[str, Sequence[Stint]], people: Iterable[str]) -> float:
    """The epoch from which all of them read everything."""
    return max(
        [stays[-1].first if stays and stays[-1].until is None else inf for stays in map(stints.get, people)]
    )
