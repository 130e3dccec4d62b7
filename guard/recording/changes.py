"""Puts a change of roster or setting in its place in a channel's timeline, however late it arrives."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from guard.core.channels import Channel
from guard.core.events import LONGEST_DELAY
from guard.core.setting import Kind, Setting
from guard.core.timeline import EARLIEST, Change, Timeline

# Events that changed nothing still overrule older ones, so the latest of them are kept.
_RECENT = 100
_BY_REACH: tuple[Kind, ...] = ("dm", "private", "external", "public")


def changed(channel: Channel, change: Change, *, is_new: bool = False) -> Channel:
    """For a roster, `change.joined` is all of it."""
    if not channel.timeline.changes and not is_new:
        if not change.is_timed and _applied(channel, change) == channel:
            return channel
        channel = replace(channel, timeline=_begun(channel, change.arrived))
    if change.at <= change.arrived:
        channel = with_clock_corrected(channel, change.at, change.arrived)
    timeline = channel.timeline
    changes = timeline.changes
    if not change.is_timed:
        change = replace(change, at=max(change.at, changes[-1].at) if changes else EARLIEST)
    if changes and (change.at < changes[-1].at or timeline.unsure):
        return _following(channel, _revised(timeline, change))
    after = _applied(channel, change)
    if changes and after == channel and not change.is_timed:
        return channel
    changes = _trimmed((*changes, _as_stored(change, channel.members)))
    timeline = Timeline(changes, timeline.since, timeline.is_timed or change.is_timed)
    # A new policy begins an epoch of the timeline, so messages on either side must differ in theirs.
    epoch = after.epoch if after.setting == channel.setting else max(after.epoch, change.epoch)
    return replace(after, timeline=timeline, epoch=epoch)


def with_clock_corrected(channel: Channel, at: float, now: float) -> Channel:
    """For an event dated `at`: changes dated far ahead move before it, or they would overrule it."""
    timeline, horizon = channel.timeline, now + LONGEST_DELAY
    if not timeline.changes or timeline.changes[-1].at <= horizon:
        return channel
    last = max((one.at for one in timeline.changes if one.at <= horizon), default=EARLIEST)
    moved = (
        replace(one, at=max(last, min(one.arrived, at)), is_timed=False) if one.at > horizon else one
        for one in _in_full(timeline.changes)
    )
    corrected = replace(timeline, changes=_stored(sorted(moved, key=lambda one: (one.at, one.epoch))))
    disputed = corrected.past.members ^ timeline.past.members
    return _following(channel, _doubting(corrected, disputed, timeline.past.settings[-1], channel.epoch + 1))


def _applied(channel: Channel, change: Change) -> Channel:
    members = _as_stored(change, channel.members).members_after(channel.members)
    return channel.with_setting(change.setting_after(channel.setting)).with_members(members)


def _begun(channel: Channel, now: float) -> Timeline:
    """For a channel that was stored without one."""
    start = Change(EARLIEST, now, 0, joined=channel.members, is_roster=True)
    return Timeline((_stating(start, channel.setting),), since=channel.epoch)


def _following(channel: Channel, timeline: Timeline) -> Channel:
    past = timeline.past
    if (past, timeline.unsure) == (channel.timeline.past, channel.timeline.unsure):
        return replace(channel, timeline=timeline)
    after = channel.with_setting(past.settings[-1]).with_members(past.members | timeline.unsure)
    return replace(after, timeline=timeline, epoch=max(after.epoch, channel.epoch + 1))


def _revised(timeline: Timeline, change: Change) -> Timeline:
    changes = list(_in_full(timeline.changes))
    place = bisect_right(changes, change.at, key=lambda one: one.at)
    later = [one for one in changes[place:] if _overlap(one, change)]
    if later and any(
        replace(one, arrived=change.arrived, epoch=change.epoch, may_found=change.may_found) == change
        for one in changes[:place]
        if one.at == change.at
    ):
        return timeline
    changes.insert(place, change)
    settled = timeline.unsure if change.is_roster else change.joined | change.left
    revised = replace(
        timeline,
        changes=_stored(changes),
        is_timed=timeline.is_timed or change.is_timed,
        unsure=timeline.unsure if later else timeline.unsure - settled,
    )
    if all(_is_surely_after(one, change) for one in later):
        return revised
    members, setting = revised.past.members, revised.past.settings[-1]
    disputed = members ^ _as_stored(change, members).members_after(members)
    return _doubting(revised, disputed, change.setting_after(setting), change.epoch)


def _overlap(one: Change, other: Change) -> bool:
    people, others = one.joined | one.left, other.joined | other.left
    return bool(
        (one.is_roster and (other.is_roster or others))
        or (other.is_roster and people)
        or people & others
        or (one.kind and other.kind)
        or (one.history and other.history)
        or None not in (one.policy, other.policy)
    )


def _is_surely_after(known: Change, late: Change) -> bool:
    """Otherwise a wrong clock explains the late arrival as well as a delay does."""
    ran_ahead = known.at > known.arrived and late.at <= late.arrived
    return known.is_timed and not ran_ahead and known.at - late.at <= LONGEST_DELAY


def _doubting(timeline: Timeline, people: frozenset[str], rival: Setting, epoch: int) -> Timeline:
    """Until an event settles it, takes the wider audience and the fewer readers of two accounts."""
    setting, last = timeline.past.settings[-1], timeline.changes[-1]
    if not people and rival == setting:
        return timeline
    doubt = Change(last.at, last.arrived, epoch, left=people)
    if rival != setting:
        kinds = {setting.kind, rival.kind}
        same_norms = rival.policy == setting.policy and kinds != {"external", "public"}
        cautious = Setting(
            max(kinds, key=_BY_REACH.index),
            setting.history if setting.is_read_like(rival) else "hidden",
            setting.policy if same_norms else "strict",
        )
        doubt = _stating(replace(doubt, is_guess=True), cautious)
    return replace(timeline, changes=(*timeline.changes, doubt), unsure=timeline.unsure | people)


def _stating(change: Change, setting: Setting) -> Change:
    return replace(change, kind=setting.kind, history=setting.history, policy=setting.policy or "")


def _as_stored(change: Change, members: frozenset[str]) -> Change:
    if not change.is_roster:
        return change
    return replace(change, joined=change.joined - members, left=members - change.joined)


def _in_full(changes: Sequence[Change]) -> Iterator[Change]:
    members: frozenset[str] = frozenset()
    for change in changes:
        members = change.members_after(members)
        yield replace(change, joined=members, left=frozenset()) if change.is_roster else change


def _stored(changes: Sequence[Change]) -> tuple[Change, ...]:
    members: frozenset[str] = frozenset()
    stored = []
    for change in changes:
        stored.append(_as_stored(change, members))
        members = stored[-1].members_after(members)
    return tuple(stored)


def _trimmed(changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """An adapter may repeat a roster every minute. Of an old run of repeats, the first and last stay."""
    middle = len(changes) - _RECENT
    if middle < 1:
        return changes
    run = changes[middle - 1 : middle + 2]
    repeats = len({(one.kind, one.history, one.policy, one.is_roster) for one in run}) == 1
    if repeats and not any(one.joined or one.left for one in run[1:]):
        return changes[:middle] + changes[middle + 1 :]
    return changes
