"""The middleware around every route: access from loopback, overload, errors and metrics."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from guard.server.access import require_local
from guard.server.context import Context
from guard.server.errors import error_response, log_exception
from guard.server.reading import workspace_of
from guard.wire.failures import Failure

# Probes must be answered under load, or an orchestrator restarts a busy guard.
_PROBES = ("/healthz", "/readyz", "/metrics")
_CLIENT_LEFT = 499


class Gate:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._context = context
        self._in_flight: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_LEFT

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._serve(scope, receive, noting_status)
        except ClientDisconnect:
            pass
        except Exception as error:
            # Caught here because the server would log the exception's message, which may quote someone.
            if status == _CLIENT_LEFT:
                await error_response(error, scope["path"])(scope, receive, noting_status)
            else:
                log_exception(error)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._context.metrics.requests.labels(route, status).inc()
            self._context.metrics.seconds.labels(route).observe(time.perf_counter() - started)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if self._context.settings.api_key is None:
            require_local(request)
        with nullcontext() if scope["path"] in _PROBES else self._admitted(workspace_of(request)):
            await self._app(scope, receive, send)

    @contextmanager
    def _admitted(self, workspace: str) -> Iterator[None]:
        settings, retry = self._context.settings, {"retry-after": "1"}
        if self._in_flight.total() >= settings.max_requests:
            message = f"the guard is at its limit of {settings.max_requests} requests at once; try again"
            raise Failure(503, message, "overloaded", headers=retry)
        if self._in_flight[workspace] >= (limit := settings.max_workspace_requests or settings.max_requests):
            message = f"this workspace is at its limit of {limit} requests at once; try again"
            raise Failure(429, message, "workspace_overloaded", headers=retry)
        self._in_flight[workspace] += 1
        try:
            with self._context.metrics.in_flight.track_inprogress():
                yield
        finally:
            self._in_flight[workspace] -= 1
            if not self._in_flight[workspace]:
                del self._in_flight[workspace]
