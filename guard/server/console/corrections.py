"""Making, listing, undoing and exporting corrections."""

from starlette.responses import Response

from guard.server.admin_corrections import scenario_file
from guard.server.console.visit import Visit, redirect

_PAGE = 50


def listing(visit: Visit) -> Response:
    found, start = visit.rights.corrections(workspace=visit.workspace), visit.number("start")
    shown = found[start : start + _PAGE]
    return visit.page(
        "corrections", names=visit.directory(), corrections=shown, start=start, size=_PAGE, count=len(found)
    )


def harmless(visit: Visit) -> Response:
    decision, number = visit.field("id"), visit.number("finding")
    visit.rights.mark_harmless(decision, number, admin=visit.admin.name, workspace=visit.workspace)
    return redirect(f"{visit.link('decision', id=decision)}#finding-{number}")


def personal(visit: Visit) -> Response:
    channel, message = visit.fields.get("channel", ""), visit.fields.get("message", "")
    category = visit.field("category") or None
    visit.rights.mark_personal(channel, message, category, admin=visit.admin.name, workspace=visit.workspace)
    return redirect(visit.link("corrections", done="personal"))


def undo(visit: Visit) -> Response:
    visit.rights.undo_correction(visit.field("correction"), admin=visit.admin.name, workspace=visit.workspace)
    return redirect(visit.link("corrections", done="undone"))


def export(visit: Visit) -> Response:
    return scenario_file(visit.rights.correction_scenarios(admin=visit.admin.name, workspace=visit.workspace))
