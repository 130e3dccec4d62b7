"""Installs the guard in a Teams app."""

import asyncio
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote

import httpx
from microsoft_teams.api import ApiClient, InvokeResponse
from microsoft_teams.apps import App
from microsoft_teams.common.http.client import MiddlewareContext, MiddlewareNext
from pydantic_core import to_jsonable_python

from guard.chat.adapter import Adapter
from guard.chat.bridge import Options, WorkspaceBridge
from guard.chat.failures import NOTICE, Withheld, require_hooks
from guard.chat.payloads import Json
from guard.chat.recent import Recent
from guard.chat.target import TARGET, ReplyTarget, targeting
from guard.chat.teams import cards, inbound
from guard.chat.teams.directory import Conversation, TeamsDirectory
from guard.chat.teams.outbound import Outbound
from guard.chat.teams.throttling import RetryWhenThrottled
from guard.chat.values import Address
from guard.client import Client

if TYPE_CHECKING:
    from guard.facade import Guard

_SENDING = re.compile(r"(.*)/v3/conversations(?:/([^/?]+)/activities(?:/([^/?]+))?)?/?(?:\?(.*))?")
_TARGETED = "isTargetedActivity=true"


class TeamsGuard(Adapter):
    """Guards a `microsoft_teams.apps.App`. `guard` is a server's URL, a `Client`, or a `Guard`."""

    _PLATFORM = "teams"

    def __init__(
        self,
        app: App,
        guard: "Guard | Client | str",
        *,
        key: str | None = None,
        roles: Mapping[str, Collection[str]] | None = None,
        roster_seconds: float = 60,
        consent: bool = True,
        previews: bool = False,
        journal: str | Path | None = None,
    ) -> None:
        require_hooks("microsoft-teams-apps", app, "activity_processor", "http_client")
        require_hooks("microsoft-teams-apps", app.activity_processor, "execute_middleware_chain")
        super().__init__(guard, key, Options(roster_seconds, roles or {}, consent), journal)
        self._app, self._previews = app, previews
        self._tenant: str | None = getattr(app.credentials, "tenant_id", None)
        self._targets: Recent[tuple[str, str], tuple[str, ...]] = Recent()
        self._unguarded = app.http_client.clone()
        # Each handler's client is a copy of the first; `app.send` uses the second.
        for http in (app.http_client, app.api.http):
            http.use(_Sending(self))
        # Unlike `app.use`, this comes before handlers added earlier, and sees what they return.
        processor = app.activity_processor
        processor.execute_middleware_chain = partial(  # type: ignore[method-assign]
            self._handle, processor.execute_middleware_chain
        )
        self._recover()

    async def _handle(self, run_handlers: Any, context: Any, handlers: list[Any]) -> Any:
        activity = _as_json(context.activity)
        bridge = self._bridge_of(inbound.tenant_of(activity))
        address = inbound.locate(activity, bridge, directory_of(bridge))
        if click := inbound.click_in(activity):
            return cards.toast(await asyncio.to_thread(bridge.consent.press, address.speaker, *click))
        if inbound.take(activity, address, bridge, directory_of(bridge)):
            return None
        with targeting(ReplyTarget(bridge, address, is_awaited=activity["type"] == "message")):
            result = await run_handlers(context, handlers)
        if result is None or activity["type"] != "invoke":
            return result
        return await asyncio.to_thread(self._checked_result, result, activity["name"], bridge, address)

    def _checked_result(self, result: Any, name: str, bridge: WorkspaceBridge, address: Address) -> Any:
        """A handler can answer a click with a card, a dialog or search results."""
        given = _as_json(result)
        is_wrapped = "status" in given
        body = given.get("body") if is_wrapped else given
        is_dialog = name.startswith("task/")
        try:
            content = Outbound(bridge, self._previews).content
            checked = content({"body": body}, Address.private(address.speaker) if is_dialog else address)
            if "body" not in checked:
                raise Withheld(NOTICE)
        except Withheld as notice:
            return (
                {"task": {"type": "message", "value": str(notice)}} if is_dialog else cards.toast(str(notice))
            )
        return InvokeResponse[Any](status=given["status"] if is_wrapped else 200, body=checked["body"])

    async def _send(self, request: MiddlewareContext, next: MiddlewareNext) -> httpx.Response:
        route = _SENDING.fullmatch(request.url) if request.method in ("POST", "PUT") else None
        if route is None:
            return await next()
        service_url, conversation, activity_id, query = route.groups("")
        if not isinstance(request.json, dict):
            raise Withheld("an activity can be checked only when it is given as JSON")
        if not conversation:
            return await self._open(request, next, service_url)
        bridge, address = await asyncio.to_thread(self._destination, unquote(conversation))
        if _TARGETED in query.split("&"):
            # An update does not name its reader again.
            reader = (request.json.get("recipient") or {}).get("id")
            named = (directory_of(bridge).person(reader),) if reader else None
            address = replace(
                address, audience=self._targets.get((conversation, activity_id)) if activity_id else named
            )
        request.json = await asyncio.to_thread(
            Outbound(bridge, self._previews).activity, request.json, address
        )
        response = await next()
        if address.audience and (sent := response.json().get("id")):
            self._targets.add((conversation, sent), address.audience)
        return response

    async def _open(
        self, request: MiddlewareContext, next: MiddlewareNext, service_url: str
    ) -> httpx.Response:
        """A new conversation, which may come with its first message."""
        opening = cast(Json, request.json)
        data, members = opening.get("channelData") or {}, opening.get("members") or []
        bridge = self._bridge_of(
            opening.get("tenantId") or (data.get("tenant") or {}).get("id") or self._tenant
        )
        channel = (data.get("channel") or {}).get("id")
        is_personal = len(members) == 1 and not channel and not opening.get("isGroup")
        partner = directory_of(bridge).meet(members[0]) if is_personal else None
        if opening.get("activity"):
            address = Address.private(partner) if partner else Address(channel) if channel else Address()
            checked = await asyncio.to_thread(
                Outbound(bridge, self._previews).activity, opening["activity"], address
            )
            request.json = opening | {"activity": checked}
        response = await next()
        if partner and (opened := response.json().get("id")):
            directory_of(bridge).learn(opened, Conversation(service_url, "personal", partner=partner))
        return response

    def _destination(self, conversation: str) -> tuple[WorkspaceBridge, Address]:
        target = TARGET.get() or ReplyTarget(self._home(), Address())
        address = inbound.address_in(conversation, target.address.speaker)
        bridges = (target.bridge, *list(self._bridges.values()))
        knowing = (bridge for bridge in bridges if address.channel in directory_of(bridge).conversations)
        return next(knowing, target.bridge), address

    def _address(self, channel: str, speaker: str) -> Address:
        return inbound.address_in(channel, speaker)

    def _person(self, bridge: WorkspaceBridge, platform_id: str) -> str:
        return directory_of(bridge).person(platform_id)

    def _home(self) -> WorkspaceBridge:
        return self._bridge_of(self._tenant)

    def _bridge_of(self, tenant: str | None) -> WorkspaceBridge:
        tenant = tenant or self._tenant
        return self._bridge(
            None if tenant == self._tenant else tenant, partial(TeamsDirectory, self._connect, tenant)
        )

    def _connect(self, service_url: str, longest_wait: float) -> ApiClient:
        app = self._app
        http, settings = self._unguarded.clone(), app.options.api_client_settings
        http.use(RetryWhenThrottled(longest_wait))
        return ApiClient(service_url, http, settings, cloud=app.cloud, token_provider=app.token_provider)


class _Sending:
    def __init__(self, guard: TeamsGuard) -> None:
        self._guard = guard

    async def send(self, context: MiddlewareContext, next: MiddlewareNext) -> httpx.Response:
        return await self._guard._send(context, next)


def directory_of(bridge: WorkspaceBridge) -> TeamsDirectory:
    return cast(TeamsDirectory, bridge.platform)


def _as_json(value: object) -> Json:
    plain: Json = to_jsonable_python(value, by_alias=True, exclude_none=True)
    return plain
