"""Gives and takes back consent."""

import math
from dataclasses import replace

from guard.core.audience import Audience
from guard.core.errors import InvalidInput
from guard.core.grants import ADMIN, Circle, Grant
from guard.ledger.workspace import Workspace
from guard.rights.holdings import Held


def circle_of(audience: Audience) -> Circle:
    return Circle(frozenset(audience.people), frozenset([audience.channel] if audience.workspace else ()))


def require_future(expires: float | None, now: float) -> None:
    if expires is not None and not (math.isfinite(expires) and expires > now):
        raise InvalidInput("expires must be a time in the future")


def give(
    workspace: Workspace,
    disclosure: str,
    by: str,
    circle: Circle,
    channel: str | None,
    now: float,
    expires: float | None,
) -> Grant:
    """A second grant for the same channel, or the same people, replaces the first."""
    scope = ("channel", channel) if channel else ("people", *sorted(circle.people))
    name = workspace.fingerprints.name("grant", disclosure, by, *scope)
    grant = Grant(name, disclosure, by, circle, now, channel, expires)
    workspace.put(grant)
    return grant


def take_back(workspace: Workspace, disclosure: str, by: str, channel: str | None, people: set[str]) -> int:
    """Removes each grant that reaches the channel or one of the people; with neither, all of them."""
    members = workspace.channel(channel).members if channel else frozenset()

    def reaches(grant: Grant) -> bool:
        if channel is None and not people:
            return True
        in_channel = grant.channel == channel if grant.channel else members <= grant.circle.people
        by_name = bool(people & grant.circle.people or (people and grant.circle.open_channels))
        return (channel is not None and in_channel) or by_name

    # The admin's grant is enough by itself, so it must fall with an owner's.
    grants = workspace.grants_of.get(disclosure, {}).values()
    revoked = [grant for grant in grants if grant.by in (by, ADMIN) and reaches(grant)]
    for grant in revoked:
        workspace.remove(grant)
    return len(revoked)


def take_back_permission(workspace: Workspace, held: Held) -> bool:
    """Withdraws a "you can tell the team" that was said in chat. Returns whether there was one."""
    clauses = tuple(
        replace(one, terms=replace(one.terms, permission=None)) if one.terms and one in held.clauses else one
        for one in held.message.clauses
    )
    workspace.put(replace(held.message, clauses=clauses))
    return clauses != held.message.clauses
