"""People's rights, for a bot to offer them. The bot vouches for who `person` is."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, StrictBool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard.core.errors import InvalidInput
from guard.core.events import Id
from guard.rights import Rights
from guard.server.access import require_api_key
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.reading import read_json, validated, workspace_of
from guard.wire.documents import Object

# Unix seconds or ISO 8601, which is in UTC unless it says otherwise.
Time = Annotated[datetime, PlainSerializer(lambda at: at.replace(tzinfo=at.tzinfo or UTC).timestamp())]


class Fields(BaseModel):
    # A misspelt `channel` or `expires` must not widen what is granted or forgotten.
    model_config = ConfigDict(extra="forbid")


class _Decision(Fields):
    decision: Id
    channel: Id | None = None


class _Owner(Fields):
    owner: Id | None = None


class ForPerson(Fields):
    person: Id


class _Told(ForPerson):
    everything: bool = False


class _Answer(ForPerson):
    request_id: Id
    allow: StrictBool
    expires: Time | None = None


class _Scope(ForPerson):
    disclosure: Id
    channel: Id | None = None
    people: list[Id] | None = None


class _Grant(_Scope):
    expires: Time | None = None


class _Forget(ForPerson):
    disclosures: list[Id] | None = None
    channel: Id | None = None


Model = TypeVar("Model", bound=Fields)


async def read_fields(request: Request, model: type[Model]) -> Model:
    """The path's parameters, with a GET's query or a POST's body."""
    given: Object = dict(request.query_params)
    if request.method == "POST":
        has_body = request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers
        if given:
            raise InvalidInput("send the fields in a JSON body, not in the URL")
        given = await read_json(request) if has_body else {}
    return validated(model, {**given, **request.path_params})


def endpoint(
    operation: Callable[..., object],
    model: type[Fields],
    name: str | None = None,
    authorise: Callable[[Request], None] = require_api_key,
) -> Callable[[Request], Awaitable[Response]]:
    """Serves a method of `Rights`, whose parameters are the model's fields. `name` labels its result."""

    async def serve(request: Request) -> Response:
        authorise(request)
        context, fields = context_of(request), await read_fields(request, model)
        result = _plain(
            await context.run(
                operation, context.guard.rights, **fields.model_dump(), workspace=workspace_of(request)
            )
        )
        return json_response(result if name is None else {name: result})

    # For /openapi.json.
    vars(serve).update(operation=operation, model=model, result_name=name)
    return serve


def _plain(result: object) -> object:
    if isinstance(result, list):
        return list(map(_plain, result))
    return asdict(result) if is_dataclass(result) and not isinstance(result, type) else result


ROUTES = [
    Route("/guard/v1/requests", endpoint(Rights.requests, _Owner, "requests"), methods=["GET"]),
    Route("/guard/v1/requests", endpoint(Rights.open_requests, _Decision, "requests"), methods=["POST"]),
    Route("/guard/v1/requests/{request_id}/answer", endpoint(Rights.answer, _Answer), methods=["POST"]),
    Route("/guard/v1/grant", endpoint(Rights.grant, _Grant), methods=["POST"]),
    Route("/guard/v1/revoke", endpoint(Rights.revoke, _Scope, "revoked"), methods=["POST"]),
    Route("/guard/v1/told", endpoint(Rights.told_by, _Told, "disclosures"), methods=["GET"]),
    Route("/guard/v1/forget", endpoint(Rights.forget, _Forget, "forgotten"), methods=["POST"]),
]
