"""The client for the LLM provider. Only listed headers and query parameters cross, in either direction."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx
from starlette.requests import Request

from guard.core.errors import InvalidInput
from guard.server.settings import Settings
from guard.wire.documents import is_token, parse_text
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
_OWN_HEADERS = {
    "accept": "*/*",
    "accept-encoding": "gzip",
    "content-type": "application/json",
    "user-agent": "chat-privacy-guard",
}


class Answer:
    """An upstream's successful response, not yet read."""

    def __init__(self, response: httpx.Response, limit: int) -> None:
        self.headers = _returned_headers(response)
        self._chunks = response.aiter_bytes()
        self._limit = limit
        self._size = 0

    async def next_chunk(self) -> bytes:
        """Whatever has arrived; empty at the end."""
        try:
            chunk = await anext(self._chunks, b"")
        except httpx.TimeoutException:
            raise _timed_out() from None
        except httpx.HTTPError:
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
        self._pool: httpx.AsyncHTTPTransport | None = None

    def url_for(self, request: Request) -> str:
        path, base = request.scope["path"], self._settings.upstream
        if path.startswith("/v1/messages") or "anthropic-version" in request.headers:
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
        given = {name: value for name, value in request.headers.items() if name in self._sent}
        seconds = self._settings.upstream_timeout
        outgoing = httpx.Request(
            "GET" if body is None else "POST",
            self.url_for(request),
            params={k: v for k, v in request.query_params.items() if k in _QUERY and is_token(v)},
            headers=httpx.Headers(given | _OWN_HEADERS, encoding="latin-1"),
            content=body,
            extensions={"timeout": httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)).as_dict()},
        )
        try:
            response = await self._open().handle_async_request(outgoing)
        except httpx.TimeoutException:
            raise _timed_out() from None
        except httpx.HTTPError as error:
            message = f"the upstream could not be reached ({type(error).__name__})"
            raise Failure(502, message, "upstream_unreachable") from None
        try:
            if response.status_code >= 300:
                raise await _failure(response)
            yield Answer(response, self._settings.max_reply_bytes)
        finally:
            await response.aclose()

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            await pool.aclose()

    def _open(self) -> httpx.AsyncHTTPTransport:
        """A transport and not a client, which would let one caller's cookies ride on another's request."""
        self._pool = self._pool or httpx.AsyncHTTPTransport(
            verify=ssl.create_default_context(),
            proxy=self._settings.upstream_proxy,
            # The gate bounds concurrency. An idle connection is dropped before common servers drop it.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=4),
        )
        return self._pool


async def _failure(response: httpx.Response) -> Failure:
    if response.status_code < 400:
        return malformed()
    body = None
    with suppress(Failure, InvalidInput):
        # Gateways answer in plain text.
        body = (await Answer(response, _ERROR_BYTES).read()).decode(errors="replace")
        body = parse_text(body)
    return reported(response.status_code, body, _returned_headers(response))


def _returned_headers(response: httpx.Response) -> dict[str, str]:
    headers = ((name.lower(), value) for name, value in response.headers.items())
    return {name: value for name, value in headers if name.startswith(_RETURNED) and value.isascii()}


def _timed_out() -> Failure:
    return Failure(504, "the upstream did not answer in time (GUARD_UPSTREAM_TIMEOUT)", "upstream_timeout")
