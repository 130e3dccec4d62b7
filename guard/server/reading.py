"""Reads headers and bodies strictly."""

import asyncio
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from guard.core.errors import InvalidInput
from guard.server.context import context_of
from guard.wire.documents import Object, as_object, parse
from guard.wire.failures import Failure

__all__ = ["header", "header_list", "parse_object", "read_body", "read_json", "validated", "workspace_of"]

Model = TypeVar("Model", bound=BaseModel)


def header(request: Request, name: str) -> str | None:
    """A header that may be given once, as UTF-8."""
    values = request.headers.getlist(name)
    if len(values) > 1:
        raise InvalidInput(f"the header {name} is repeated; send it once", code="repeated_header")
    try:
        return values[0].encode("latin-1").decode().strip() if values else None
    except UnicodeError:
        raise InvalidInput(f"the header {name} is not valid UTF-8") from None


def header_list(request: Request, name: str) -> list[str] | None:
    value = header(request, name)
    return None if value is None else [item.strip() for item in value.split(",") if item.strip()]


def workspace_of(request: Request) -> str:
    workspace = header(request, "X-Guard-Workspace")
    if workspace == "":
        raise InvalidInput("the header X-Guard-Workspace is empty; name a workspace, or leave it out")
    return workspace or "default"


async def read_body(request: Request) -> bytes:
    settings = context_of(request).settings
    if header(request, "Content-Encoding") not in (None, "", "identity"):
        raise Failure(415, "a compressed body is not accepted; send plain JSON", "unsupported_encoding")
    too_large = InvalidInput(
        f"the body is past the limit of {settings.max_body_bytes} bytes (GUARD_MAX_BODY_BYTES)",
        code="too_large",
    )
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > settings.max_body_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(settings.body_timeout):
            async for chunk in request.stream():
                body += chunk
                if len(body) > settings.max_body_bytes:
                    raise too_large
    except TimeoutError:
        raise Failure(408, f"the body took over {settings.body_timeout:g} s to arrive", "slow_body") from None
    return bytes(body)


def parse_object(raw: bytes, max_depth: int) -> Object:
    return as_object(parse(raw, max_depth), "the body")


async def read_json(request: Request) -> Object:
    context = context_of(request)
    return await context.run(parse_object, await read_body(request), context.settings.max_depth)


def validated(model: type[Model], body: Object) -> Model:
    """pydantic's own message quotes the input, so it is reworded."""
    try:
        return model.model_validate(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if first["type"] == "extra_forbidden":
            known = ", ".join(model.model_fields)
            raise InvalidInput(f"the body has an unknown field; its fields are {known}") from None
        raise InvalidInput(f"{'.'.join(map(str, first['loc'][:2]))[:60]}: {first['msg']}") from None
