"""Finds a message, so that it can be marked as personal, and reveals people's words."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from pydantic import TypeAdapter
from starlette.responses import Response

from guard.core.errors import InvalidInput
from guard.core.messages import CATEGORIES, Message
from guard.ledger.workspace import Workspace
from guard.rights.corrections import records
from guard.rights.directory import Directory
from guard.rights.holdings import find, held_in
from guard.server.console.visit import Visit, redirect

_PAGE = 25
# The keys of the messages that the last search found.
_FOUND = TypeAdapter(list[str])


def listing(visit: Visit) -> Response:
    channel, person, start = visit.fields.get("channel"), visit.fields.get("person"), visit.number("start")
    found = (visit.draft("search", _FOUND) or []) if visit.field("found") else None
    with visit.inspector.reading(visit.workspace) as view:
        wanted = (
            one
            for one in _candidates(view, found, channel, person)
            if one.text
            and one.clauses
            and one.source != "reply"
            and (not channel or one.origin.channel == channel)
            and (not person or one.origin.speaker == person)
        )
        # One more than is shown, to know whether there is a next page.
        matching = list(islice(wanted, start + _PAGE + 1))
        marked = {key for stored in records.load_all(view) for key in stored.marked}
        rows = [
            ([replace(held.describe(view), text=None) for held in held_in(one)], one.key in marked)
            for one in islice(matching, start, start + _PAGE)
        ]
        names = Directory.of(view)
    return visit.page(
        "messages",
        names=names,
        rows=rows,
        categories=_categories(visit),
        query={"channel": channel or "", "person": person or "", "found": visit.field("found")},
        start=start,
        size=_PAGE,
        count=len(matching),
    )


def _candidates(
    view: Workspace, found: list[str] | None, channel: str | None, person: str | None
) -> Iterable[Message]:
    """Newest first."""
    if found is not None:
        return sorted(view.existing(found), key=lambda one: -one.serial)
    lists = [
        find(name) for name, find in ((channel, view.index.in_channel), (person, view.index.said_by)) if name
    ]
    return view.history(sorted(set(lists[0]).intersection(*lists), reverse=True) if lists else None)


def search(visit: Visit) -> Response:
    found = visit.rights.search(visit.field("words"), admin=visit.admin.name, workspace=visit.workspace)
    visit.save_draft("search", _FOUND, [one.rpartition("-")[0] for one in found])
    return redirect(visit.link("messages", found=1))


def reveal(visit: Visit) -> Response:
    name = visit.field("disclosure")
    if visit.field("whole"):
        message = revealed_message(visit, name)
        with visit.inspector.reading(visit.workspace) as view:
            shown = replace(next(held_in(message)).describe(view), text=message.text)
    else:
        shown = visit.rights.reveal(name, admin=visit.admin.name, workspace=visit.workspace)
    return visit.page("reveal", names=visit.directory(), disclosure=shown, categories=_categories(visit))


def revealed_message(visit: Visit, disclosure: str) -> Message:
    """The message that holds it, once the trail says that each of its disclosures was revealed."""
    with visit.inspector.reading(visit.workspace) as view:
        if (held := find(view, disclosure)) is None:
            raise InvalidInput("there is no disclosure with that id", code="not_found")
    for part in held_in(held.message):
        visit.rights.reveal(part.id, admin=visit.admin.name, workspace=visit.workspace)
    return held.message


def _categories(visit: Visit) -> list[str]:
    return sorted({*CATEGORIES, *visit.inspector.policies.categories})
