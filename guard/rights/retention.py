"""Deletes words that have outlived their policy's `retention`."""

import math
from collections.abc import Iterable
from functools import cache

from guard.core.channels import Setting
from guard.ledger.filing import has_content
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.rights import erasure
from guard.rights.holdings import is_personal


def due(workspace: Workspace, policies: PolicySet, now: float) -> list[str]:
    """The shortest period wins: of the channel's policies then and now, and of the floors."""

    @cache
    def period(channel_id: str, then: Setting) -> float:
        channel = workspace.channels[channel_id]
        own = (
            p for one in (then, channel.setting) for p in policies.governing(channel_id, channel.name, one)
        )
        return min(
            (p.retention for p in (*own, *policies.floors) if p.retention is not None), default=math.inf
        )

    if all(policy.retention is None for policy in policies.policies.values()):
        return []
    shortest = {
        channel.id: min(period(channel.id, then) for then in workspace.settings_of(channel))
        for channel in workspace.channels.values()
    }
    serials = (
        serial
        for channel, seconds in shortest.items()
        if seconds < math.inf
        for serial in workspace.index.with_content(channel, now - seconds)
    )
    return [
        message.key
        for message in workspace.numbered(serials)
        if now - message.origin.at > period(message.origin.channel, message.origin.setting)
        and has_content(message)
    ]


def expire(workspace: Workspace, keys: Iterable[str]) -> int:
    """A reply that restates something personal goes with it, wherever it was posted."""
    messages = {message.key: message for message in workspace.existing(keys)}
    personal = [m for m in messages.values() if m.source != "reply" and any(map(is_personal, m.clauses))]
    messages.update((one.key, one) for one in erasure.with_echoes(workspace, personal))
    return erasure.entomb(workspace, messages.values())
