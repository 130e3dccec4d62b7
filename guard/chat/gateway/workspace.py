"""What the gateway's three sides share."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp

from guard.chat.bridge import WorkspaceBridge
from guard.chat.gateway.questions import Questions
from guard.chat.gateway.tickets import Tickets
from guard.chat.payloads import Json
from guard.chat.recent import Recent
from guard.chat.serving import GuardServer
from guard.chat.slack.directory import SlackDirectory
from guard.chat.slack.outbound import Outbound
from guard.chat.values import Address

_SECONDS = 120
_CONNECT_SECONDS = 10
_RETURNED = ("retry-after", "content-type", "x-oauth-scopes", "x-accepted-oauth-scopes", "x-slack-req-id")


@dataclass(frozen=True, slots=True)
class GatewaySettings:
    bot_token: str = field(repr=False)
    # Where the bot reaches the gateway.
    own_url: str
    api_url: str = "https://slack.com/api/"
    # Where the bot takes Slack's requests, and the secret that signs them. Neither is needed in Socket Mode.
    bot_url: str | None = None
    signing_secret: str | None = field(default=None, repr=False)
    app_token: str | None = field(default=None, repr=False)
    previews: bool = False
    broadcasts: bool = False
    binary_files: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    body: bytes = field(repr=False)
    headers: dict[str, str]

    @property
    def fields(self) -> Json:
        """Empty unless the body is a JSON object."""
        try:
            parsed = json.loads(self.body)
        except ValueError:
            return {}
        return parsed if isinstance(parsed, dict) else {}


class SlackWorkspace:
    http: aiohttp.ClientSession

    def __init__(
        self,
        server: GuardServer,
        bridge: WorkspaceBridge,
        directory: SlackDirectory,
        settings: GatewaySettings,
    ) -> None:
        self.server, self.bridge, self.directory, self.settings = server, bridge, directory, settings
        self.questions = Questions()
        self.tickets = Tickets(settings.own_url, settings.bot_token)
        # Who pulled each trigger, and so will see the dialog that it opens.
        self.triggers: Recent[str, str] = Recent()

    def outbound(self, origin: Address) -> Outbound:
        return Outbound(self.bridge, self.directory, origin, self.settings.previews, self.settings.broadcasts)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        self.http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        async with self.http:
            yield

    async def post(self, url: str, body: bytes, headers: dict[str, str], *, to_slack: bool = True) -> Answer:
        proxy = self.directory.web.proxy if to_slack else None
        async with self.http.post(
            url, data=body, headers=headers, proxy=proxy, allow_redirects=False
        ) as answer:
            kept = {name: answer.headers[name] for name in _RETURNED if name in answer.headers}
            return Answer(answer.status, await answer.read(), kept)

    async def post_json(self, url: str, fields: Json) -> Answer:
        return await self.post(url, json.dumps(fields).encode(), {"content-type": "application/json"})
