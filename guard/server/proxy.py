"""The LLM routes."""

import asyncio
import re
from collections.abc import Coroutine
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from guard.server.access import require_api_key
from guard.server.address import Address
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.exchange import Exchange
from guard.server.reading import parse_object, read_body
from guard.server.upstream import Answer
from guard.wire.api import Api
from guard.wire.apis import CHAT, MESSAGES, MESSAGES_COUNT, RESPONSES, RESPONSES_COMPACT, RESPONSES_COUNT
from guard.wire.failures import Failure

_DEPLOYMENT = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_STREAM_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
}


class Proxy:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        _admit(request)
        context = context_of(request)
        context.upstream.url_for(request)
        address = Address.of(request)
        exchange = await context.run(Exchange, context, self._api, address, await read_body(request))
        try:
            await _until_disconnect(_forward(request, exchange, send), receive)
        except Failure as failure:
            await context.run(exchange.explain, failure)
            failure.headers = (failure.headers or {}) | {"x-guard-decision": exchange.id}
            raise
        finally:
            if not exchange.is_finished:
                await context.run(exchange.abandon)


async def models(request: Request) -> Response:
    _admit(request)
    return await _pass_through(request, None)


async def embeddings(request: Request) -> Response:
    """Vectors go back to the bot alone. What it finds with them is checked when it enters a prompt."""
    _admit(request)
    context = context_of(request)
    if not context.settings.embeddings:
        raise Failure(
            403, "embeddings are not forwarded, as GUARD_EMBEDDINGS is false", "embeddings_disabled"
        )
    body = await read_body(request)
    await context.run(parse_object, body, context.settings.max_depth)
    return await _pass_through(request, body)


def _admit(request: Request) -> None:
    require_api_key(request)
    # The name becomes part of the upstream's URL.
    if not _DEPLOYMENT.fullmatch(request.path_params.get("deployment", "none")):
        raise HTTPException(404)


async def _pass_through(request: Request, body: bytes | None) -> Response:
    try:
        async with context_of(request).upstream.call(request, body) as answer:
            return Response(await answer.read(), headers=answer.headers, media_type="application/json")
    except Failure as failure:
        # It has no audience, and can quote only what the caller has just sent.
        failure.pass_on(failure.reported)
        raise


async def _forward(request: Request, exchange: Exchange, send: Send) -> None:
    context = context_of(request)
    async with context.upstream.call(request, exchange.prompt) as answer:
        headers = answer.headers | {"x-guard-decision": exchange.id}
        if exchange.is_streamed:
            await _stream(request, exchange, answer, headers, send)
            return
        raw = await answer.read()
    body, action = await context.run(exchange.answer, raw)
    await json_response(body, headers=headers | {"x-guard-action": action})(
        request.scope, request.receive, send
    )


async def _stream(
    request: Request, exchange: Exchange, answer: Answer, headers: dict[str, str], send: Send
) -> None:
    raw_headers = [(name.encode(), value.encode()) for name, value in (headers | _STREAM_HEADERS).items()]
    await send({"type": "http.response.start", "status": 200, "headers": raw_headers})
    ended = False
    while not ended:
        try:
            chunk: bytes | Failure = await answer.next_chunk()
        except Failure as failure:
            chunk = failure
        output, ended = await context_of(request).run(exchange.relay, chunk)
        if output or ended:
            await send({"type": "http.response.body", "body": output, "more_body": not ended})


async def _until_disconnect(work: Coroutine[Any, Any, None], receive: Receive) -> None:
    """Runs `work`, and cancels it if the client leaves, so that the provider stops generating."""

    async def disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(disconnect())
    try:
        await asyncio.wait((working, watching), return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.wait((working, watching))
    if not working.cancelled():
        working.result()


def _post(api: Api, *paths: str) -> list[Route]:
    return [Route(path, Proxy(api), methods=["POST"]) for path in paths]


ROUTES = [
    *_post(
        CHAT,
        "/v1/chat/completions",
        "/openai/v1/chat/completions",
        "/openai/deployments/{deployment}/chat/completions",
    ),
    *_post(RESPONSES, "/v1/responses", "/openai/responses", "/openai/v1/responses"),
    *_post(RESPONSES_COUNT, "/v1/responses/input_tokens", "/openai/v1/responses/input_tokens"),
    *_post(RESPONSES_COMPACT, "/v1/responses/compact", "/openai/v1/responses/compact"),
    *_post(MESSAGES, "/v1/messages"),
    *_post(MESSAGES_COUNT, "/v1/messages/count_tokens"),
    *(
        Route(f"{base}/embeddings", embeddings, methods=["POST"])
        for base in ("/v1", "/openai/v1", "/openai/deployments/{deployment}")
    ),
    *(Route(path, models) for path in ("/v1/models", "/openai/models", "/openai/v1/models")),
]
