"""Finds the people and conversations in an export: a workspace's, an organisation's, or slackdump's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from guard.chat.payloads import Json
from guard.chat.slack.archive import Archive, shown
from guard.chat.slack.messages import kind_of, member_of, organisation_of, workspace_members
from guard.chat.values import Member
from guard.core.channels import Kind
from guard.core.errors import InvalidInput

_LISTS: dict[str, Kind] = {
    "channels.json": "public", "groups.json": "private", "mpims.json": "dm", "dms.json": "dm",
}  # fmt: skip
_USERS = re.compile(r"((?:[^/]+/)*?)(?:teams/[^/]+/)?(?:org_)?users\.json")
_WORKSPACE = re.compile(r"teams/[^/]+/")
_DAY = re.compile(r"(.+)/\d{4}-\d\d-\d\d\.json")
_STAMP = re.compile(r"\d{1,11}(?:\.\d{1,9})?")


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    name: str
    kind: Kind
    members: tuple[str, ...]
    days: tuple[str, ...]
    # For a public channel of one workspace among several: everyone in that workspace.
    open_to: tuple[str, ...] = ()

    @property
    def declared_kind(self) -> Kind:
        """To the guard, a public channel is open to everyone it knows but guests."""
        return "private" if self.open_to else self.kind


class Export:
    def __init__(self, path: Path, most_bytes: int) -> None:
        self._archive = Archive(path, most_bytes)
        self._unread = set(self._archive.files)
        self._days: dict[str, list[str]] = {}
        for name in self._archive.files:
            if day := _DAY.fullmatch(name):
                self._days.setdefault(day[1], []).append(name)
        try:
            self._top, *self._workspaces = _roots(self._archive.files)
            self._users = {root: self._users_in(root) for root in (self._top, *self._workspaces)}
            self.people = self._people()
            self.conversations = _merged(one for root in self._users for one in self._conversations(root))
        except BaseException:
            self.close()
            raise

    def messages(self, conversation: Conversation) -> Iterator[Json | None]:
        """In time order, and each once. None stands for an entry that has no time."""
        seen: set[str] = set()
        for day in conversation.days:
            entries = self._archive.read(day)
            stamped = [
                one for one in entries if isinstance(one.get("ts"), str) and _STAMP.fullmatch(one["ts"])
            ]
            yield from [None] * (len(entries) - len(stamped))
            for message in sorted(stamped, key=lambda one: float(one["ts"])):
                if message["ts"] not in seen:
                    seen.add(message["ts"])
                    yield message

    def unread(self) -> list[str]:
        """What the archive holds besides its people and conversations, a line for each."""
        folders = Counter(day[1] for name in self._unread if (day := _DAY.fullmatch(name)))
        lines = [
            f"the folder {shown(folder)}, which no list of conversations names (days: {count})"
            for folder, count in sorted(folders.items())
        ]
        lines += [f"the file {shown(name)}" for name in sorted(self._unread) if not _DAY.fullmatch(name)]
        return lines + [
            f"uploads and files that are not JSON: {count}" for count in [self._archive.others] if count
        ]

    def close(self) -> None:
        self._archive.close()

    def _take(self, name: str) -> list[Json]:
        self._unread.discard(name)
        return self._archive.read(name) if name in self._archive.files else []

    def _users_in(self, root: str) -> list[Json]:
        listed = (*self._take(f"{root}org_users.json"), *self._take(f"{root}users.json"))
        return [one for one in listed if is_id(one.get("id"))]

    def _people(self) -> list[Member]:
        try:
            homes = {
                _commonest(one.get("team_id") for one in users) for users in self._users.values() if users
            }
            entries = [one for users in self._users.values() for one in users]
            is_organisation = bool(self._workspaces) or f"{self._top}org_users.json" in self._archive.files
            if is_organisation and (organisation := _commonest(filter(None, map(organisation_of, entries)))):
                homes.add(organisation)
            people: dict[str, Member] = {}
            for user in entries:
                member = min((member_of(user, home) for home in homes), key=lambda one: bool(one.is_guest))
                # Someone flagged as a guest in any list is one.
                if user["id"] not in people or user.get("is_restricted") or user.get("is_ultra_restricted"):
                    people[user["id"]] = member
            return list(people.values())
        except (AttributeError, TypeError):
            raise InvalidInput("users.json is not in Slack's format") from None

    def _conversations(self, root: str) -> Iterator[Conversation]:
        owners: dict[str, str] = {}
        open_to = self._confined_to(root)
        for listing, kind in _LISTS.items():
            for one in self._take(root + listing):
                name, members = one.get("name") or one.get("id", ""), one.get("members") or []
                if not isinstance(members, list) or not all(map(is_id, (one.get("id"), name, *members))):
                    raise InvalidInput(f"{listing} is not in Slack's format")
                folders = {root + unicodedata.normalize("NFC", name), root + one["id"]}
                # A DM's messages must not pass for those of a public channel with the same name.
                if any(owners.setdefault(folder, one["id"]) != one["id"] for folder in folders):
                    raise InvalidInput(f"{listing} names a conversation that is listed already")
                days = tuple(day for folder in folders for day in self._days.get(folder, ()))
                self._unread.difference_update(days)
                found = kind if kind == "dm" or kind_of(one) == "public" else kind_of(one)
                shown_name = "" if found == "dm" else name
                yield Conversation(
                    one["id"], shown_name, found, tuple(members), days, open_to * (found == "public")
                )

    def _confined_to(self, root: str) -> tuple[str, ...]:
        """A workspace's full members, unless they are all of the organisation's."""
        full = {one.id for one in self.people if not one.is_guest}
        inside = full & {one["id"] for one in self._users[root]}
        if root == self._top or inside == full or not self._users[root]:
            return ()
        team = _commonest(one.get("team_id") for one in self._users[root])
        return (*sorted(inside), workspace_members(team or root).id)


def _roots(names: Iterable[str]) -> list[str]:
    """The export's top folder, and then each workspace's. Unpacking and packing it again adds a folder."""
    names = set(names)
    top = min((found[1] for name in names if (found := _USERS.fullmatch(name))), key=len, default=None)
    if top is not None:
        inner = (
            found[0]
            for name in names
            if name.startswith(top) and (found := _WORKSPACE.match(name[len(top) :]))
        )
        listing = [
            root for root in ("", *sorted(set(inner))) if any(top + root + one in names for one in _LISTS)
        ]
        if listing:
            return [top, *(top + root for root in listing if root)]
    raise InvalidInput("this is not a Slack export: it needs users.json or org_users.json, and channels.json")


def _merged(conversations: Iterable[Conversation]) -> list[Conversation]:
    """An organisation lists a channel in each workspace that has it."""
    merged: dict[str, Conversation] = {}
    for one in conversations:
        known = merged.get(one.id, one)
        merged[one.id] = replace(
            one if known.kind == "public" else known,
            members=tuple(dict.fromkeys((*known.members, *one.members))),
            days=tuple(sorted({*known.days, *one.days}, key=lambda day: day.rpartition("/")[::-1])),
            open_to=tuple(dict.fromkeys((*known.open_to, *one.open_to))) * (known.kind == one.kind),
        )
    return list(merged.values())


def _commonest(values: Iterable[str | None]) -> str | None:
    return next((value for value, _ in Counter(values).most_common(1)), None)


def is_id(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and 0 < len(value) <= 255 and value.isprintable() and value != "assistant"
