"""Errors in each provider's shape. An upstream's own message is never kept: it may quote the prompt."""

import re
from dataclasses import dataclass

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

    @property
    def type(self) -> str:
        return self.kind or _KINDS.get(
            self.status, "invalid_request_error" if self.status < 500 else "api_error"
        )

    def for_openai(self) -> Object:
        return {
            "error": {"message": self.message, "type": self.type, "param": self.parameter, "code": self.code}
        }

    def for_anthropic(self) -> Object:
        return {"type": "error", "error": {"type": self.type, "message": self.message, "code": self.code}}


def reported(status: int, body: object, headers: dict[str, str] | None = None) -> Failure:
    """The failure that an upstream reported, keeping only its keywords."""
    error = body.get("error", body) if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {}
    kind, code = _keyword(error.get("type"), _CODE), _keyword(error.get("code"), _CODE)
    kind = None if kind == "error" else kind
    parameter = _keyword(error.get("param"), _PARAMETER)
    details = ", ".join(filter(None, (f"status {status}", code or kind, parameter)))
    message = (
        f"the upstream reported an error ({details}); its message is left out, as it may quote the prompt"
    )
    return Failure(status, message, code, kind, parameter, headers)


def cut_short() -> Failure:
    return Failure(502, "the upstream's reply ended before it was complete", "upstream_cut")


def malformed() -> Failure:
    return Failure(502, "the upstream's reply is not in the format of this API", "upstream_malformed")


def _keyword(value: object, pattern: re.Pattern[str]) -> str | None:
    return value if isinstance(value, str) and pattern.fullmatch(value) else None
