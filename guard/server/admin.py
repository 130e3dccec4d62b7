"""The routes behind the admin key: access, erasure, review and the audit trail."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Literal

from pydantic import Field, StrictBool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from guard.core.errors import InvalidInput
from guard.core.events import Id
from guard.core.results import AuditRecord
from guard.rights import ConsentRequest, Rights, audit
from guard.rights.directory import Directory
from guard.server import admin_corrections
from guard.server.access import require_admin_key
from guard.server.admin_corrections import FindingNumber
from guard.server.context import context_of
from guard.server.errors import json_response
from guard.server.reading import workspace_of
from guard.server.rights import Fields, ForPerson, Time, endpoint, read_fields

_FILES = {
    "csv": (audit.csv_lines, "text/csv; charset=utf-8"),
    "jsonl": (audit.json_lines, "application/x-ndjson"),
}
_LINES_A_CHUNK = 500
_DEFAULT_LIMIT = 100


class _Export(ForPerson):
    everything: bool = False


class _Review(Fields):
    request_id: Id
    allow: StrictBool
    expires: Time | None = None


class _Reveal(Fields):
    disclosure: Id | None = None
    decision: Id | None = None
    finding: FindingNumber | None = None


class AuditQuery(Fields):
    format: Literal["json", "jsonl", "csv"] = "json"
    limit: int | None = Field(default=None, ge=1, le=10_000)
    since: str = ""
    until: str = ""
    decision: str = ""
    channel: str = ""
    person: str = ""
    stage: str = ""
    action: str = ""
    rule: str = ""
    category: str = ""
    disclosure: str = ""


async def audit_trail(request: Request) -> Response:
    require_admin_key(request)
    context, query = context_of(request), await read_fields(request, AuditQuery)
    wanted = audit.read_filter(context.guard.inspector.now(), **query.model_dump(exclude={"format", "limit"}))
    records = await context.run(context.guard.rights.audit, wanted, workspace=workspace_of(request))
    names = await context.run(context.guard.rights.directory, workspace=workspace_of(request))
    if query.format != "json":
        return await context.run(audit_file, islice(records, query.limit), query.format, names)
    latest = islice(records, query.limit or _DEFAULT_LIMIT)
    return json_response({"records": await context.run(lambda: [audit.as_json(r, names) for r in latest])})


def audit_file(records: Iterable[AuditRecord], kind: Literal["csv", "jsonl"], names: Directory) -> Response:
    write, media_type = _FILES[kind]
    chunks = _chunks(write(records, names))
    # The first is read before the status is sent, so that a store that is down gives an error.
    first = next(chunks, "")
    headers = {"content-disposition": f'attachment; filename="audit.{kind}"', "cache-control": "no-store"}
    return StreamingResponse(chain([first], chunks), media_type=media_type, headers=headers)


def _chunks(lines: Iterator[str]) -> Iterator[str]:
    while chunk := "".join(islice(lines, _LINES_A_CHUNK)):
        yield chunk


def _requests(rights: Rights, *, workspace: str) -> list[ConsentRequest]:
    """An admin sees words only by `reveal`, which is audited."""
    return [replace(one, text=None) for one in rights.requests(workspace=workspace)]


def _reveal(
    rights: Rights, disclosure: str | None, decision: str | None, finding: int | None, workspace: str
) -> object:
    if disclosure and (decision, finding) == (None, None):
        return rights.reveal(disclosure, workspace=workspace)
    if decision and disclosure is None:
        return {"withheld": list(map(asdict, rights.reveal_withheld(decision, finding, workspace=workspace)))}
    raise InvalidInput("name either a `disclosure`, or a `decision` and an optional `finding`")


def _review(
    rights: Rights, request_id: str, allow: bool, expires: float | None, workspace: str
) -> ConsentRequest:
    return replace(rights.review(request_id, allow, expires, workspace=workspace), text=None)


def _route(
    method: str, path: str, work: Callable[..., object], model: type[Fields], name: str | None
) -> Route:
    return Route(f"/guard/v1/admin/{path}", endpoint(work, model, name, require_admin_key), methods=[method])


ROUTES = [
    Route("/guard/v1/admin/audit", audit_trail, methods=["GET"]),
    _route("GET", "export", Rights.export, _Export, None),
    _route("POST", "erase", Rights.erase, ForPerson, "erased"),
    _route("POST", "purge", Rights.purge, ForPerson, "purged"),
    _route("POST", "expire", Rights.expire, Fields, "expired"),
    _route("POST", "reveal", _reveal, _Reveal, None),
    _route("GET", "requests", _requests, Fields, "requests"),
    _route("POST", "requests/{request_id}/review", _review, _Review, None),
    *admin_corrections.ROUTES,
]
