"""Signing in and out."""

import json
from functools import cache

from starlette.requests import Request
from starlette.responses import Response

from guard.admin import sessions
from guard.admin.sessions import Admin
from guard.server.access import client_of, is_admin_key
from guard.server.admin_settings import AdminSettings
from guard.server.console import session
from guard.server.console.provider import Flow, Provider
from guard.server.console.session import COOKIE, Signer
from guard.server.console.visit import (
    KEY_HOLDER,
    Visit,
    login_page,
    read_fields,
    redirect,
    return_path,
    sessions_of,
    settings_of,
)
from guard.server.context import context_of
from guard.wire.failures import Failure

_FLOW_COOKIE = "guard_sign_in"


async def with_key(request: Request) -> Response:
    """By the admin key in a form, or by the short-lived link that `guard demo --serve` prints."""
    sessions_of(request)
    context, fields = context_of(request), await read_fields(request)
    now, key, back = context.guard.inspector.now(), context.settings.admin_key, fields.get("next", "")
    if request.method != "POST" and "ticket" not in fields:
        return login_page(request, back)
    context.attempts.require_allowed(_client(request), now)
    if request.method == "POST":
        accepted = is_admin_key(context.settings, fields.get("key"))
    else:
        accepted = key is not None and Signer(key).read("ticket", fields["ticket"], now) is not None
    if not accepted:
        context.attempts.note_failure(_client(request), now)
        return login_page(request, back, refused=request.method == "POST")
    return await _signed_in(request, KEY_HOLDER, back)


async def to_provider(request: Request) -> Response:
    signer, flow = (
        Signer(sessions_of(request).secret),
        Flow(next=return_path(request.query_params.get("next", ""))),
    )
    response = await _provider(request).begin(request, flow)
    sealed = signer.issue("sign-in", context_of(request).guard.inspector.now(), json.dumps(flow))
    _set_cookie(request, response, _FLOW_COOKIE, sealed, session.LIFETIME)
    return response


async def from_provider(request: Request) -> Response:
    context, signer = context_of(request), Signer(sessions_of(request).secret)
    now, client = context.guard.inspector.now(), f"provider {client_of(request)}"
    if (content := signer.read("sign-in", request.cookies.get(_FLOW_COOKIE, ""), now)) is None:
        return login_page(request, "")
    context.attempts.require_allowed(client, now)
    flow = json.loads(content)
    try:
        admin = await _provider(request).finish(request, flow)
    except Failure:
        context.attempts.note_failure(client, now)
        raise
    response = await _signed_in(request, admin, flow["next"])
    response.delete_cookie(_FLOW_COOKIE, path="/console")
    return response


def sign_out(visit: Visit) -> Response:
    visit.sessions.end(visit.session)
    response = redirect("/console")
    response.delete_cookie(COOKIE, path="/console")
    return response


async def _signed_in(request: Request, admin: Admin, back: str) -> Response:
    token = await context_of(request).run(sessions_of(request).begin, admin)
    response = redirect(return_path(back))
    _set_cookie(request, response, COOKIE, token, sessions.LIFETIME)
    return response


def _set_cookie(request: Request, response: Response, name: str, value: str, lifetime: int) -> None:
    seen_at = (str(request.url), request.headers.get("origin", ""), str(settings_of(request).public_url))
    is_https = any(one.startswith("https:") for one in seen_at)
    response.set_cookie(name, value, lifetime, path="/console", secure=is_https, httponly=True)


def _client(request: Request) -> str:
    return f"form {client_of(request)}"


def _provider(request: Request) -> Provider:
    if settings_of(request).oidc_issuer is None:
        raise Failure(404, "No sign-in provider is set up: see GUARD_OIDC_ISSUER.", "no_provider")
    return _provider_for(settings_of(request))


@cache
def _provider_for(settings: AdminSettings) -> Provider:
    """It remembers the provider's addresses and keys."""
    return Provider(settings)
