"""The routes for corrections: an admin's, and an owner's through their bot."""

import json
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, StrictInt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard.core.errors import InvalidInput
from guard.core.events import Id
from guard.rights import Correction, Rights
from guard.server.access import require_admin_key
from guard.server.context import context_of
from guard.server.reading import workspace_of
from guard.server.rights import Fields, ForPerson, endpoint

FindingNumber = Annotated[StrictInt, Field(ge=0)]
_PATH = "/guard/v1/admin/corrections"


class _Correct(Fields):
    verdict: Literal["harmless", "personal"]
    decision: Id | None = None
    finding: FindingNumber | None = None
    channel: Id | None = None
    message: Id | None = None
    category: Id | None = None


class _Undo(Fields):
    correction: Id


class _Own(ForPerson):
    disclosure: Id
    verdict: Literal["harmless", "personal"]


def _correct(
    rights: Rights,
    verdict: str,
    decision: str | None,
    finding: int | None,
    channel: str | None,
    message: str | None,
    category: str | None,
    workspace: str,
) -> Correction:
    if verdict == "harmless" and decision and (channel, message, category) == (None, None, None):
        return rights.mark_harmless(decision, finding, workspace=workspace)
    if verdict == "personal" and channel and message and (decision, finding) == (None, None):
        return rights.mark_personal(channel, message, category, workspace=workspace)
    raise InvalidInput(
        "harmless takes `decision` and an optional `finding`; "
        "personal takes `channel`, `message` and an optional `category`"
    )


async def scenarios_download(request: Request) -> Response:
    require_admin_key(request)
    context = context_of(request)
    return scenario_file(
        await context.run(context.guard.rights.correction_scenarios, workspace=workspace_of(request))
    )


def scenario_file(scenarios: Iterable[object]) -> Response:
    headers = {"content-disposition": 'attachment; filename="corrections.jsonl"', "cache-control": "no-store"}
    return Response(
        "".join(f"{json.dumps(one)}\n" for one in scenarios), 200, headers, "application/x-ndjson"
    )


ROUTES = [
    Route(_PATH, endpoint(Rights.corrections, Fields, "corrections", require_admin_key), methods=["GET"]),
    Route(_PATH, endpoint(_correct, _Correct, None, require_admin_key), methods=["POST"]),
    Route(f"{_PATH}/scenarios", scenarios_download, methods=["GET"]),
    Route(
        f"{_PATH}/{{correction}}",
        endpoint(Rights.undo_correction, _Undo, None, require_admin_key),
        methods=["DELETE"],
    ),
    Route("/guard/v1/corrections", endpoint(Rights.correct_own, _Own), methods=["POST"]),
]
