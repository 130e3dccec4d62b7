"""Sends an OpenAI or Anthropic client's calls through the guard, by giving it a transport of ours."""

import asyncio
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar, cast

import httpx2

from guard.chat.target import current_target
from guard.chat.values import Address
from guard.client import Client
from guard.core.errors import GuardError, InvalidInput, Unavailable

Llm = TypeVar("Llm")

_BASE_ERRORS = {"openai": "OpenAIError", "anthropic": "AnthropicError"}


def through_guard(llm: Llm, client: Client, transport: Any = None) -> Llm:
    original: Any = llm
    packages = (kind.__module__.partition(".")[0] for kind in type(llm).__mro__)
    sdk = next((name for name in packages if name in _BASE_ERRORS), None)
    if sdk is None or not hasattr(llm, "with_options"):
        raise InvalidInput("pass an openai or anthropic client; for any other, send `guard.headers()`")
    upstream = str(original.base_url).rstrip("/")
    path = "" if sdk == "anthropic" else "/openai" if upstream.endswith("/openai") else "/v1"
    hooks = _Hooks(getattr(import_module(sdk), _BASE_ERRORS[sdk]), original.max_retries)
    if inspect.iscoroutinefunction(original.close):
        http: Any = httpx2.AsyncClient(
            transport=_AsyncTransport(transport or httpx2.AsyncHTTPTransport(), hooks)
        )
    else:
        http = httpx2.Client(transport=_Transport(transport or httpx2.HTTPTransport(), hooks))
    try:
        return cast(Llm, original.with_options(base_url=client.proxy_url(upstream) + path, http_client=http))
    except TypeError:
        raise InvalidInput(
            f"this version of {sdk} takes no httpx2 client: use openai 3 or anthropic 2, "
            "or send `guard.headers()` with each call"
        ) from None


class _Hooks:
    def __init__(self, sdk_error: type[Exception], max_retries: int) -> None:
        self._max_retries = max_retries
        # An SDK retries any error but its own, and then reports it as a connection error.
        self._errors = {
            kind: type(kind.__name__, (kind, sdk_error), {}) for kind in (InvalidInput, Unavailable)
        }

    def address(self, request: httpx2.Request) -> Address:
        """Names the reply's readers in the request. It may block."""
        try:
            target = current_target()
            try:
                resolved = target.bridge.resolve(target.address)
            except Unavailable:
                target.apologise()
                raise
        except GuardError as error:
            kind = self._errors[InvalidInput if isinstance(error, InvalidInput) else Unavailable]
            raise kind(str(error), code=error.code) from None
        request.headers.update(target.headers(resolved))
        return resolved

    def answered(self, request: httpx2.Request, response: httpx2.Response, resolved: Address) -> None:
        if response.status_code == httpx2.codes.SERVICE_UNAVAILABLE:
            self._failed(request)
        elif response.is_success and (decision := response.headers.get("x-guard-decision")):
            current_target().bridge.ask_owners(decision, resolved)

    @contextmanager
    def sending(self, request: httpx2.Request) -> Iterator[None]:
        try:
            yield
        except httpx2.TransportError:
            self._failed(request)
            raise

    def _failed(self, request: httpx2.Request) -> None:
        """The error still reaches the handler, which will most likely end without a word."""
        retries = request.headers.get("x-stainless-retry-count", "")
        if not retries.isdecimal() or int(retries) >= self._max_retries:
            current_target().apologise()


class _Transport(httpx2.BaseTransport):
    def __init__(self, inner: httpx2.BaseTransport, hooks: _Hooks) -> None:
        self._inner, self._hooks = inner, hooks

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        resolved = self._hooks.address(request)
        with self._hooks.sending(request):
            response = self._inner.handle_request(request)
        self._hooks.answered(request, response, resolved)
        return response

    def close(self) -> None:
        self._inner.close()


class _AsyncTransport(httpx2.AsyncBaseTransport):
    def __init__(self, inner: httpx2.AsyncBaseTransport, hooks: _Hooks) -> None:
        self._inner, self._hooks = inner, hooks

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        resolved = await asyncio.to_thread(self._hooks.address, request)
        with self._hooks.sending(request):
            response = await self._inner.handle_async_request(request)
        self._hooks.answered(request, response, resolved)
        return response

    async def aclose(self) -> None:
        await self._inner.aclose()
