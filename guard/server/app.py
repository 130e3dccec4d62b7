"""Assembles the server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from guard import Guard, InvalidInput
from guard.server import admin, openapi, proxy, retrieval, rights, rights_jobs, routes
from guard.server.admin_settings import load_admin_settings
from guard.server.console import routes as console
from guard.server.context import Context
from guard.server.errors import error_response, failure_of, log_exception
from guard.server.gate import Gate
from guard.server.policy_jobs import follow_policies
from guard.server.settings import Settings

__all__ = ["create_app"]

# Each route checks its own key, with `require_api_key` or `require_admin_key`.
ROUTES: list[BaseRoute] = [
    *routes.ROUTES,
    *retrieval.ROUTES,
    *rights.ROUTES,
    *admin.ROUTES,
    *console.ROUTES,
    *openapi.ROUTES,
    *proxy.ROUTES,
]
# Each runs from start-up until it is cancelled at shutdown.
BACKGROUND: list[Callable[[Context], Coroutine[Any, Any, None]]] = [follow_policies, *rights_jobs.JOBS]


def create_app(guard: Guard, settings: Settings | None = None) -> Starlette:
    """The proxy as an ASGI app. The caller still owns `guard`, and closes it."""
    context = Context(guard, settings or Settings())
    if context.settings.admin_key is not None and context.settings.admin_key == context.settings.api_key:
        raise InvalidInput("GUARD_ADMIN_KEY must differ from GUARD_API_KEY, which every bot holds")
    app = Starlette(
        routes=ROUTES,
        middleware=[Middleware(Gate, context)],
        exception_handlers={HTTPException: _refuse},
        lifespan=_lifespan,
    )
    app.router.redirect_slashes = False
    app.state.context = context
    app.state.admin = load_admin_settings()
    return app


@asynccontextmanager
async def _lifespan(app: Starlette) -> AsyncIterator[None]:
    context: Context = app.state.context
    tasks = [asyncio.create_task(job(context)) for job in BACKGROUND]
    for task in tasks:
        task.add_done_callback(_report)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await context.close()


def _report(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log_exception(error)


async def _refuse(request: Request, error: Exception) -> Response:
    page = console.page_for_unknown(request, failure_of(error).status)
    return page or error_response(error, request.scope["path"])
