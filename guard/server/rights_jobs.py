"""What the server does by itself: it applies retention, and delivers consent requests."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from guard.rights.webhook import Webhook
from guard.server.admin_settings import load_admin_settings
from guard.server.context import Context
from guard.server.errors import log_exception

T = TypeVar("T")
_RETENTION_SECONDS, _WEBHOOK_SECONDS = 60, 1


async def apply_retention(context: Context) -> None:
    audit_seconds = load_admin_settings().audit_retention

    def expire(workspace: str) -> bool:
        context.guard.publications.follow()
        context.guard.sessions("").expire()
        context.guard.rights.expire(audit_seconds=audit_seconds, workspace=workspace)
        return False

    await _repeat(context, expire, _RETENTION_SECONDS)


async def deliver_requests(context: Context) -> None:
    settings = load_admin_settings()
    if settings.webhook_url and settings.webhook_secret:
        webhook = Webhook(str(settings.webhook_url), settings.webhook_secret)
        await _repeat(
            context, lambda name: context.guard.rights.deliver_next(webhook, workspace=name), _WEBHOOK_SECONDS
        )


async def _repeat(context: Context, step: Callable[[str], bool], pause: float) -> None:
    """Runs `step` on each workspace in turn, and pauses unless one of them says it may have more to do."""
    while True:
        busy = False
        for workspace in await _attempt(context, context.guard.inspector.workspaces) or ():
            busy |= bool(await _attempt(context, step, workspace))
        await asyncio.sleep(0 if busy else pause)


async def _attempt(context: Context, work: Callable[..., T], *arguments: str) -> T | None:
    """A store that is down now may be back by the next round."""
    try:
        return await context.run(work, *arguments)
    except Exception as error:
        log_exception(error)
        return None


JOBS = [apply_retention, deliver_requests]
