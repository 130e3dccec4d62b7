"""Assembles the gateway."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import aiohttp
from slack_sdk import WebClient
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from guard.chat.bridge import Options, WorkspaceBridge
from guard.chat.failures import Withheld, log
from guard.chat.gateway import sockets
from guard.chat.gateway.events import EventsOverHttp
from guard.chat.gateway.inbox import RESPOND, Inbox
from guard.chat.gateway.model_calls import ModelCalls
from guard.chat.gateway.uploads import UPLOAD, Uploads
from guard.chat.gateway.web_api import WebApi
from guard.chat.gateway.workspace import GatewaySettings, SlackWorkspace
from guard.chat.serving import GuardServer
from guard.chat.slack.directory import Installation, SlackDirectory
from guard.chat.spool import Spool
from guard.server.errors import error_response
from guard.server.reading import read_json
from guard.wire.failures import Failure

Endpoint = Callable[[Request], Awaitable[Response]]

_KEY_PREFIX = "/key/"
_PREFIXES = ("/slack/", "/api/", *(f"/{route}/" for route in (RESPOND, UPLOAD, sockets.SOCKET)))


def create_gateway(
    server: GuardServer, settings: GatewaySettings, options: Options, spool: Spool | None = None
) -> ASGIApp:
    like = WebClient(settings.bot_token, base_url=settings.api_url)
    directory = SlackDirectory(like, settings.bot_token, Installation.of(like.auth_test()))
    workspace = SlackWorkspace(
        server, WorkspaceBridge(server.client, directory, options, spool), directory, settings
    )
    inbox, uploads = Inbox(workspace), Uploads(workspace)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        try:
            async with workspace.connected():
                yield
                await inbox.close()
        finally:
            await asyncio.to_thread(workspace.bridge.close)

    async def respond(request: Request) -> Response:
        if (ticket := workspace.tickets.open(RESPOND, request.path_params["ticket"])) is None:
            return PlainTextResponse("expired_url", 404)
        answer = await inbox.respond(ticket, await read_json(request))
        return Response(answer.body, answer.status, answer.headers)

    slack_side = Starlette(
        routes=[
            _route("/slack/{name}", EventsOverHttp(workspace, inbox).take),
            _route("/api/{method}", WebApi(workspace, uploads).call, "GET"),
            _route(f"/{RESPOND}/{{ticket}}", respond),
            _route(f"/{UPLOAD}/{{ticket}}", uploads.take),
            WebSocketRoute(f"/{sockets.SOCKET}/{{ticket}}", partial(sockets.relay, workspace, inbox)),
        ],
        lifespan=lifespan,
    )
    # The limits on a body are the server's.
    slack_side.state.context = server.app.state.context
    return _with_key_in_path(server.beside(slack_side, _PREFIXES, ModelCalls(workspace)))


def _route(path: str, endpoint: Endpoint, *other_methods: str) -> Route:
    async def failing_closed(request: Request) -> Response:
        """Caught here because the server would log the exception's message, which may quote someone."""
        try:
            return await endpoint(request)
        except ClientDisconnect:
            return Response(status_code=400)
        except Withheld as notice:
            return error_response(Failure(403, str(notice), notice.code))
        except (aiohttp.ClientError, TimeoutError) as error:
            failure: Exception = Failure(
                502, f"Slack could not be reached ({type(error).__name__})", "slack_failed"
            )
        except Exception as error:
            failure = error
        if isinstance(failure, Failure) and failure.status == 502:
            log.warning("%s", failure.message)
        return error_response(failure)

    return Route(path, failing_closed, methods=["POST", *other_methods])


def _with_key_in_path(app: ASGIApp) -> ASGIApp:
    """A bot that can set no header sends GUARD_API_KEY in its base URL: /key/KEY/v1."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(_KEY_PREFIX):
            key, _, rest = scope["path"].removeprefix(_KEY_PREFIX).partition("/")
            scope["path"] = f"/{rest}"
            MutableHeaders(scope=scope)["x-guard-key"] = key.encode().decode("latin-1")
        await app(scope, receive, send)

    return serve
