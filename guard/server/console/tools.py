"""The tools that bots have offered to a model, and which of them no policy declares."""

from starlette.responses import Response

from guard.authoring.plain import describe_destination, describe_results
from guard.server.console.visit import Visit


def overview(visit: Visit) -> Response:
    seen = visit.context.guard.tools.seen(workspace=visit.workspace)
    seen.sort(key=lambda one: bool(one.declared.destinations) + bool(one.declared.results))
    return visit.page("tools", seen=seen, destination=describe_destination, results=describe_results)
