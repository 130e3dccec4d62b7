"""Named admins, through OpenID Connect: the code flow with PKCE."""

from collections.abc import Mapping
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from httpx2 import HTTPError
from starlette.requests import Request
from starlette.responses import Response

from guard.admin.sessions import Admin
from guard.server.admin_settings import AdminSettings
from guard.wire.failures import Failure

# What Authlib must remember between the two steps.
Flow = dict[str, Any]
_PATIENCE = 15


class Provider:
    def __init__(self, settings: AdminSettings) -> None:
        self._settings = settings
        self._client = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret,
            server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": settings.oidc_scopes,
                "code_challenge_method": "S256",
                "timeout": _PATIENCE,
            },
        )

    async def begin(self, request: Request, flow: Flow) -> Response:
        request.scope["session"] = flow
        base = str(self._settings.public_url or request.base_url).rstrip("/")
        try:
            response: Response = await self._client.authorize_redirect(request, f"{base}/console/signed-in")
        except (AuthlibBaseError, HTTPError, ValueError) as error:
            raise _unreachable(error) from None
        return response

    async def finish(self, request: Request, flow: Flow) -> Admin:
        request.scope["session"] = flow
        try:
            token = await self._client.authorize_access_token(request)
            if not (claims := dict(token.get("userinfo") or {})):
                raise Failure(
                    403, "The provider sent no ID token: check GUARD_OIDC_SCOPES.", "sign_in_failed"
                )
            # Many providers leave groups and email out of the ID token.
            if "userinfo_endpoint" in self._client.server_metadata:
                claims = {**await self._client.userinfo(token=token), **claims}
        except AuthlibBaseError as error:
            cause = str(error.error)[:60]
            raise Failure(
                403, f"The sign-in was not accepted ({cause}). Try again.", "sign_in_failed"
            ) from None
        except (HTTPError, ValueError) as error:
            raise _unreachable(error) from None
        return admin_from(claims, self._settings)


def admin_from(claims: Mapping[str, Any], settings: AdminSettings) -> Admin:
    # At many providers anyone can type any address into their profile.
    email = str(claims.get("email") or "") if claims.get("email_verified") in (True, "true") else ""
    groups = claims.get(settings.oidc_groups_claim) or []
    held = {str(one) for one in (groups if isinstance(groups, list) else [groups])}
    name = f"{claims.get('name') or claims.get('preferred_username') or ''}"[:100]
    name = f"{name} <{email or claims['sub']}>".strip()

    def is_among(listed: tuple[str, ...]) -> bool:
        return any(one in held or (email and one.casefold() == email.casefold()) for one in listed)

    if is_among(settings.oidc_officers):
        return Admin(name, "officer")
    if is_among(settings.oidc_viewers):
        return Admin(name, "viewer")
    advice = "Ask for one of the groups in GUARD_OIDC_OFFICERS or GUARD_OIDC_VIEWERS."
    raise Failure(403, f"You signed in as {name}, who has no role here. {advice}", "no_role")


def _unreachable(error: Exception) -> Failure:
    message = f"The sign-in provider did not answer ({type(error).__name__}): check GUARD_OIDC_ISSUER."
    return Failure(502, message, "provider_unreachable")
