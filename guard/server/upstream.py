"""The client for the LLM provider. Only listed headers and query parameters cross, in either direction."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from starlette.requests import Request

from guard.server.settings import Settings
from guard.wire.documents import is_token
from guard.wire.failures import Failure, cut_short, malformed, reported

_SENT = (
    "authorization", "api-key", "x-api-key", "anthropic-version", "anthropic-beta",
    "openai-organization", "openai-project", "openai-beta",
)  # fmt: skip
_QUERY = ("api-version", "beta", "limit", "after_id", "before_id")
_RETURNED = (
    "retry-after", "x-should-retry", "x-request-id", "request-id", "x-ratelimit-", "anthropic-ratelimit-",
)  # fmt: skip
_CONNECT_SECONDS = 10
_ERROR_BYTES = 2**16


class Answer:
    """An upstream's successful response, not yet read."""

    def __init__(self, response: aiohttp.ClientResponse, limit: int) -> None:
        self.headers = _returned_headers(response)
        self._content = response.content
        self._limit = limit
        self._size = 0

    async def next_chunk(self) -> bytes:
        """Whatever has arrived; empty at the end."""
        try:
            chunk = await self._content.readany()
        except TimeoutError:
            raise _timed_out() from None
        except aiohttp.ClientError:
            raise cut_short() from None
        self._size += len(chunk)
        if self._size > self._limit:
            message = f"the upstream's reply is past the limit of {self._limit} bytes (GUARD_MAX_REPLY_BYTES)"
            raise Failure(502, message, "upstream_too_large")
        return chunk

    async def read(self) -> bytes:
        body = bytearray()
        while chunk := await self.next_chunk():
            body += chunk
        return bytes(body)


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        extra = (name.lower() for name in settings.forward_headers)
        self._sent = {*_SENT, *(name for name in extra if not name.startswith("x-guard-"))}
        self._session: aiohttp.ClientSession | None = None

    def url_for(self, request: Request) -> str:
        path, base = request.scope["path"], self._settings.upstream
        if path == "/v1/messages" or "anthropic-version" in request.headers:
            base = self._settings.anthropic_upstream or base
            # Anthropic's base URL stops before /v1, and OpenAI's after it.
            base = base and base.removesuffix("/v1") + "/v1"
        if base is None:
            message = "no upstream is set; start the guard with --upstream URL"
            raise Failure(503, message, "no_upstream", headers={"x-should-retry": "false"})
        if path.startswith("/openai/"):
            return f"{base.removesuffix('/v1').removesuffix('/openai')}{path}"
        return f"{base}{path.removeprefix('/v1')}"

    @asynccontextmanager
    async def call(self, request: Request, body: bytes | None = None) -> AsyncIterator[Answer]:
        """Leaving the block early closes the connection, which is how a provider learns to stop."""
        headers = {name: value for name, value in request.headers.items() if name in self._sent}
        try:
            response = await self._open().request(
                "GET" if body is None else "POST",
                self.url_for(request),
                params={k: v for k, v in request.query_params.items() if k in _QUERY and is_token(v)},
                headers=headers | {"content-type": "application/json"},
                data=body,
                allow_redirects=False,
                proxy=self._settings.upstream_proxy,
            )
        except TimeoutError:
            raise _timed_out() from None
        except aiohttp.ClientError as error:
            message = f"the upstream could not be reached ({type(error).__name__})"
            raise Failure(502, message, "upstream_unreachable") from None
        async with response:
            if response.status >= 300:
                raise await _failure(response)
            yield Answer(response, self._settings.max_reply_bytes)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        seconds = self._settings.upstream_timeout
        self._session = self._session or aiohttp.ClientSession(
            # The gate bounds concurrency. An idle connection is dropped before common servers drop it.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=min(seconds, _CONNECT_SECONDS), sock_read=seconds),
            # One caller's cookies must not ride on another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session


async def _failure(response: aiohttp.ClientResponse) -> Failure:
    if response.status < 400:
        return malformed()
    try:
        body = json.loads(await Answer(response, _ERROR_BYTES).read())
    except (Failure, ValueError, RecursionError):
        body = None
    return reported(response.status, body, _returned_headers(response))


def _returned_headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    headers = ((name.lower(), value) for name, value in response.headers.items())
    return {name: value for name, value in headers if name.startswith(_RETURNED) and value.isascii()}


def _timed_out() -> Failure:
    return Failure(504, "the upstream did not answer in time (GUARD_UPSTREAM_TIMEOUT)", "upstream_timeout")
