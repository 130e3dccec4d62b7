"""Who may call: keys, and the checks that stand in for a key on loopback."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

from guard.server.context import context_of
from guard.server.reading import header
from guard.server.settings import Settings
from guard.wire.failures import Failure

__all__ = [
    "client_of",
    "is_admin_key",
    "is_loopback",
    "require_admin_key",
    "require_api_key",
    "require_local",
]


def require_api_key(request: Request) -> None:
    expected = context_of(request).settings.api_key
    if expected is not None and not _matches(header(request, "X-Guard-Key"), expected):
        raise Failure(
            401, "send the guard's key (GUARD_API_KEY) in the header X-Guard-Key", "invalid_guard_key"
        )


def require_admin_key(request: Request) -> None:
    """The key may come as X-Guard-Key, X-Guard-Admin-Key or a bearer token."""
    settings = context_of(request).settings
    if settings.admin_key is None:
        raise Failure(403, "admin routes are off until GUARD_ADMIN_KEY is set", "admin_disabled")
    offered = (
        header(request, "X-Guard-Key"),
        header(request, "X-Guard-Admin-Key"),
        (header(request, "Authorization") or "").removeprefix("Bearer "),
    )
    context, client = context_of(request), client_of(request)
    if any(offered):
        context.attempts.require_allowed(client, context.guard.inspector.now())
    if not any(is_admin_key(settings, key) for key in offered):
        for guess in filter(None, offered):
            context.attempts.note_failure(client, context.guard.inspector.now(), hash(guess))
        raise Failure(
            401, "send the admin key (GUARD_ADMIN_KEY) in the header X-Guard-Key", "invalid_admin_key"
        )


def client_of(request: Request) -> str:
    return request.client.host if request.client else ""


def is_admin_key(settings: Settings, offered: str | None) -> bool:
    return settings.admin_key is not None and _matches(offered, settings.admin_key)


def require_local(request: Request) -> None:
    """Stops a web page from reaching a keyless guard, directly or by pointing its own name at loopback."""
    host = (header(request, "Host") or "").lower()
    if not _names_loopback(host):
        raise Failure(403, "without GUARD_API_KEY, the Host header must name loopback", "foreign_host")
    origin = header(request, "Origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise Failure(
            403, "without GUARD_API_KEY, requests from another Origin are refused", "foreign_origin"
        )


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _names_loopback(authority: str) -> bool:
    try:
        parts = urlsplit(f"//{authority}")
        _ = parts.port
    except ValueError:
        return False
    return parts.netloc == authority and "@" not in authority and is_loopback(parts.hostname or "")


def _matches(offered: str | None, expected: str) -> bool:
    return offered is not None and hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
