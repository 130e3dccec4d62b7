"""The guard's own routes: events, checks, and the probes."""

from collections.abc import Callable
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ConfigDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard import Decision
from guard.core.events import Id
from guard.server.access import require_api_key
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.reading import parse_object, read_body, validated, workspace_of
from guard.wire.documents import Object
from guard.wire.failures import Failure


class _Body(BaseModel):
    # A misspelt `audience` must not be ignored.
    model_config = ConfigDict(extra="forbid", strict=True)


class _Events(_Body):
    events: list[Any]


class Question(_Body):
    channel: Id
    speaker: Id
    text: str
    thread: Id | None = None
    audience: list[Id] | None = None


async def events(request: Request) -> Response:
    require_api_key(request)
    context, workspace = context_of(request), workspace_of(request)

    def record(raw: bytes) -> int:
        body = validated(_Events, parse_object(raw, context.settings.max_depth))
        return context.guard.record(body.events, workspace=workspace)

    recorded = await context.run(record, await read_body(request))
    context.metrics.events.inc(recorded)
    return json_response({"recorded": recorded})


async def check(request: Request) -> Response:
    return await _decide(request, context_of(request).guard.check, "reply")


async def minimise(request: Request) -> Response:
    return await _decide(request, context_of(request).guard.minimise, "prompt")


async def healthz(request: Request) -> Response:
    return json_response({"status": "ok"})


def readyz(request: Request) -> Response:
    # Not async, so that it runs in Starlette's threads and never queues behind checks.
    if not context_of(request).guard.ready():
        raise Failure(503, "the ledger's store does not answer", "not_ready")
    return json_response({"status": "ready"})


async def metrics(request: Request) -> Response:
    require_api_key(request)
    return Response(generate_latest(context_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)


def describe(decision: Decision) -> Object:
    findings = [
        {"start": f.start, "end": f.end, "category": f.category, "subject": f.subject, "rule": f.rule}
        for f in decision.findings
    ]
    body = {"action": decision.action, "text": decision.text, "decision": decision.id, "findings": findings}
    return body | ({"shadow": True} if decision.shadow else {})


async def _decide(request: Request, decide: Callable[..., Decision], stage: str) -> Response:
    require_api_key(request)
    context, workspace = context_of(request), workspace_of(request)

    def work(raw: bytes) -> Decision:
        question = validated(Question, parse_object(raw, context.settings.max_depth))
        return decide(**question.model_dump(), workspace=workspace)

    decision = await context.run(work, await read_body(request))
    context.metrics.decisions.labels(stage, decision.action).inc()
    headers = {"x-guard-decision": decision.id, "x-guard-action": decision.action}
    return json_response(describe(decision), headers=headers)


ROUTES = [
    Route("/guard/v1/events", events, methods=["POST"]),
    Route("/guard/v1/check", check, methods=["POST"]),
    Route("/guard/v1/minimise", minimise, methods=["POST"]),
    Route("/healthz", healthz),
    Route("/readyz", readyz),
    Route("/metrics", metrics),
]
