"""What every route shares."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from starlette.requests import Request

from guard import Guard
from guard.server.attempts import Attempts
from guard.server.metrics import Metrics
from guard.server.settings import Settings
from guard.server.upstream import Upstream

__all__ = ["Context", "context_of"]

P = ParamSpec("P")
T = TypeVar("T")


class Context:
    def __init__(self, guard: Guard, settings: Settings) -> None:
        self.guard = guard
        self.settings = settings
        self.metrics = Metrics(guard.inspector.assist_status)
        self.upstream = Upstream(settings)
        self.attempts = Attempts()
        # Why the policy folder is not what is in force; None when it is.
        self.policy_error: str | None = None
        self._pool: ThreadPoolExecutor | None = None

    def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Starts `work` off the event loop. Await the result."""
        # A prompt that waits for an assisting model holds its thread, and recording must not queue behind it.
        threads = self.settings.max_requests if self.settings.assist else self.settings.workers
        self._pool = self._pool or ThreadPoolExecutor(threads, "guard")
        return asyncio.get_running_loop().run_in_executor(self._pool, partial(work, *args, **kwargs))

    async def close(self) -> None:
        await self.upstream.close()
        pool, self._pool = self._pool, None
        if pool is not None:
            await asyncio.to_thread(pool.shutdown)


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context
