"""Deletes words that have outlived their policy's `retention`."""

import math
from collections.abc import Iterable
from functools import cache

from guard.core.channels import Setting
from guard.core.messages import Message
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
    return [
        message.key
        for message in workspace.messages.values()
        if now - message.origin.at > period(message.origin.channel, message.origin.setting)
        and _has_content(message)
    ]


def expire(workspace: Workspace, keys: Iterable[str]) -> int:
    """A reply that restates something personal goes with it, wherever it was posted."""
    messages = {message.key: message for message in workspace.existing(keys)}
    personal = [m for m in messages.values() if m.source != "reply" and any(map(is_personal, m.clauses))]
    messages.update((one.key, one) for one in erasure.with_echoes(workspace, personal))
    return erasure.entomb(workspace, messages.values())


def _has_content(message: Message) -> bool:
    # The version before an edit has lost its words, but not their embeddings.
    return message.text is not None or any(clause.vector for clause in message.clauses)
