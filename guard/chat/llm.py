"""Sends an OpenAI or Anthropic client's calls through the guard, as the running handler's."""

import asyncio
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from guard.chat.target import ReplyTarget, current_target
from guard.chat.values import Address
from guard.client import Client
from guard.core.errors import InvalidInput, Unavailable

Llm = TypeVar("Llm")

_RESOLVED: ContextVar[Address] = ContextVar("guard_resolved")


def through_guard(llm: Llm, client: Client) -> Llm:
    original: Any = llm
    if not all(hasattr(llm, name) for name in ("with_options", "request", "base_url")):
        raise InvalidInput("pass an openai or anthropic client; for any other, send `guard.headers()`")
    upstream = str(original.base_url).rstrip("/")
    if any(kind.__module__.startswith("anthropic") for kind in type(llm).__mro__):
        path = ""
    else:
        path = "/openai" if upstream.endswith("/openai") else "/v1"
    guarded = original.with_options(base_url=client.proxy_url(upstream) + path)
    # A subclass, unlike a header, is worked out afresh for each call and survives `with_options`.
    guarded.__class__ = _guarding(type(llm))
    return cast(Llm, guarded)


def _guarding(sdk: Any) -> type:
    def request(self: Any, cast_to: Any, options: Any, **given: Any) -> Any:
        target = current_target()
        with _apologising(target):
            _address(options, target, target.bridge.resolve(target.address))
            return sdk.request(self, cast_to, options, **given)

    async def async_request(self: Any, cast_to: Any, options: Any, **given: Any) -> Any:
        target = current_target()
        with _apologising(target):
            _address(options, target, await asyncio.to_thread(target.bridge.resolve, target.address))
            return await sdk.request(self, cast_to, options, **given)

    def process_response(self: Any, **given: Any) -> Any:
        if decision := given["response"].headers.get("x-guard-decision"):
            current_target().bridge.ask_owners(decision, _RESOLVED.get())
        return sdk._process_response(self, **given)

    sending = async_request if inspect.iscoroutinefunction(sdk.request) else request
    return type(sdk.__name__, (sdk,), {"request": sending, "_process_response": process_response})


def _address(options: Any, target: ReplyTarget, resolved: Address) -> None:
    _RESOLVED.set(resolved)
    options.headers = {**(options.headers or {}), **target.headers(resolved)}


@contextmanager
def _apologising(target: ReplyTarget) -> Iterator[None]:
    """The error still reaches the handler, which will most likely end without a word."""
    try:
        yield
    except Exception as error:
        is_unreachable = any(kind.__name__ == "APIConnectionError" for kind in type(error).__mro__)
        if is_unreachable or isinstance(error, Unavailable) or getattr(error, "status_code", 0) == 503:
            target.apologise()
        raise
