"""The console's routes. Whatever shows people's words, or changes anything, needs an officer."""

from collections.abc import Callable
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard.server.console import (
    consent,
    corrections,
    decisions,
    editor,
    grid,
    messages,
    overview,
    playground,
    policies,
    sign_in,
    tools,
)
from guard.server.console.visit import HEADERS, Visit, admin_page, error_page, with_error_page
from guard.wire.failures import Failure

_MISSING = {
    404: "There is no page at this address.",
    405: "This address works only from its button in the console.",
}


def page_for_unknown(request: Request, status: int) -> Response | None:
    """A page for a person who mistyped an address. A program still gets JSON."""
    path = request.url.path
    is_browsing = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    is_for_people = path.startswith("/console") or (is_browsing and not path.startswith(("/v1/", "/guard/")))
    return (
        error_page(Failure(status, _MISSING[status], None)) if is_for_people and status in _MISSING else None
    )


def _asset(name: str, media_type: str) -> Route:
    def serve(request: Request) -> Response:
        content = files("guard.server.console").joinpath("static", name).read_bytes()
        return Response(content, headers=HEADERS | {"cache-control": "max-age=300"}, media_type=media_type)

    return Route(f"/console/{name}", serve)


def _page(path: str, show: Callable[[Visit], Response], method: str = "GET") -> Route:
    return Route(f"/console{path}", admin_page(show), methods=[method])


def _action(path: str, act: Callable[[Visit], Response]) -> Route:
    return Route(f"/console{path}", admin_page(act, "officer"), methods=["POST"])


ROUTES = [
    Route("/console/sign-in", with_error_page(sign_in.with_key), methods=["GET", "POST"]),
    Route("/console/sign-in/provider", with_error_page(sign_in.to_provider)),
    Route("/console/signed-in", with_error_page(sign_in.from_provider)),
    _page("/sign-out", sign_in.sign_out, "POST"),
    *(_page(path, playground.show) for path in ("", "/", "/playground")),
    _page("/playground", playground.act, "POST"),
    _page("/overview", overview.show),
    _page("/decisions", decisions.listing),
    _page("/decision", decisions.detail),
    _page("/export", decisions.export),
    _page("/corrections", corrections.listing),
    _page("/messages", messages.listing),
    _page("/grid", grid.overview),
    _page("/flows", grid.detail),
    _page("/policies", policies.listing),
    _page("/policy", editor.show),
    _page("/version", policies.version),
    _page("/tools", tools.overview),
    _page("/requests", consent.listing),
    _page("/request", consent.confirm),
    _action("/withheld", decisions.reveal),
    _action("/harmless", corrections.harmless),
    _action("/personal", corrections.personal),
    _action("/undo", corrections.undo),
    _action("/scenarios", corrections.export),
    _action("/search", messages.search),
    _action("/reveal", messages.reveal),
    _action("/given", grid.reveal),
    _action("/policy", editor.act),
    _action("/roll-back", policies.roll_back),
    _action("/review", consent.answer),
    _asset("console.css", "text/css"),
    _asset("icon.svg", "image/svg+xml"),
]
