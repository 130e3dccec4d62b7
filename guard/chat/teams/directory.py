"""One Teams tenant, through the Bot Connector API."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import httpx
from microsoft_teams.api import Account, ApiClient, TeamsChannelAccount
from microsoft_teams.api.activities.message import MessageActivityInput
from microsoft_teams.api.clients.conversation import CreateConversationParams
from microsoft_teams.api.models.attachment import Attachment

from guard.chat.payloads import Json
from guard.chat.teams import cards
from guard.chat.values import Address, Member, Note, Room
from guard.core.channels import Kind

T = TypeVar("T")
THREAD = ";messageid="
_PAGE = 500
# Every event waits behind a look-up.
_LOOKUP_WAIT, _SEND_WAIT = 1, 30
_OUTSIDE_ROLES = ("guest", "anonymous", "federated")


@dataclass(frozen=True, slots=True)
class Conversation:
    """What activities have shown of a conversation. The API cannot be asked."""

    service_url: str
    type: str | None
    name: str = ""
    team: str | None = None
    channel_type: str | None = None
    is_meeting: bool = False
    # The one person in a personal chat.
    partner: str | None = None


class TeamsDirectory:
    """`connect` makes an unguarded client for a service URL, which waits that long at most when throttled."""

    def __init__(self, connect: Callable[[str, float], ApiClient], tenant: str | None) -> None:
        self._connect, self._tenant = connect, tenant
        self.conversations: dict[str, Conversation] = {}
        self._members: dict[str, Member] = {}
        # A person is known by their directory id, and addressed by an id that only this bot has.
        self._people: dict[str, str] = {}
        self._accounts: dict[str, str] = {}
        self._personal: dict[str, str] = {}
        self._service_url = ""

    def person(self, account_id: str) -> str:
        return self._people.get(account_id, account_id)

    def meet(self, account: Json) -> str:
        """Notes an account that an activity names, and returns the person's id."""
        person = account.get("aadObjectId") or self.person(account["id"])
        self._people[account["id"]], self._accounts[person] = person, account["id"]
        if account.get("name"):
            self._members.setdefault(person, Member(person, account["name"]))
        return person

    def learn(self, channel: str, seen: Conversation) -> bool:
        """Whether this changes what was known."""
        known = self.conversations.get(channel)
        if known:
            seen = replace(
                seen,
                type=seen.type or known.type,
                name=seen.name or known.name,
                team=seen.team or known.team,
                channel_type=seen.channel_type or known.channel_type,
                is_meeting=seen.is_meeting or known.is_meeting,
                partner=seen.partner or known.partner,
            )
        self.conversations[channel], self._service_url = seen, seen.service_url
        if seen.partner:
            self._personal[seen.partner] = channel
        return known not in (None, seen)

    def room(self, channel: str) -> Room:
        known = self.conversations[channel]
        if known.partner:
            return Room("dm", (self.member(known.partner),))
        kind = self._kind(channel, known)
        members = tuple(
            map(
                self._member_of, self._run(known.service_url, lambda api: _roster(api, channel), _LOOKUP_WAIT)
            )
        )
        return Room(kind, members, known.name, "hidden" if known.is_meeting else "visible")

    def member(self, person: str) -> Member:
        return self._members.get(person) or Member(person)

    def people(self) -> list[Member]:
        return []

    def post(self, address: Address, text: str) -> None:
        activity = MessageActivityInput(text=text)
        target = address.channel + (THREAD + address.thread if address.thread else "")
        url = self.conversations[address.channel].service_url
        if address.audience:
            activity.recipient = Account(id=self._accounts[address.audience[0]], is_targeted=True)
            self._run(url, lambda api: api.conversations.create_targeted_activity(target, activity))
        else:
            self._run(url, lambda api: api.conversations.create_activity(target, activity))

    def tell(self, person: str, notes: list[Note]) -> None:
        card = Attachment(content_type=cards.CONTENT_TYPE, content=cards.card(notes))

        async def send(api: ApiClient) -> None:
            if person not in self._personal:
                opening = CreateConversationParams(
                    members=[Account(id=self._accounts.get(person, person))], tenant_id=self._tenant
                )
                self._personal[person] = (await api.conversations.create(opening)).id
            await api.conversations.create_activity(
                self._personal[person], MessageActivityInput(attachments=[card])
            )

        self._run(self._service_url, send)

    def _kind(self, channel: str, known: Conversation) -> Kind:
        if known.type == "groupChat":
            # Whoever adds a person chooses how much history they see, so they are taken to see none.
            return "private" if known.is_meeting else "dm"
        if known.type != "channel":
            raise ValueError("an unknown type of conversation")
        # A channel of unknown type may be shared, and then anyone may read it.
        channel_type = known.channel_type or self._channel_type(channel, known)
        if channel_type and not self.conversations[channel].channel_type:
            self.conversations[channel] = replace(self.conversations[channel], channel_type=channel_type)
        return "private" if channel_type in ("standard", "private") else "external"

    def _channel_type(self, channel: str, known: Conversation) -> str | None:
        team = known.team
        if team is None:
            return None
        # A team's first channel has its id, and is always standard.
        if team == channel:
            return "standard"
        try:
            listed = self._run(known.service_url, lambda api: api.teams.get_conversations(team), _LOOKUP_WAIT)
        except httpx.HTTPStatusError as error:
            if error.response.status_code != httpx.codes.NOT_FOUND:
                raise
            return None
        return next((one.type for one in listed if one.id == channel), None)

    def _member_of(self, account: TeamsChannelAccount) -> Member:
        person = self.meet({"id": account.id, "aadObjectId": account.aad_object_id})
        is_guest = (
            not account.aad_object_id
            or (account.user_role or "").lower() in _OUTSIDE_ROLES
            or "#EXT#" in (account.user_principal_name or "").upper()
            or account.tenant_id not in (None, self._tenant)
        )
        aliases = (account.given_name,) if account.given_name else ()
        self._members[person] = Member(person, account.name, aliases, is_guest)
        return self._members[person]

    def _run(
        self, service_url: str, call: Callable[[ApiClient], Awaitable[T]], wait: float = _SEND_WAIT
    ) -> T:
        """On a loop of its own: the app's may be blocked by a handler that is waiting for this very call."""

        async def run() -> T:
            api = self._connect(service_url, wait)
            async with api.http.http:
                return await call(api)

        return asyncio.run(run())


async def _roster(api: ApiClient, channel: str) -> list[TeamsChannelAccount]:
    members: list[TeamsChannelAccount] = []
    tokens: list[str | None] = [None]
    while True:
        page: Any = await api.conversations.get_paged_members(channel, _PAGE, tokens[-1])
        if "members" not in page.model_fields_set or (page.continuation_token or "") in tokens:
            raise ValueError("the roster's pages make no sense")
        # Bots' ids start with 28.
        members += (one for one in page.members if not one.id.startswith("28:"))
        if not page.continuation_token:
            return members
        tokens.append(page.continuation_token)
