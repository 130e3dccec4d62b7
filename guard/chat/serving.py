"""Serves the guard's own routes (health, metrics, the console) on the same port as a bot's."""

import hmac
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from guard.client import Client
from guard.core.errors import InvalidInput
from guard.core.results import Decision
from guard.facade import Guard
from guard.server.access import is_loopback, require_local
from guard.server.app import create_app
from guard.server.metrics import Metrics
from guard.server.settings import Settings
from guard.wire.failures import Failure

_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")
_ADMIN = "/guard/v1/admin/"


class GuardServer:
    """This port faces the platform. So with no GUARD_API_KEY it still has a key, one that nobody knows, and
    `vouch` lends that to requests made on this machine.
    """

    def __init__(self, guard: Guard, settings: Settings, workspace: str) -> None:
        self.guard, self.settings = guard, settings
        self._key = settings.api_key or secrets.token_urlsafe()
        self.app = create_app(guard, settings.model_copy(update={"api_key": self._key}))
        self.metrics: Metrics = self.app.state.context.metrics
        self.client: Client = _CountingClient(guard, workspace, self.metrics)

    def vouch(self, scope: Scope) -> None:
        if self.settings.api_key is None and not scope["path"].startswith(_ADMIN) and _is_direct(scope):
            MutableHeaders(scope=scope)["x-guard-key"] = self._key

    def has_key(self, scope: Scope) -> bool:
        offered = MutableHeaders(scope=scope).get("x-guard-key", "")
        return hmac.compare_digest(offered.encode("latin-1"), self._key.encode())

    def beside(self, bot: Starlette, prefixes: Sequence[str], rest: ASGIApp | None = None) -> ASGIApp:
        """One app: `bot` for the paths under `prefixes`, and `rest`, or else this server, for the others."""

        @asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            async with self.app.router.lifespan_context(self.app), bot.router.lifespan_context(bot):
                yield

        starting = Starlette(lifespan=lifespan)

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                await starting(scope, receive, send)
            elif prefix := next((one for one in prefixes if scope["path"].startswith(one)), None):
                await self._counted(bot, prefix, scope, receive, send)
            else:
                await (rest or self._monitoring)(scope, receive, send)

        return app

    async def _monitoring(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy in front can look local, so the routes that read the ledger need a key of the operator's.
        if scope["path"] == "/metrics":
            self.vouch(scope)
        await self.app(scope, receive, send)

    async def _counted(self, bot: ASGIApp, route: str, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def noting_status(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.metrics.requests.labels(route, message["status"]).inc()
                self.metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        await bot(scope, receive, noting_status)


class _CountingClient(Client):
    def __init__(self, guard: Guard, workspace: str, metrics: Metrics) -> None:
        super().__init__(guard, workspace=workspace)
        self._metrics = metrics

    def record(self, events: Sequence[Mapping[str, object]]) -> int:
        recorded = super().record(events)
        self._metrics.events.inc(recorded)
        return recorded

    def check(self, text: str, **where: Any) -> Decision:
        decision = super().check(text, **where)
        self._metrics.decisions.labels("reply", decision.action).inc()
        return decision


def _is_direct(scope: Scope) -> bool:
    if scope["type"] != "http":
        return False
    request = Request(dict(scope))
    try:
        require_local(request)
    except (Failure, InvalidInput):
        return False
    is_forwarded = any(name in request.headers for name in _FORWARDED)
    return request.client is not None and is_loopback(request.client.host) and not is_forwarded
