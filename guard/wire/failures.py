"""Errors in each provider's shape. An upstream's own words go out only once they have been checked."""

import re
from dataclasses import dataclass, field
from typing import Any

from guard.wire.documents import Object

_CODE = re.compile(r"[A-Za-z][A-Za-z_]{0,63}|\d{3}")
_PARAMETER = re.compile(r"[a-z_]{1,40}(\[\d{1,6}\]|\.[a-z_]{1,40}){0,8}")
_KINDS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(eq=False)
class Failure(Exception):
    status: int
    message: str
    code: str | None = None
    kind: str | None = None
    parameter: str | None = None
    headers: dict[str, str] | None = None
    # What the upstream sent, unchecked; and what of it may be passed on.
    reported: Any = field(default=None, repr=False)
    passed_on: Object = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.args = (self.message,)

    @property
    def type(self) -> str:
        return self.kind or _KINDS.get(
            self.status, "invalid_request_error" if self.status < 500 else "api_error"
        )

    def pass_on(self, checked: Any) -> None:
        """Takes what is left of the upstream's document, and gives it the shape that clients read."""
        body = _unwrapped(checked)
        error = body.get("error", body) if isinstance(body, dict) else body
        if isinstance(error, str):
            error = {"message": error, "type": self.type, "code": self.code}
        if not (isinstance(error, dict) and error):
            return
        message = error.get("message") or error.get("detail")
        self.message = message if isinstance(message, str) else self.message
        outer = body if isinstance(body, dict) and "error" in body else {}
        self.passed_on = outer | {"error": error | {"message": self.message}}

    def for_openai(self) -> Object:
        return self.passed_on or {
            "error": {"message": self.message, "type": self.type, "param": self.parameter, "code": self.code}
        }

    def for_anthropic(self) -> Object:
        own = {"error": {"type": self.type, "message": self.message, "code": self.code}}
        return (self.passed_on or own) | {"type": "error"}


def reported(status: int, body: object, headers: dict[str, str] | None = None) -> Failure:
    """The failure that an upstream reported. Until `pass_on` is called, it shows only its keywords."""
    outer = _unwrapped(body)
    error = outer.get("error", outer) if isinstance(outer, dict) else None
    error = error if isinstance(error, dict) else {}
    kind, code = _keyword(error.get("type"), _CODE), _keyword(error.get("code"), _CODE)
    kind = None if kind == "error" else kind
    parameter = _keyword(error.get("param"), _PARAMETER)
    details = ", ".join(filter(None, (f"status {status}", code or kind, parameter)))
    return Failure(
        status, f"the upstream reported an error ({details})", code, kind, parameter, headers, body
    )


def cut_short() -> Failure:
    return Failure(502, "the upstream's reply ended before it was complete", "upstream_cut")


def malformed() -> Failure:
    return Failure(502, "the upstream's reply is not in the format of this API", "upstream_malformed")


def _unwrapped(body: Any) -> Any:
    """Gemini sends its error in a list."""
    return body[0] if isinstance(body, list) and body else body


def _keyword(value: object, pattern: re.Pattern[str]) -> str | None:
    return value if isinstance(value, str) and pattern.fullmatch(value) else None
