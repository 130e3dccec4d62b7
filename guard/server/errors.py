"""Turns any exception into a response, with no one's words in it or in the log."""

import logging
import traceback

from starlette.exceptions import HTTPException
from starlette.responses import Response

from guard.core.errors import GuardError, InvalidInput
from guard.wire.documents import dump
from guard.wire.failures import Failure

__all__ = ["Failure", "error_response", "failure_of", "json_response", "log_exception"]

log = logging.getLogger("guard.server")

_INPUT_STATUS = {"too_large": 413, "not_found": 404, "conflict": 409}
_ROUTING = {
    404: ("no such route; the guard forwards only the routes that it can check", "unknown_route"),
    405: ("this route does not take that method", "method_not_allowed"),
}


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(dump(body), status, {"cache-control": "no-store"} | (headers or {}), "application/json")


def error_response(error: Exception, path: str = "") -> Response:
    """In Anthropic's shape on its route, and in OpenAI's on every other."""
    failure = failure_of(error)
    body = failure.for_anthropic() if path.startswith("/v1/messages") else failure.for_openai()
    return json_response(body, failure.status, failure.headers)


def failure_of(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, InvalidInput):
        return Failure(_INPUT_STATUS.get(error.code, 400), str(error), error.code)
    if isinstance(error, GuardError):
        log.error("%s: %s", error.code, error)
        return Failure(503, str(error), error.code, headers={"retry-after": "1"})
    if isinstance(error, HTTPException):
        message, code = _ROUTING.get(error.status_code, (error.detail, None))
        return Failure(error.status_code, message, code, headers=dict(error.headers or {}))
    log_exception(error)
    return Failure(500, "the guard failed, so nothing was released; its log says where", "guard_failed")


def log_exception(error: BaseException) -> None:
    """Logs the type and the place. The message is left out, as libraries quote their input."""
    frames = traceback.extract_tb(error.__traceback__)
    places = "".join(f"\n  {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)
    log.error("unexpected %s%s", type(error).__name__, places)
