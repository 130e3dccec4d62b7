"""Who is in a Slack workspace or organisation. They are listed in bulk: `users.info` allows 100 a minute."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from slack_sdk.errors import SlackApiError

from guard.chat.failures import report
from guard.chat.payloads import Json
from guard.chat.slack.lookups import PAGE, Lookups, next_cursor
from guard.chat.slack.messages import member_of, teams_of
from guard.chat.values import Member
from guard.core.errors import Unavailable

_MOST_SINGLE_LOOKUPS = 20
_FRESH_SECONDS = 3600
# Events wait while pages are read, so a long list is read over several calls.
_STEP_SECONDS = 2
_RETRY_SECONDS = 60


@dataclass(frozen=True, slots=True)
class _Known:
    member: Member
    teams: frozenset[str]
    expires: float


class People:
    """`home` is a workspace's id, or an organisation's for an app that is installed across one."""

    def __init__(self, lookups: Lookups, home: str | None, is_organisation: bool) -> None:
        self._lookups, self._home, self._is_organisation = lookups, home, is_organisation
        self._known: dict[str, _Known] = {}
        # The pages still to read, each as a workspace and a cursor.
        self._unread: list[tuple[str | None, str | None]] = []
        self._unannounced: list[Member] = []
        self._list_at, self._was_listed = 0.0, False

    def one(self, person: str) -> Member:
        known = self._known.get(person)
        if known and known.expires > time.monotonic():
            return known.member
        try:
            return self.look_up(person)
        except Unavailable:
            # Events report changes, so an old answer is still a good one.
            if known:
                return known.member
            raise
        except SlackApiError as error:
            if error.response.get("error") not in ("user_not_found", "user_not_visible"):
                raise
            return self._keep(Member(person, is_guest=True), frozenset())

    def many(self, people: Sequence[str]) -> list[Member]:
        """Raises `Unavailable` while too many of them are yet to be listed."""
        if len(people) <= _MOST_SINGLE_LOOKUPS:
            return list(map(self.one, people))
        if self._count_unknown(people) > _MOST_SINGLE_LOOKUPS:
            self._list_more()
        if self._count_unknown(people) <= _MOST_SINGLE_LOOKUPS:
            return [self._known[one].member if one in self._known else self.one(one) for one in people]
        if not self._was_listed:
            raise Unavailable("the workspace's people are still being listed")
        # Whoever the list lacks is from another organisation.
        return [
            self._known[one].member if one in self._known else Member(one, is_guest=True) for one in people
        ]

    def newly_listed(self) -> list[Member]:
        self._list_more()
        listed, self._unannounced = self._unannounced, []
        return [self._known[member.id].member for member in listed]

    def confined_to(self, teams: Sequence[str]) -> list[Member] | None:
        """The full members of those workspaces, or None if that is every full member of the organisation."""
        full = [one for one in list(self._known.values()) if not one.member.is_guest and one.teams]
        inside = [one.member for one in full if not one.teams.isdisjoint(teams)]
        return None if len(inside) == len(full) else inside

    @property
    def is_being_listed(self) -> bool:
        return bool(self._unread) and not self._was_listed

    def look_up(self, person: str) -> Member:
        return self.learn(self._lookups.get("users.info", user=person)["user"])

    def learn(self, user: Json) -> Member:
        return self._keep(member_of(user, self._home), teams_of(user))

    def _count_unknown(self, people: Sequence[str]) -> int:
        return sum(one not in self._known for one in people)

    def _list_more(self) -> None:
        deadline = time.monotonic() + _STEP_SECONDS
        if self._list_at > time.monotonic():
            return
        try:
            self._unread = self._unread or [(team, None) for team in self._workspaces()]
            while self._unread and time.monotonic() < deadline:
                team, cursor = self._unread[-1]
                page = self._lookups.get("users.list", team_id=team, limit=PAGE, cursor=cursor)
                self._unannounced += map(self.learn, page.get("members", []))
                following = next_cursor(page)
                self._unread[-1:] = [(team, following)] if following not in (None, cursor) else []
        except Unavailable:
            return
        except (SlackApiError, OSError) as error:
            report("the workspace's people could not be listed", error)
            self._unread, self._list_at = [], time.monotonic() + _RETRY_SECONDS
            return
        if not self._unread:
            self._was_listed, self._list_at = True, time.monotonic() + _FRESH_SECONDS

    def _workspaces(self) -> list[str | None]:
        """An organisation's token must name the workspace whose people it wants."""
        if not self._is_organisation:
            return [None]
        pages = self._lookups.pages("auth.teams.list")
        return [team["id"] for page in pages for team in page.get("teams", ())] or [None]

    def _keep(self, member: Member, teams: frozenset[str]) -> Member:
        self._known[member.id] = _Known(member, teams, time.monotonic() + _FRESH_SECONDS)
        return member
