"""What every page shares: who may see it, its form, and its rendering."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from guard.admin.sessions import Admin, Role, Sessions
from guard.authoring.plain import length_of_time
from guard.core.errors import InvalidInput
from guard.inspector import Inspector
from guard.rights import Rights
from guard.rights.directory import Directory
from guard.server.access import require_admin_key
from guard.server.admin_settings import AdminSettings
from guard.server.console.session import COOKIE, Signer, require_same_origin
from guard.server.context import Context, context_of
from guard.server.errors import failure_of
from guard.server.reading import read_body
from guard.wire.failures import Failure

HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
KEY_HOLDER = Admin("", "officer")
_HOME = "/console/playground"
_OWN_PAGE = re.compile(r"/console/(?!sign)[a-z-]+(?:\?[!-~]{0,1500})?")
_MOST_FIELDS = 2000
_TEMPLATES = Environment(
    loader=PackageLoader("guard.server.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _spoken(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()


_TEMPLATES.filters |= {
    "when": lambda at: f"{datetime.fromtimestamp(at, UTC):%d %b %Y, %H:%M}",
    "spoken": _spoken,
    "counted": lambda number, thing, things=None: (
        f"{number} {thing if number == 1 else things or f'{thing}s'}"
    ),
    # The options of a list, each shown as it is or as it is spoken.
    "paired": lambda values, style=None: [(one, _spoken(one) if style else one) for one in values],
    "length_of_time": length_of_time,
}
Endpoint = Callable[[Request], Awaitable[Response]]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Visit:
    """A request from an admin. It is used off the event loop."""

    request: Request
    # A GET's query, or a POST's form.
    fields: Mapping[str, str]
    admin: Admin
    sessions: Sessions
    # Empty when the admin key came in a header.
    session: str
    workspace: str
    workspaces: list[str]

    @property
    def context(self) -> Context:
        return context_of(self.request)

    @property
    def inspector(self) -> Inspector:
        return self.context.guard.inspector

    @property
    def rights(self) -> Rights:
        return self.context.guard.rights

    @property
    def is_officer(self) -> bool:
        return self.admin.role == "officer"

    @property
    def form_token(self) -> str:
        return Signer(self.sessions.secret).form_token(self.session)

    def field(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str) -> int:
        text = self.field(name)
        return int(text) if text.isdecimal() and len(text) < 9 else 0

    def directory(self) -> Directory:
        return self.rights.directory(workspace=self.workspace)

    def draft(self, page: str, shape: TypeAdapter[T]) -> T | None:
        """Work in progress. A form saves it and redirects, so that Back and Reload send nothing twice."""
        saved = self.sessions.draft(self.session, page)
        try:
            return shape.validate_json(saved) if saved else None
        except ValidationError:
            # Another release saved it.
            return None

    def save_draft(self, page: str, shape: TypeAdapter[T], value: T | None) -> None:
        self.sessions.save_draft(self.session, page, "" if value is None else shape.dump_json(value).decode())

    def link(self, page: str, **query: object) -> str:
        place = {"workspace": self.workspace} if self.workspace != "default" else {}
        encoded = urlencode({name: value for name, value in (place | query).items() if value})
        return f"/console/{page}{'?' * bool(encoded)}{encoded}"

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        return render(template, status, visit=self, **values)


def render(template: str, status: int = 200, **values: object) -> Response:
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(values), status, HEADERS)


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303, HEADERS)


def return_path(asked_for: str) -> str:
    """Only a page of the console, so that a link to the sign-in page cannot lead anywhere else."""
    return asked_for if _OWN_PAGE.fullmatch(asked_for) else _HOME


def login_page(request: Request, back: str, *, refused: bool = False) -> Response:
    has_key, issuer = context_of(request).settings.admin_key is not None, settings_of(request).oidc_issuer
    return render("login", 401, refused=refused, next=return_path(back), has_key=has_key, issuer=issuer)


def error_page(failure: Failure) -> Response:
    response = render("error", failure.status, message=failure.message)
    response.headers.update(failure.headers or {})
    return response


def settings_of(request: Request) -> AdminSettings:
    settings: AdminSettings = request.app.state.admin
    return settings


def sessions_of(request: Request) -> Sessions:
    context, settings = context_of(request), settings_of(request)
    key = context.settings.admin_key
    if key is None and settings.oidc_issuer is None:
        advice = "Set GUARD_ADMIN_KEY or GUARD_OIDC_ISSUER, and restart the guard."
        raise Failure(403, f"The console is off. {advice}", "admin_disabled")
    terms = [key, str(settings.oidc_issuer), settings.oidc_officers, settings.oidc_viewers]
    return context.guard.sessions(ascii(terms))


async def read_fields(request: Request) -> dict[str, str]:
    if request.method != "POST":
        return dict(request.query_params)
    require_same_origin(request)
    try:
        body = (await read_body(request)).decode()
        return dict(parse_qsl(body, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise InvalidInput("that form could not be read") from None


def with_error_page(serve: Endpoint) -> Endpoint:
    async def guarded(request: Request) -> Response:
        try:
            return await serve(request)
        except Exception as error:
            failure, url = failure_of(error), request.url
            if failure.status != 401:
                return error_page(failure)
            return login_page(
                request, f"{url.path}{'?' * bool(url.query)}{url.query}" * (request.method == "GET")
            )

    return guarded


def admin_page(show: Callable[[Visit], Response], role: Role = "viewer") -> Endpoint:
    async def serve(request: Request) -> Response:
        context, sessions, session = (
            context_of(request),
            sessions_of(request),
            request.cookies.get(COOKIE, ""),
        )
        admin = await context.run(sessions.admin, session) if session else None
        if admin is None:
            if context.settings.admin_key is None:
                raise Failure(401, "sign in first", "not_signed_in")
            require_admin_key(request)
            admin, session = KEY_HOLDER, ""
        fields = await read_fields(request)
        if request.method == "POST":
            Signer(sessions.secret).require_form_token(session, fields.get("token", ""))
        if role == "officer" and admin.role != role:
            raise Failure(403, "You are a viewer here. Only an officer can do that.", "not_an_officer")
        return await context.run(lambda: show(_visit(request, fields, admin, sessions, session)))

    return with_error_page(serve)


def _visit(
    request: Request, fields: Mapping[str, str], admin: Admin, sessions: Sessions, session: str
) -> Visit:
    guard = context_of(request).guard
    guard.publications.follow(now=True)
    known = guard.inspector.workspaces() or ["default"]
    workspace = fields.get("workspace") or ("default" if "default" in known else known[0])
    if workspace not in known:
        raise InvalidInput("there is no such workspace", code="not_found")
    return Visit(request, fields, admin, sessions, session, workspace, known)
