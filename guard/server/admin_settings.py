"""The settings of the webhook, the audit trail and the console. Each is the variable GUARD_<NAME>."""

from typing import Self

from pydantic import Field, HttpUrl, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings

from guard.core.errors import InvalidInput
from guard.policy.values import Retention
from guard.rights.webhook import signing_key
from guard.server.access import is_loopback
from guard.server.settings import Names, Settings

_SHORTEST_SECRET = 16


class AdminSettings(BaseSettings):
    model_config = Settings.model_config

    webhook_url: HttpUrl | None = Field(default=None, repr=False)
    webhook_secret: str | None = Field(default=None, repr=False)
    audit_retention: Retention = None
    # With a model, the playground asks the upstream in place of its stand-in.
    playground_model: str | None = None
    playground_key: str = Field(default="none", repr=False)

    oidc_issuer: HttpUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(default=None, repr=False)
    oidc_scopes: str = "openid email profile"
    oidc_groups_claim: str = "groups"
    # Groups, or verified email addresses.
    oidc_officers: Names = ()
    oidc_viewers: Names = ()
    # Where browsers reach the guard, if a proxy hides that from it.
    public_url: HttpUrl | None = None

    @field_validator("oidc_officers", "oidc_viewers", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return [one.strip() for one in value.split(",") if one.strip()] if isinstance(value, str) else value

    @field_validator("oidc_issuer")
    @classmethod
    def _protected(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and not is_loopback((url.host or "").strip("[]")):
            raise ValueError("must be an https URL, unless it is on loopback")
        return url

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.oidc_issuer and not (self.oidc_client_id and (self.oidc_officers or self.oidc_viewers)):
            raise InvalidInput(
                "GUARD_OIDC_ISSUER needs GUARD_OIDC_CLIENT_ID, and GUARD_OIDC_OFFICERS or GUARD_OIDC_VIEWERS"
            )
        return self

    @model_validator(mode="after")
    def _signed(self) -> Self:
        if self.webhook_url and len(signing_key(self.webhook_secret or "")) < _SHORTEST_SECRET:
            raise ValueError(f"a webhook needs a secret of at least {_SHORTEST_SECRET} bytes")
        return self


def load_admin_settings() -> AdminSettings:
    try:
        return AdminSettings()
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = first["loc"][0] if first["loc"] else "webhook_secret"
        raise InvalidInput(f"GUARD_{str(name).upper()}: {first['msg']}") from None
