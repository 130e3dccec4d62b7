"""The settings of the webhook, the audit trail and the console. Each is the variable GUARD_<NAME>."""

from typing import Self

from pydantic import Field, HttpUrl, ValidationError, model_validator
from pydantic_settings import BaseSettings

from guard.core.errors import InvalidInput
from guard.policy.values import Retention
from guard.rights.webhook import signing_key
from guard.server.settings import Settings

_SHORTEST_SECRET = 16


class AdminSettings(BaseSettings):
    model_config = Settings.model_config

    webhook_url: HttpUrl | None = Field(default=None, repr=False)
    webhook_secret: str | None = Field(default=None, repr=False)
    audit_retention: Retention = None
    # With a model, the playground asks the upstream in place of its stand-in.
    playground_model: str | None = None
    playground_key: str = Field(default="none", repr=False)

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
