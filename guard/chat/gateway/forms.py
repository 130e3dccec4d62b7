"""Reads a Web API call in any encoding that Slack takes, and writes it out again."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from guard.chat.payloads import Json
from guard.core.errors import InvalidInput
from guard.server.reading import header, parse_object, read_body

# Never JSON, even when they look like it.
_PROSE = (
    "text", "markdown_text", "initial_comment", "title", "topic", "purpose", "status", "name", "filename",
    "username", "description", "error", "alt_txt",
)  # fmt: skip
_SWITCHES = {"true": True, "false": False}


@dataclass(frozen=True, slots=True)
class Form:
    fields: Json = field(repr=False)
    token: str | None = field(repr=False)
    is_json: bool

    @property
    def decoded(self) -> Json:
        """The fields with their JSON parsed, so that no escape hides text, and no switch passes for it."""
        return {key: _decoded(key, value) for key, value in self.fields.items()}

    def encoded(self, fields: Json) -> tuple[bytes, dict[str, str]]:
        """A body and headers. Only what was parsed is sent, never the bytes that came."""
        if self.is_json:
            body, kind = json.dumps(fields), "application/json; charset=utf-8"
        else:
            flat = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
            body, kind = urlencode(flat, errors="replace"), "application/x-www-form-urlencoded"
        return body.encode(), {"content-type": kind, "authorization": f"Bearer {self.token}"}


async def read_form(request: Request, max_depth: int) -> Form:
    raw, kind = await read_body(request), (header(request, "Content-Type") or "").lower()
    pairs: list[tuple[str, object]] = list(request.query_params.multi_items())
    if is_json := kind.startswith("application/json") and bool(raw.strip()):
        pairs += parse_object(raw, max_depth).items()
    elif kind.startswith("multipart/"):
        pairs += await parts_of(raw, request.headers)
    else:
        try:
            pairs += parse_qsl(raw.decode(), keep_blank_values=True, errors="strict")
        except ValueError:
            raise InvalidInput("the form is not valid UTF-8") from None
    fields: Json = dict(pairs)
    if any(fields[key] != value for key, value in pairs):
        raise InvalidInput("an argument is given twice, with two values")
    if any(isinstance(value, bytes) for value in fields.values()):
        raise InvalidInput("a file in a call cannot be checked: use files.getUploadURLExternal")
    bearer, given = (header(request, "Authorization") or "").partition(" ")[2], fields.pop("token", None)
    return Form(fields, bearer or (given if isinstance(given, str) else None), is_json)


async def parts_of(raw: bytes, headers: Headers) -> list[tuple[str, str | bytes]]:
    """A multipart body's parts. A file's is bytes."""

    async def whole() -> AsyncIterator[bytes]:
        yield raw

    parser = MultiPartParser(headers, whole(), max_part_size=len(raw))  # type: ignore[arg-type]
    # Someone's file must not be spooled to disk in the clear.
    parser.spool_max_size = len(raw)
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError):
        raise InvalidInput("the multipart body cannot be read") from None
    try:
        return [(k, await v.read() if isinstance(v, UploadFile) else v) for k, v in form.multi_items()]
    finally:
        await form.close()


def _decoded(key: str, value: object) -> object:
    if not isinstance(value, str) or key in _PROSE:
        return value
    if value.lstrip().startswith(("[", "{")) or key == "length":
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return _SWITCHES.get(value, value)
