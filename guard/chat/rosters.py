"""Keeps the guard's rosters true to the platform's."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from guard.chat.failures import report
from guard.chat.journal import Event, Journal
from guard.chat.values import NOBODY, Address, Member, Platform, Room, unlisted_readers
from guard.core.channels import Kind

_RETRY_SECONDS = 5
# A platform's roster can lag behind its own join event.
_JOINER_SECONDS = 300
# A longer roster takes several calls to read, so it is read less often, and follows joins and leaves itself.
_LARGE = 1000


@dataclass(frozen=True, slots=True)
class _Fetched:
    room: Room | None
    expires: float


class Rosters:
    """Use it from the journal's thread.

    A failure never changes the ledger's roster: emptying and refilling it would turn everyone into a joiner.
    The caller is told None instead, and names "anyone" as the audience.
    """

    def __init__(
        self, platform: Platform, journal: Journal, max_age: float, roles: Mapping[str, Collection[str]]
    ) -> None:
        self._platform, self._journal, self._max_age, self._roles = platform, journal, max_age, roles
        self._fetched: dict[str, _Fetched] = {}
        self._joiners: dict[str, dict[str, float]] = {}
        self._guests: set[str] = set()

    def room(self, channel: str, not_kinds: Collection[Kind] = ()) -> Room | None:
        """The channel, declared to the guard. None unless its readers are known."""
        known = self._fetched.get(channel)
        if known is None or known.expires <= time.monotonic() or _is_kind(known.room, not_kinds):
            room = self._fetch(channel)
            age = (
                self._max_age * max(1, len(room.members) / _LARGE)
                if room
                else min(self._max_age, _RETRY_SECONDS)
            )
            # People drop into a meeting with no event.
            age = 0 if room and room.history == "hidden" else age
            known = self._fetched[channel] = _Fetched(room, time.monotonic() + age)
        return None if _is_kind(known.room, not_kinds) else known.room

    def spoke(self, person: str, channel: str) -> None:
        """A speaker who is not on the roster shows it to be out of date."""
        known = self._fetched.get(channel)
        if known and known.room and all(member.id != person for member in known.room.members):
            self.changed(channel)

    def changed(self, channel: str, joined: Collection[str] = (), left: Collection[str] = ()) -> None:
        known = self._fetched.pop(channel, None)
        joiners = self._joiners.setdefault(channel, {})
        joiners.update(dict.fromkeys(joined, time.monotonic() + _JOINER_SECONDS))
        for person in left:
            joiners.pop(person, None)
        if known and known.room and len(known.room.members) > _LARGE and (joined or left):
            stayed = (one for one in known.room.members if one.id not in joined and one.id not in left)
            room = replace(known.room, members=(*stayed, *map(self._platform.member, joined)))
            self._declare_room(channel, room)
            self._fetched[channel] = replace(known, room=room)

    def introduce_all(self) -> None:
        for member in self._platform.people():
            self.declare(member)

    def introduce(self, person: str) -> None:
        self.declare(Member(person) if person == NOBODY else self._member(person))

    def declare(self, member: Member) -> None:
        event: Event = {"type": "person", "id": member.id}
        if member.name:
            event |= {"name": member.name[:200], "aliases": [alias[:200] for alias in member.aliases]}
        # Roles that an admin gave are left alone, unless the platform has something to say.
        if member.is_guest is not None and (
            member.is_guest or member.id in self._guests or member.id in self._roles
        ):
            event["roles"] = [*self._roles.get(member.id, ()), *(["guest"] if member.is_guest else [])]
            self._guests.add(member.id)
        self._journal.add(event)

    def _member(self, person: str) -> Member:
        try:
            return self._platform.member(person)
        except Exception as error:
            report("a person could not be looked up", error)
            return Member(person)

    def _fetch(self, channel: str) -> Room | None:
        event: Event = {"type": "channel", "id": channel}
        try:
            room = self._ask(channel)
        except Exception as error:
            report(f"the readers of {channel} are unknown, so it counts as read by anyone", error)
            room = None
        if room is None or not room.members:
            self._journal.add(event, otherwise=event | {"kind": room.kind if room else "external"})
            return None
        if room.kind == "external":
            room = replace(room, members=(*room.members, unlisted_readers(channel)))
        self._declare_room(channel, room)
        return room

    def _declare_room(self, channel: str, room: Room) -> None:
        for member in room.members:
            self.declare(member)
        event: Event = {"type": "channel", "id": channel}
        event |= {"kind": room.kind, "history": room.history, "members": [one.id for one in room.members]}
        self._journal.add(event | ({"name": room.name[:200]} if room.name else {}))

    def _ask(self, channel: str) -> Room | None:
        address = Address(channel)
        if address.is_anywhere:
            return None
        if address.private_to is not None:
            return Room("dm", (self._member(address.private_to),))
        room, now = self._platform.room(channel), time.monotonic()
        listed = {member.id for member in room.members}
        joiners = {one: until for one, until in self._joiners.pop(channel, {}).items() if until > now}
        if joiners:
            self._joiners[channel] = joiners
        missing = (self._platform.member(one) for one in joiners if listed and one not in listed)
        return replace(room, members=(*room.members, *missing))


def _is_kind(room: Room | None, kinds: Collection[Kind]) -> bool:
    return room is not None and room.kind in kinds
