"""Signs what the browser carries for the console: form tokens, the demo's ticket, and a sign-in under way."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, field
from typing import Literal

from starlette.requests import Request

from guard.server.reading import header
from guard.wire.failures import Failure

COOKIE = "guard_console"
Purpose = Literal["ticket", "sign-in"]
LIFETIME = 600


@dataclass(frozen=True, slots=True)
class Signer:
    secret: str = field(repr=False)

    def issue(self, purpose: Purpose, now: float, content: str = "") -> str:
        claim = f"{int(now) + LIFETIME}.{urlsafe_b64encode(content.encode()).decode()}"
        return f"{claim}.{self._sign(purpose, claim)}"

    def read(self, purpose: Purpose, token: str, now: float) -> str | None:
        """Its content, if it is ours and has not expired."""
        claim, _, signature = token.rpartition(".")
        expiry, _, content = claim.partition(".")
        if _same(signature, self._sign(purpose, claim)) and now < int(expiry):
            return urlsafe_b64decode(content).decode()
        return None

    def form_token(self, session: str) -> str:
        return self._sign("form", session)

    def require_form_token(self, session: str, offered: str) -> None:
        if not _same(offered, self.form_token(session)):
            raise Failure(403, "This form has expired. Go back, reload the page and try again.", "bad_token")

    def _sign(self, purpose: str, claim: str) -> str:
        message = f"console {purpose} {claim}".encode(errors="replace")
        return hmac.digest(self.secret.encode(), message, "sha256").hex()


def require_same_origin(request: Request) -> None:
    """A browser's own word on where a form came from. Behind a proxy, Host may not be the one it saw."""
    site, origin = header(request, "Sec-Fetch-Site"), header(request, "Origin")
    if site is not None:
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = (
            origin is None or origin.partition("://")[2].lower() == request.headers.get("host", "").lower()
        )
    if not is_ours:
        raise Failure(403, "The console takes forms only from its own pages.", "cross_site")


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
