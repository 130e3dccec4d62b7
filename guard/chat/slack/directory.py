"""One Slack workspace, through its Web API."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from itertools import islice
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler
from slack_sdk.web import SlackResponse

from guard.chat.payloads import Json
from guard.chat.slack import markup
from guard.chat.slack.messages import kind_of, member_of
from guard.chat.values import Address, Member, Note, Room

_PAGE = 200
# `users.list` allows 20 calls a minute, and `users.info` 100.
_MOST_LISTED_PAGES = 15
_MOST_SINGLE_LOOKUPS = 20
_MEMBER_SECONDS = 3600
_LONGEST_SECTION = 3000


class SlackDirectory:
    """Has a client of its own, which is synchronous and unguarded."""

    def __init__(self, like: Any, token: str | None, team: str | None, bot: str | None) -> None:
        self.team, self.bot = team, bot
        self.web = WebClient(
            token=token,
            base_url=like.base_url,
            timeout=like.timeout,
            ssl=like.ssl,
            proxy=like.proxy,
            headers=copy(like.headers),
            team_id=team,
            retry_handlers=[ConnectionErrorRetryHandler(), RateLimitErrorRetryHandler(max_retry_count=2)],
        )
        self._members: dict[str, tuple[Member, float]] = {}
        self._listed_until = 0.0
        self._ids: dict[str, str] = {}

    def room(self, channel: str) -> Room:
        try:
            info: Json = self.web.conversations_info(channel=channel)["channel"]
        except SlackApiError as error:
            if error.response.get("error") != "channel_not_found":
                raise
            # A person's id, given as a channel, stands for their DM.
            return Room("dm", (self._look_up(channel),))
        kind, name = kind_of(info), "" if info.get("is_mpim") else info.get("name", "")
        if name:
            self._ids[name] = channel
        if info.get("is_im") and info.get("user"):
            return Room("dm", (self.member(info["user"]),))
        pages = _pages(self.web.conversations_members, channel=channel)
        ids = [one for page in pages for one in page["members"] if one != self.bot]
        if sum(self._cached(one) is None for one in ids) > _MOST_SINGLE_LOOKUPS:
            self.people()
        return Room(kind, tuple(map(self.member, ids)), name)

    def channel_id(self, given: str) -> str:
        """Slack takes a channel's name as well as its id."""
        return self._ids.get(given.removeprefix("#"), given)

    def member(self, person: str) -> Member:
        try:
            return self._cached(person) or self._look_up(person)
        except SlackApiError as error:
            if error.response.get("error") not in ("user_not_found", "user_not_visible"):
                raise
            return self._keep(Member(person, is_guest=True))

    def people(self) -> list[Member]:
        if self._listed_until > time.monotonic():
            return []
        listed: list[Member] = []
        # Whoever is missed here is looked up alone.
        with suppress(SlackApiError):
            for page in islice(_pages(self.web.users_list), _MOST_LISTED_PAGES):
                listed += map(self.learn, page.get("members", []))
            self._listed_until = time.monotonic() + _MEMBER_SECONDS
        return [member for member in listed if member.id != self.bot]

    def learn(self, user: Json) -> Member:
        return self._keep(member_of(user, self.team))

    def post(self, address: Address, text: str) -> None:
        where: Json = {"channel": address.channel, "thread_ts": address.thread, "text": text}
        if address.audience:
            self.web.chat_postEphemeral(**where, user=address.audience[0])
        else:
            self.web.chat_postMessage(**where)

    def tell(self, person: str, notes: list[Note]) -> None:
        opened: Json = self.web.conversations_open(users=person)["channel"]
        self.web.chat_postMessage(
            channel=opened["id"],
            # This is what a locked phone shows, so it quotes nothing.
            text=markup.defused(markup.escaped(notes[0].text)),
            blocks=[block for note in notes for block in _blocks(note)],
            unfurl_links=False,
            unfurl_media=False,
        )

    def _look_up(self, person: str) -> Member:
        return self.learn(self.web.users_info(user=person)["user"])

    def _cached(self, person: str) -> Member | None:
        member, expires = self._members.get(person, (None, 0))
        return member if expires > time.monotonic() else None

    def _keep(self, member: Member) -> Member:
        self._members[member.id] = member, time.monotonic() + _MEMBER_SECONDS
        return member


def _pages(method: Callable[..., SlackResponse], **arguments: str) -> Iterator[SlackResponse]:
    cursor, seen = None, set()
    while True:
        page = method(**arguments, limit=_PAGE, cursor=cursor)
        yield page
        cursor = (page.get("response_metadata") or {}).get("next_cursor")
        if not cursor:
            return
        if cursor in seen:
            raise ValueError("the pages go round in a circle")
        seen.add(cursor)


def _blocks(note: Note) -> Iterator[Json]:
    quote = "\n".join(f">{line}" for line in markup.marked(note.quote).splitlines())
    text = "\n".join(filter(None, [markup.escaped(note.text), quote]))[:_LONGEST_SECTION]
    yield {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
    buttons = [
        {
            "type": "button",
            "text": {"type": "plain_text", "text": button.label},
            "action_id": button.action,
            "value": button.value,
        }
        for button in note.buttons
    ]
    if buttons:
        yield {"type": "actions", "elements": buttons}
