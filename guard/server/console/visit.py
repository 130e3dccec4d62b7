"""What every page shares: who may see it, its form, and its rendering."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from guard.core.errors import InvalidInput
from guard.inspector import Inspector
from guard.ledger.workspace import Workspace
from guard.server.access import require_admin_key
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
_TEMPLATES = Environment(
    loader=PackageLoader("guard.server.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["when"] = lambda at: f"{datetime.fromtimestamp(at, UTC):%d %b %Y, %H:%M}"
Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True, slots=True)
class Directory:
    """Names for ids, copied out of a workspace."""

    people: Mapping[str, str]
    channels: Mapping[str, str]

    @classmethod
    def of(cls, view: Workspace) -> "Directory":
        channels = {
            one.id: f"{'' if one.setting.kind == 'dm' else '#'}{(one.name or one.id).lstrip('#')}"
            for one in view.channels.values()
        }
        return cls({one.id: one.name or one.id for one in view.people.values()}, channels)

    def person(self, person: str | None) -> str:
        return "someone" if person is None else self.people.get(person, person)

    def channel(self, channel: str) -> str:
        return self.channels.get(channel, channel)


@dataclass(frozen=True, slots=True)
class Visit:
    """A request from the admin. It is used off the event loop."""

    request: Request
    # A GET's query, or a POST's form.
    fields: Mapping[str, str]
    form_token: str
    workspace: str
    workspaces: list[str]

    @property
    def context(self) -> Context:
        return context_of(self.request)

    @property
    def inspector(self) -> Inspector:
        return self.context.guard.inspector

    def field(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str) -> int:
        text = self.field(name)
        return int(text) if text.isdecimal() and len(text) < 9 else 0

    def directory(self) -> Directory:
        with self.inspector.reading(self.workspace) as view:
            return Directory.of(view)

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


def signer_of(request: Request) -> Signer:
    key = context_of(request).settings.admin_key
    if key is None:
        raise Failure(403, "The console is off. Set GUARD_ADMIN_KEY and restart the guard.", "admin_disabled")
    return Signer(key)


async def read_fields(request: Request) -> dict[str, str]:
    if request.method != "POST":
        return dict(request.query_params)
    require_same_origin(request)
    try:
        return dict(parse_qsl((await read_body(request)).decode(), errors="strict", max_num_fields=100))
    except ValueError:
        raise InvalidInput("that form could not be read") from None


def with_error_page(serve: Endpoint) -> Endpoint:
    async def guarded(request: Request) -> Response:
        try:
            return await serve(request)
        except Exception as error:
            failure = failure_of(error)
            if failure.status == 401:
                return render("login", 401, refused=False)
            return render("error", failure.status, message=failure.message)

    return guarded


def admin_page(show: Callable[[Visit], Response]) -> Endpoint:
    async def serve(request: Request) -> Response:
        context, signer = context_of(request), signer_of(request)
        session = request.cookies.get(COOKIE, "")
        if not signer.accepts("session", session, context.guard.inspector.now()):
            require_admin_key(request)
            session = ""
        fields = await read_fields(request)
        if request.method == "POST":
            signer.require_form_token(session, fields.get("token", ""))
        return await context.run(lambda: show(_visit(request, fields, signer.form_token(session))))

    return with_error_page(serve)


def _visit(request: Request, fields: Mapping[str, str], form_token: str) -> Visit:
    known = context_of(request).guard.inspector.workspaces() or ["default"]
    workspace = fields.get("workspace") or ("default" if "default" in known else known[0])
    if workspace not in known:
        raise InvalidInput("there is no such workspace", code="not_found")
    return Visit(request, fields, form_token, workspace, known)
