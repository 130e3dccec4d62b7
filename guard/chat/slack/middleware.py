"""Installs the guard in a Bolt app."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from slack_bolt import App, BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.middleware import Middleware
from slack_bolt.middleware.async_middleware import AsyncMiddleware

from guard.chat.adapter import Adapter
from guard.chat.bridge import Options, WorkspaceBridge
from guard.chat.failures import require_hooks
from guard.chat.recent import Recent
from guard.chat.slack import hooks
from guard.chat.slack.directory import Installation, SlackDirectory
from guard.chat.slack.inbound import Inbound, address_of
from guard.chat.slack.outbound import Outbound
from guard.chat.target import TARGET, ReplyTarget, targeting
from guard.chat.values import Address
from guard.client import Client
from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard.facade import Guard

# Bolt's own first steps, which prove that a request is Slack's and find the token for it.
_GATES = ("authorization", "request_verification", "ignoring_self_events", "url_verification")


class SlackGuard(Adapter):
    """Guards a Bolt `App` or `AsyncApp`. `guard` is a server's URL, a `Client`, or a `Guard`."""

    _PLATFORM = "slack"

    def __init__(
        self,
        app: App | AsyncApp,
        guard: "Guard | Client | str",
        *,
        key: str | None = None,
        roles: Mapping[str, Collection[str]] | None = None,
        roster_seconds: float = 60,
        consent: bool = True,
        previews: bool = False,
        broadcasts: bool = False,
        binary_files: bool = False,
        journal: str | Path | None = None,
    ) -> None:
        chain = "_async_middleware_list" if isinstance(app, AsyncApp) else "_middleware_list"
        require_hooks("slack-bolt", app, chain)
        super().__init__(guard, key, Options(roster_seconds, roles or {}, consent), journal)
        self._app, self._previews, self._broadcasts = app, previews, broadcasts
        self._home_bridge: WorkspaceBridge | None = None
        self._guard_client = partial(hooks.guard_web_client, open_streams=Recent(), binary_files=binary_files)
        self._guard_client(app.client, self._outbound_now)
        if isinstance(app, AsyncApp):
            self._install_async(app)
        else:
            self._install(app)
        self._recover()

    def _install(self, app: App) -> None:
        guard, dispatch = self, app.dispatch

        class Guarding(Middleware):
            def process(self, *, req: Any, resp: Any, next: Callable[[], Any]) -> Any:
                bridge, is_ours = guard._enter(req)
                if app.process_before_response:
                    bridge.settle()
                return BoltResponse(status=200) if is_ours else next()

        def in_own_target(req: Any) -> Any:
            with targeting(None):
                return dispatch(req)

        _insert(app._middleware_list, Guarding())
        app.dispatch = in_own_target  # type: ignore[method-assign]

    def _install_async(self, app: AsyncApp) -> None:
        guard, dispatch = self, app.async_dispatch

        class Guarding(AsyncMiddleware):
            async def async_process(self, *, req: Any, resp: Any, next: Callable[[], Awaitable[Any]]) -> Any:
                bridge, is_ours = guard._enter(req)
                if app.process_before_response:
                    await asyncio.to_thread(bridge.settle)
                return BoltResponse(status=200) if is_ours else await next()

        async def in_own_target(req: Any) -> Any:
            with targeting(None):
                return await dispatch(req)

        _insert(app._async_middleware_list, Guarding())
        app.async_dispatch = in_own_target  # type: ignore[method-assign]

    def _enter(self, request: Any) -> tuple[WorkspaceBridge, bool]:
        context, body = request.context, request.body
        bridge = self._bridge_of(context)
        event = body.get("event") or {}
        is_awaited = event.get("type") in ("message", "app_mention") or "command" in body
        address = address_of(context)
        TARGET.set(ReplyTarget(bridge, address, is_awaited))
        outbound = partial(self._outbound, bridge, address)
        self._guard_client(context.client, outbound)
        hooks.guard_responses(context, body, outbound, isinstance(self._app, AsyncApp))
        return bridge, Inbound(bridge, _directory(bridge)).take(body)

    def _bridge_of(self, context: Any) -> WorkspaceBridge:
        is_single = bool(self._app.client.token)
        found = context.authorize_result
        installation = Installation.of(
            {
                "team_id": found.team_id or context.team_id,
                "enterprise_id": found.enterprise_id or context.enterprise_id,
                "is_enterprise_install": context.is_enterprise_install,
                "user_id": context.bot_user_id,
                "bot_id": context.bot_id,
            }
        )
        token = context.bot_token or context.token
        bridge = self._bridge(
            None if is_single else installation.home,
            partial(SlackDirectory, context.client, token, installation),
        )
        # Tokens rotate.
        _directory(bridge).use_token(token)
        return bridge

    def _home(self) -> WorkspaceBridge:
        if self._home_bridge is None:
            like = self._app.client
            if not like.token:
                raise InvalidInput("an app in several workspaces can be guarded only inside a handler")
            me = Installation.of(SlackDirectory(like, like.token, Installation()).web.auth_test())
            self._home_bridge = self._bridge(None, partial(SlackDirectory, like, like.token, me))
        return self._home_bridge

    def _outbound_now(self) -> Outbound:
        target = TARGET.get() or ReplyTarget(self._home(), Address())
        return self._outbound(target.bridge, target.address)

    def _outbound(self, bridge: WorkspaceBridge, origin: Address) -> Outbound:
        return Outbound(bridge, _directory(bridge), origin, self._previews, self._broadcasts)


def _directory(bridge: WorkspaceBridge) -> SlackDirectory:
    return cast(SlackDirectory, bridge.platform)


def _insert(chain: list[Any], middleware: object) -> None:
    """Ahead of the app's own middleware, which `app.use` cannot do: an `Assistant` answers from there."""
    gates = [
        position
        for position, step in enumerate(chain)
        if type(step).__module__.startswith(tuple(f"slack_bolt.middleware.{gate}" for gate in _GATES))
    ]
    if not gates:
        raise InvalidInput("this version of slack-bolt cannot be guarded: its own middleware was not found")
    chain.insert(gates[-1] + 1, middleware)
