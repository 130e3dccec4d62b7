"""Follows the policy folder while the server runs."""

import asyncio

from prometheus_client import Gauge

from guard.policy.reloading import INTERVAL, Watcher
from guard.server.context import Context


async def follow_policies(context: Context) -> None:
    if context.settings.policies is None:
        return
    watcher, registry = Watcher(context.guard, context.settings.policies), context.metrics.registry
    stale = Gauge("guard_policies_stale", "1 while the policy folder cannot be loaded", registry=registry)
    try:
        while True:
            await context.run(watcher.poll)
            context.policy_error = watcher.error
            stale.set(watcher.error is not None)
            await asyncio.sleep(INTERVAL)
    finally:
        registry.unregister(stale)
