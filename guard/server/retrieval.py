"""The route that filters retrieved passages for an audience."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel, ConfigDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard import Decision, InvalidInput, Passage
from guard.core.events import Id
from guard.server.access import require_api_key
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.reading import parse_object, read_body, validated, workspace_of
from guard.server.routes import describe


class Retrieved(BaseModel):
    # A misspelt origin must not be ignored.
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str
    channel: Id | None = None
    speaker: Id | None = None
    tool: Id | None = None


class Retrieval(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    channel: Id
    speaker: Id
    passages: list[Retrieved]
    thread: Id | None = None
    audience: list[Id] | None = None


def passages_of(given: Iterable[Mapping[str, object]]) -> list[Passage]:
    passages = []
    for position, fields in enumerate(given):
        try:
            one = validated(Retrieved, dict(fields))
        except InvalidInput as error:
            raise InvalidInput(f"passages[{position}]: {error}") from None
        if one.speaker and not one.channel:
            raise InvalidInput(f"passages[{position}]: one that names its speaker must name its channel too")
        passages.append(Passage(role="tool", **one.model_dump()))
    return passages


async def filter_passages(request: Request) -> Response:
    require_api_key(request)
    context, workspace = context_of(request), workspace_of(request)

    def work(raw: bytes) -> list[Decision]:
        asked = validated(Retrieval, parse_object(raw, context.settings.max_depth))
        where = asked.model_dump(exclude={"passages"})
        return context.guard.filter(passages_of(map(dict, asked.passages)), **where, workspace=workspace)

    decisions = await context.run(work, await read_body(request))
    action = "redact" if any(one.action != "allow" for one in decisions) else "allow"
    context.metrics.decisions.labels("prompt", action).inc()
    return json_response({"passages": list(map(describe, decisions))}, headers={"x-guard-action": action})


ROUTES = [Route("/guard/v1/filter", filter_passages, methods=["POST"])]
