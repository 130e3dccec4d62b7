"""One call to the model."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import httpx
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from guard.assist.options import AssistOptions

_TIMEOUT, _BYTES_IN_A_TOKEN = 90, 4
# In seconds.
_REST, _LONGEST_REST = 30, 600
# These refuse one request, say by a content filter. Any other error would meet the next request too.
_ABOUT_THE_REQUEST = (400, 413, 422)


class CallFailed(Exception):
    def __init__(self, outcome: Literal["failed", "rate_limited"], cause: str, rest: float = 0) -> None:
        super().__init__(cause)
        # For how many seconds the provider should be left alone.
        self.outcome, self.rest = outcome, rest


class Completion(NamedTuple):
    text: str
    tokens: int


class _Said(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Said


class _Usage(BaseModel):
    total_tokens: NonNegativeInt = 0


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def estimated_tokens(*texts: str) -> int:
    return sum(len(text.encode()) for text in texts) // _BYTES_IN_A_TOKEN


class Model:
    def __init__(self, options: AssistOptions) -> None:
        self._name = options.model
        self._client = httpx.Client(
            base_url=options.url,
            headers={"Authorization": f"Bearer {options.key}"} if options.key else {},
            timeout=_TIMEOUT,
            proxy=options.proxy,
            transport=options.transport,
            trust_env=False,
        )

    def complete(self, messages: Sequence[dict[str, str]]) -> Completion:
        # No temperature and no cap on tokens: models differ in which of those they accept.
        request = {"model": self._name, "messages": messages, "response_format": {"type": "json_object"}}
        try:
            response = self._client.post("chat/completions", json=request)
        except httpx.HTTPError as error:
            raise CallFailed("failed", type(error).__name__, _REST) from None
        status = response.status_code
        if status == httpx.codes.TOO_MANY_REQUESTS:
            asked = response.headers.get("retry-after", "")
            rest = min(float(asked), _LONGEST_REST) if asked.isdecimal() else _REST
            raise CallFailed("rate_limited", "HTTP 429", rest)
        if not response.is_success:
            raise CallFailed("failed", f"HTTP {status}", 0 if status in _ABOUT_THE_REQUEST else _REST)
        try:
            parsed = _Response.model_validate_json(response.content)
        except ValidationError:
            raise CallFailed("failed", "the answer is not a chat completion", _REST) from None
        text = parsed.choices[0].message.content or ""
        reported = parsed.usage.total_tokens if parsed.usage else 0
        return Completion(text, reported or estimated_tokens(*(one["content"] for one in messages), text))

    def close(self) -> None:
        self._client.close()
