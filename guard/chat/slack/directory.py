"""One Slack workspace, through its Web API."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler

from guard.chat.payloads import Json
from guard.chat.slack import markup
from guard.chat.slack.lookups import Lookups
from guard.chat.slack.messages import kind_of, workspace_members
from guard.chat.slack.people import People
from guard.chat.values import Address, Member, Note, Room
from guard.core.errors import Unavailable

_LONGEST_SECTION = 3000
_LOOKUP_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Installation:
    # A workspace's id, or the organisation's when the app is installed across one.
    home: str | None = None
    is_organisation: bool = False
    bot_user: str | None = None
    bot_id: str | None = None

    @classmethod
    def of(cls, auth: Any) -> Self:
        """From the answer of `auth.test`, or anything with its fields."""
        team, enterprise = auth.get("team_id"), auth.get("enterprise_id")
        is_organisation = bool(
            enterprise and (auth.get("is_enterprise_install") or team in (None, enterprise))
        )
        bot_user = auth.get("bot_user_id") or auth.get("user_id")
        return cls(enterprise if is_organisation else team, is_organisation, bot_user, auth.get("bot_id"))


class SlackDirectory:
    """Has clients of its own, which are synchronous and unguarded."""

    def __init__(self, like: Any, token: str | None, installation: Installation) -> None:
        self.installation, self.bot = installation, installation.bot_user
        self.web = _client(like, token, like.timeout, RateLimitErrorRetryHandler(max_retry_count=2))
        self.lookups = Lookups(_client(like, token, min(like.timeout, _LOOKUP_SECONDS)))
        self._people = People(self.lookups, installation.home, installation.is_organisation)
        self._ids: dict[str, str] = {}
        self._partners: dict[str, str] = {}

    def use_token(self, token: str | None) -> None:
        self.web.token = self.lookups.web.token = token

    def room(self, channel: str) -> Room:
        if channel in self._partners:
            return Room("dm", (self.member(self._partners[channel]),))
        try:
            info: Json = self.lookups.get("conversations.info", channel=channel)["channel"]
        except SlackApiError as error:
            if error.response.get("error") != "channel_not_found":
                raise
            # A person's id, given as a channel, stands for their DM.
            return Room("dm", (self._people.look_up(channel),))
        kind, name = kind_of(info), "" if info.get("is_mpim") else info.get("name", "")
        if name:
            self._ids[name] = channel
        if info.get("is_im") and info.get("user"):
            self.learn_dm(channel, info["user"])
            return self.room(channel)
        pages = self.lookups.pages("conversations.members", channel=channel)
        members = self._people.many([one for page in pages for one in page["members"] if one != self.bot])
        room = Room(kind, tuple(members), name)
        return self._within_workspace(room, info) if kind == "public" and members else room

    def channel_id(self, given: str) -> str:
        """Slack takes a channel's name as well as its id."""
        return self._ids.get(given.removeprefix("#"), given)

    def member(self, person: str) -> Member:
        return self._people.one(person)

    def people(self) -> list[Member]:
        return [member for member in self._people.newly_listed() if member.id != self.bot]

    def learn(self, user: Json) -> Member:
        return self._people.learn(user)

    def learn_dm(self, channel: str, person: str) -> None:
        """A DM's reader never changes, so it costs no more calls."""
        self._partners[channel] = person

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

    def _within_workspace(self, room: Room, info: Json) -> Room:
        """In an organisation, a public channel is open to its own workspace and not to the others."""
        teams = [one for one in info.get("shared_team_ids") or [info.get("context_team_id")] if one]
        if not (self.installation.is_organisation and teams):
            return room
        if self._people.is_being_listed:
            raise Unavailable("the organisation's people are still being listed")
        if (colleagues := self._people.confined_to(teams)) is None:
            return room
        readers = (*room.members, *colleagues, *map(workspace_members, teams))
        return Room(
            "private", tuple({one.id: one for one in readers if one.id != self.bot}.values()), room.name
        )


def _client(like: Any, token: str | None, timeout: int, *retries: Any) -> WebClient:
    return WebClient(
        token=token,
        base_url=like.base_url,
        timeout=timeout,
        ssl=like.ssl,
        proxy=like.proxy,
        headers=copy(like.headers),
        retry_handlers=[ConnectionErrorRetryHandler(), *retries],
    )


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
