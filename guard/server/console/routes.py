"""The console's routes, and signing in."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from guard.server.access import is_admin_key
from guard.server.console import decisions, grid, playground, review
from guard.server.console.session import COOKIE, LIFETIME
from guard.server.console.visit import (
    HEADERS,
    Visit,
    admin_page,
    read_fields,
    redirect,
    render,
    signer_of,
    with_error_page,
)
from guard.server.context import context_of

_HOME = "/console/playground"


async def sign_in(request: Request) -> Response:
    """By the admin key in a form, or by the short-lived link that `guard demo --serve` prints."""
    context, signer, fields = context_of(request), signer_of(request), await read_fields(request)
    now = context.guard.inspector.now()
    if request.method == "POST":
        accepted = is_admin_key(context.settings, fields.get("key"))
    else:
        accepted = signer.accepts("ticket", fields.get("ticket", ""), now)
    if not accepted:
        return render("login", 401, refused=request.method == "POST")
    response = redirect(_HOME)
    is_https = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    session = signer.issue("session", now)
    response.set_cookie(COOKIE, session, LIFETIME["session"], path="/console", secure=is_https, httponly=True)
    return response


def sign_out(visit: Visit) -> Response:
    response = redirect("/console")
    response.delete_cookie(COOKIE, path="/console")
    return response


def _asset(name: str, media_type: str) -> Route:
    def serve(request: Request) -> Response:
        content = files("guard.server.console").joinpath("static", name).read_bytes()
        return Response(content, headers=HEADERS | {"cache-control": "max-age=300"}, media_type=media_type)

    return Route(f"/console/{name}", serve)


ROUTES = [
    Route("/console", admin_page(playground.show)),
    Route("/console/", admin_page(playground.show)),
    Route("/console/sign-in", with_error_page(sign_in), methods=["GET", "POST"]),
    Route("/console/sign-out", admin_page(sign_out), methods=["POST"]),
    Route(_HOME, admin_page(playground.show), methods=["GET", "POST"]),
    Route("/console/decisions", admin_page(decisions.overview)),
    Route("/console/decision", admin_page(decisions.detail)),
    Route("/console/export", admin_page(decisions.export)),
    Route("/console/grid", admin_page(grid.overview)),
    Route("/console/flows", admin_page(grid.detail)),
    Route("/console/policies", admin_page(review.policies)),
    Route("/console/requests", admin_page(review.requests)),
    Route("/console/review", admin_page(review.answer), methods=["POST"]),
    Route("/console/reveal", admin_page(review.reveal), methods=["POST"]),
    _asset("console.css", "text/css"),
    _asset("icon.svg", "image/svg+xml"),
]
