"""Consent requests, and the admin's answer in place of someone who must not be asked."""

from dataclasses import dataclass, replace

from starlette.responses import Response

from guard.core.errors import InvalidInput
from guard.core.grants import ADMIN
from guard.ledger.workspace import Workspace
from guard.rights import ConsentRequest, requests
from guard.rights.holdings import find
from guard.server.console.visit import Visit, redirect

_PAGE = 50


@dataclass(frozen=True, slots=True)
class Row:
    request: ConsentRequest
    about: tuple[str, ...]
    speaker: str | None
    # The owners who must not be asked.
    admin_answers_for: tuple[str, ...]
    admin_agreed: bool


def listing(visit: Visit) -> Response:
    start = visit.number("start")
    with visit.inspector.reading(visit.workspace) as view:
        rows = [_row(view, one) for one in requests.load_all(view)]
    rows.sort(
        key=lambda one: (one.request.status != "open", not one.request.needs_admin, -one.request.opened)
    )
    return visit.page(
        "requests",
        names=visit.directory(),
        rows=rows[start : start + _PAGE],
        answered=next((one for one in rows if one.request.id == visit.field("answered")), None),
        start=start,
        size=_PAGE,
        count=len(rows),
    )


def confirm(visit: Visit) -> Response:
    with visit.inspector.reading(visit.workspace) as view:
        request = requests.load(view, visit.field("id"))
        if request is None or ADMIN not in request.deciders:
            raise InvalidInput("there is no such request for an admin to answer", code="not_found")
        row = _row(view, request)
    return visit.page("request", names=visit.directory(), row=row, allow=visit.field("answer") == "allow")


def answer(visit: Visit) -> Response:
    request, allow = visit.field("request"), visit.field("answer") == "allow"
    visit.rights.review(request, allow, admin=visit.admin.name, workspace=visit.workspace)
    return redirect(visit.link("requests", answered=request))


def _row(view: Workspace, request: requests.Request) -> Row:
    held, described = find(view, request.disclosure), replace(requests.describe(view, request), text=None)
    if held is None:
        return Row(described, (), None, (), ADMIN in request.agreed)
    unasked = tuple(sorted(held.owners.difference(request.deciders)))
    return Row(described, held.subjects, held.message.origin.speaker, unasked, ADMIN in request.agreed)
