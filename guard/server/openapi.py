"""`GET /openapi.json`. It is made from the routes, and from the models that they validate with."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from guard.core.events import Event
from guard.core.results import Action
from guard.server import admin, admin_corrections, proxy, retrieval, routes
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.proxy import Proxy
from guard.wire.documents import Object

_REFERENCE = "#/components/schemas/{model}"
_OWN, _ADMIN = "/guard/v1/", "/guard/v1/admin/"
_KEYLESS = ("/healthz", "/readyz", "/openapi.json")
_LLM_HEADERS = {
    "X-Guard-Channel": "Where the reply will be posted.",
    "X-Guard-Speaker": "Who asked; `assistant` if nobody did.",
    "X-Guard-Thread": "The thread within the channel.",
    "X-Guard-Audience": "The only readers of this reply, comma-separated. A lone comma means anyone.",
    "X-Guard-Members": "Declares the channel's members, comma-separated.",
    "X-Guard-Kind": "Declares the channel's kind: dm, private, public or external.",
}
_REQUIRED_HEADERS = ("X-Guard-Channel", "X-Guard-Speaker")


class Events(BaseModel):
    events: list[Annotated[Event, Field(discriminator="type")]]


class Finding(BaseModel):
    """A withheld span of the input. It is for the operator: never show it to the audience."""

    start: int
    end: int
    category: str
    subject: str | None
    rule: str


class Decision(BaseModel):
    action: Action
    text: str
    decision: str
    findings: list[Finding]
    shadow: bool | None = None


class ErrorDetail(BaseModel):
    message: str
    type: str
    code: str | None = None


class Error(BaseModel):
    error: ErrorDetail


@dataclass(frozen=True, slots=True)
class _Operation:
    summary: str
    fields: type[BaseModel] | None = None
    result: Any = dict[str, Any]
    # The result's key, if it is wrapped in an object.
    name: str | None = None
    text_types: tuple[str, ...] = ()


# Routes made by `rights.endpoint` describe themselves.
_OPERATIONS: dict[object, _Operation] = {
    routes.events: _Operation("Record events, all or none.", Events, int, "recorded"),
    routes.check: _Operation("What may be posted of a reply.", routes.Question, Decision),
    routes.minimise: _Operation("What a model may be shown of a text.", routes.Question, Decision),
    retrieval.filter_passages: _Operation(
        "What a model may be shown of retrieved passages.", retrieval.Retrieval, list[Decision], "passages"
    ),
    proxy.embeddings: _Operation("Forwarded unchanged, with no channel needed."),
    routes.healthz: _Operation("Whether the process is up.", None, str, "status"),
    routes.readyz: _Operation("Whether the ledger's store answers.", None, str, "status"),
    routes.metrics: _Operation("Prometheus metrics.", None, None, text_types=("text/plain",)),
    admin_corrections.scenarios_download: _Operation(
        "The corrections, as benchmark scenarios.", None, None, text_types=("application/x-ndjson",)
    ),
    admin.audit_trail: _Operation(
        "The audit trail, newest first.",
        admin.AuditQuery,
        list[dict[str, Any]],
        "records",
        ("text/csv", "application/x-ndjson"),
    ),
}


class _Schemas(GenerateJsonSchema):
    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "number"], "description": "ISO 8601, or Unix seconds."}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


async def openapi(request: Request) -> Response:
    """This document."""
    return json_response(await context_of(request).run(describe, request.app.routes))


def describe(served: Sequence[BaseRoute]) -> Object:
    paths: dict[str, Object] = {}
    schemas: Object = {}
    for route in served:
        if isinstance(route, Route) and not route.path.startswith("/console"):
            for method in sorted((route.methods or set()) - {"HEAD"}):
                paths.setdefault(route.path, {})[method.lower()] = _operation(route, method, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "chat-privacy-guard", "version": version("chat-privacy-guard")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "key": {"type": "apiKey", "in": "header", "name": "X-Guard-Key"},
                "adminKey": {"type": "apiKey", "in": "header", "name": "X-Guard-Admin-Key"},
            },
        },
    }


def _operation(route: Route, method: str, schemas: Object) -> Object:
    known, path = _described(route), route.path
    in_path = list(route.param_convertors)
    parameters = [_parameter(name, "path", {"type": "string"}, True) for name in in_path]
    fields = _fields(known.fields, in_path, schemas)
    body: Object = {}
    if method == "POST":
        is_needed = known.fields is None or bool(fields["required"])
        body = {"requestBody": {"required": is_needed, "content": {"application/json": {"schema": fields}}}}
    elif known.fields:
        named = fields["properties"].items()
        parameters += (_parameter(name, "query", one, name in fields["required"]) for name, one in named)
    headers = {"X-Guard-Workspace": "The tenant; `default` if left out."} if path not in _KEYLESS else {}
    for name, meaning in (headers | (_LLM_HEADERS if isinstance(route.endpoint, Proxy) else {})).items():
        schema = {"type": "string", "description": meaning}
        parameters.append(_parameter(name, "header", schema, name in _REQUIRED_HEADERS))
    # With no GUARD_API_KEY, a guard on loopback needs none.
    security: list[Object] = [{"adminKey": []}] if path.startswith(_ADMIN) else [{"key": []}, {}]
    return {
        "operationId": "_".join([method.lower(), *re.findall(r"[a-z0-9]+", path.removeprefix(_OWN))]),
        "summary": known.summary,
        "security": [] if path in _KEYLESS else security,
        "parameters": parameters,
        **body,
        "responses": {
            "200": {"description": "Done.", "content": _content(known, schemas)},
            "default": {
                "description": "Refused or failed. No unchecked text was released.",
                "content": {"application/json": {"schema": _schema(Error, schemas)}},
            },
        },
    }


def _described(route: Route) -> _Operation:
    endpoint: Any = route.endpoint
    if endpoint in _OPERATIONS:
        return _OPERATIONS[endpoint]
    if hasattr(endpoint, "operation"):
        result = get_type_hints(endpoint.operation)["return"]
        return _Operation(_summary(endpoint.operation), endpoint.model, result, endpoint.result_name)
    if route.path.startswith(("/v1/", "/openai/")):
        streams = ("text/event-stream",) if isinstance(endpoint, Proxy) else ()
        return _Operation("The provider's own API, through the guard.", text_types=streams)
    return _Operation(_summary(endpoint))


def _summary(function: Any) -> str:
    first = (inspect.getdoc(function) or "").partition("\n\n")[0]
    return " ".join(first.split()) or str(getattr(function, "__name__", "")).strip("_").replace("_", " ")


def _fields(model: type[BaseModel] | None, in_path: Sequence[str], schemas: Object) -> Object:
    if model is None:
        return {"type": "object", "additionalProperties": True}
    whole = model.model_json_schema(ref_template=_REFERENCE, schema_generator=_Schemas)
    schemas.update(whole.get("$defs", {}))
    return {
        "type": "object",
        "additionalProperties": False,
        "properties": {name: one for name, one in whole["properties"].items() if name not in in_path},
        "required": [name for name in whole.get("required", ()) if name not in in_path],
    }


def _content(known: _Operation, schemas: Object) -> Object:
    content: Object = {kind: {"schema": {"type": "string"}} for kind in known.text_types}
    if known.result is None:
        return content
    schema = _schema(known.result, schemas)
    if known.name:
        schema = {"type": "object", "properties": {known.name: schema}, "required": [known.name]}
    return {"application/json": {"schema": schema}} | content


def _schema(kind: Any, schemas: Object) -> Object:
    """Wrapped in a list, so that a class comes out as a reference and keeps its name in a client."""
    listed = TypeAdapter(list[kind]).json_schema(ref_template=_REFERENCE, schema_generator=_Schemas)
    schemas.update(listed.get("$defs", {}))
    return dict(listed["items"])


def _parameter(name: str, place: str, schema: Object, is_required: bool) -> Object:
    return {"name": name, "in": place, "required": is_required, "schema": schema}


ROUTES = [Route("/openapi.json", openapi)]
