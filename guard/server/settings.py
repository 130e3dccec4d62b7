"""The server's settings. Each is also the environment variable GUARD_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, TypeAdapter, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from guard.assist.options import DAILY_TOKENS, WAIT, AssistOptions
from guard.core.errors import InvalidInput
from guard.core.events import Limits
from guard.core.results import KEEP_WITHHELD
from guard.policy.values import Duration

__all__ = ["Names", "Settings", "load_settings"]

Names = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GUARD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_key: str | None = Field(default=None, repr=False, min_length=1)
    admin_key: str | None = Field(default=None, repr=False, min_length=1)

    upstream: str | None = None
    anthropic_upstream: str | None = None
    upstream_proxy: str | None = Field(default=None, repr=False)
    upstream_timeout: PositiveFloat = 600
    forward_headers: Names = ()

    data_dir: Path | None = None
    database: str | None = Field(default=None, repr=False)
    key: str | None = Field(default=None, repr=False)
    policies: Path | None = None
    keep_withheld: float = KEEP_WITHHELD

    model_dir: Path | None = None
    llm_url: str | None = None
    llm_model: str | None = None
    llm_key: str | None = Field(default=None, repr=False)
    assist: str | None = None
    assist_wait: float = Field(default=WAIT, ge=0, le=600)
    assist_daily_tokens: int = Field(default=DAILY_TOKENS, ge=0)

    minimise: bool = True
    uninspectable: Literal["drop", "reject", "pass"] = "drop"
    hosted_tools: Names = ()
    embeddings: bool = True

    max_body_bytes: PositiveInt = 8 * 2**20
    max_text_characters: PositiveInt = Limits().text_characters
    max_events: PositiveInt = Limits().events_per_call
    max_depth: int = Field(default=64, ge=1, le=200)
    max_reply_bytes: PositiveInt = 64 * 2**20
    max_requests: PositiveInt = 256
    max_workspace_requests: PositiveInt | None = None
    body_timeout: PositiveFloat = 30
    workers: PositiveInt = 8

    @property
    def limits(self) -> Limits:
        return Limits(text_characters=self.max_text_characters, events_per_call=self.max_events)

    @property
    def assist_options(self) -> AssistOptions | None:
        if self.assist is None:
            return None
        if (url := self.llm_url or self.upstream) is None:
            raise InvalidInput("--assist needs a Chat Completions URL: give --upstream, or set GUARD_LLM_URL")
        proxy = None if self.llm_url else self.upstream_proxy
        return AssistOptions(
            self.assist, url, self.llm_key, self.assist_wait, self.assist_daily_tokens, proxy
        )

    @field_validator("forward_headers", "hosted_tools", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return (
            [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value
        )

    @field_validator("keep_withheld", mode="before")
    @classmethod
    def _length_of_time(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return 0 if value.strip().lower() in ("0", "off") else TypeAdapter(Duration).validate_python(value)

    @field_validator("upstream", "anthropic_upstream")
    @classmethod
    def _base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.username:
            raise ValueError("must be a base URL such as http://127.0.0.1:8080/v1, with no query or password")
        return url.rstrip("/")


def load_settings(**given: Any) -> Settings:
    """The environment's settings, overridden by those `given` that are not None."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise InvalidInput(f"GUARD_{str(first['loc'][0]).upper()}: {first['msg']}") from None
