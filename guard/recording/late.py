"""What a late message means for those around it: a request for silence, or a permission."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from guard.core.messages import Message, Origin
from guard.ledger.workspace import Workspace
from guard.recording import terms

_NEIGHBOURS = 30


@contextmanager
def keeping_order(workspace: Workspace, key: str, origin: Origin) -> Iterator[None]:
    """Wraps the writing of message `key`, which takes whatever arrived before it to be earlier."""
    stated = origin.stated
    if stated is None:
        yield
        return
    before = workspace.latest(origin.channel, _NEIGHBOURS)
    yield
    later = [one for one in before if _time(one) > stated]
    for old in before:
        # A permission covers what was said before it, and those who were in a channel when it was given.
        if _permissions(workspace.messages[old.key]) != _permissions(old) and (
            later or _rosters_changed(workspace, origin.speaker, stated)
        ):
            workspace.put(old)
    if any(_permissions(message := workspace.messages[key])) and _rosters_changed(
        workspace, origin.speaker, stated
    ):
        workspace.put(_without_permission(message))
    for hush in later:
        if hush.origin.thread in (origin.thread, None):
            _hush(workspace, workspace.messages[hush.key], workspace.messages[key])


def _hush(workspace: Workspace, request: Message, late: Message) -> None:
    asked = next((one.terms for one in request.clauses if one.request == "hush" and one.terms), None)
    for message in terms.with_confidence(request, [late], asked) if asked else ():
        if message.key == late.key:
            workspace.put(message)


def _time(message: Message) -> float:
    return message.origin.at if message.origin.stated is None else message.origin.stated


def _permissions(message: Message) -> list[object]:
    return [one.terms.permission for one in message.clauses if one.terms and one.terms.permission]


def _without_permission(message: Message) -> Message:
    clauses = (
        replace(one, terms=one.terms and replace(one.terms, permission=None)) for one in message.clauses
    )
    return replace(message, clauses=tuple(clauses))


def _rosters_changed(workspace: Workspace, person: str, since: float) -> bool:
    timelines = (one.timeline for one in workspace.channels_of(person))
    return any(change.joined and change.at > since for one in timelines for change in one.changes)
