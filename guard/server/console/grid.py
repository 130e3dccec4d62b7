"""Who may hear what: for each person and channel, how much about them may be repeated there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from starlette.responses import Response

from guard.authoring.plain import reason
from guard.ledger.workspace import Workspace
from guard.policy.decision import Verdict
from guard.rights.holdings import Held, held_in, is_personal
from guard.server.console.visit import Directory, Visit
from guard.tracing.verdicts import Verdicts

# The workspace is locked while a page is worked out, so a page is kept small.
_ROWS, _COLUMNS, _LATEST = 20, 8, 25


@dataclass(frozen=True, slots=True)
class Cell:
    channel: str
    allowed: int
    total: int


def overview(visit: Visit) -> Response:
    row, column = visit.number("row"), visit.number("column")
    with visit.inspector.reading(visit.workspace) as view:
        names = Directory.of(view)
        subjects = [one for one in view.index.by_subject if one in view.people]
        people = _matching(subjects, names.people, visit.field("person"))
        channels = _matching(list(view.channels), names.channels, visit.field("channel"))
        channels.sort(key=lambda one: view.channels[one].setting.kind == "dm")
        shown = [view.channels[one] for one in channels[column : column + _COLUMNS]]
        rows = {
            person: _row(visit, view, person, [one.id for one in shown])
            for person in people[row : row + _ROWS]
        }
    return visit.page(
        "grid",
        names=names,
        channels=shown,
        rows=rows,
        paging={"row": (row, _ROWS, len(people)), "column": (column, _COLUMNS, len(channels))},
        latest=_LATEST,
    )


def detail(visit: Visit) -> Response:
    person, channel = visit.fields.get("person", ""), visit.fields.get("channel", "")
    with visit.inspector.reading(visit.workspace) as view:
        verdicts = visit.inspector.verdicts(view, channel, person)
        flows = [
            (replace(held.describe(view), text=None), _verdict(verdicts, held))
            for held in _about(view, person)
        ]
        names = Directory.of(view)
    why = partial(reason, policies=visit.inspector.policies.policies.values())
    return visit.page(
        "flows", names=names, person=person, audience=verdicts.audience, flows=flows, reason=why
    )


def _matching(ids: Sequence[str], names: Mapping[str, str], wanted: str) -> list[str]:
    found = (one for one in ids if wanted.casefold() in f"{one} {names[one]}".casefold())
    return sorted(found, key=lambda one: names[one].casefold())


def _row(visit: Visit, view: Workspace, person: str, channels: Sequence[str]) -> list[Cell]:
    about = _about(view, person)
    by_channel = (visit.inspector.verdicts(view, channel, person) for channel in channels)
    return [
        Cell(one.channel.id, sum(_verdict(one, held).allows for held in about), len(about))
        for one in by_channel
    ]


def _about(view: Workspace, person: str) -> list[Held]:
    """Their latest personal disclosures. What they said of someone unknown counts as theirs."""
    found: list[Held] = []
    for message in view.existing(dict.fromkeys(reversed(view.index.by_subject.get(person, ())))):
        found += (
            held
            for held in held_in(message)
            if any(is_personal(clause) and not clause.hearsay for clause in held.clauses)
            and person in (held.subjects or (message.origin.speaker,))
        )
        if len(found) >= _LATEST:
            break
    return found[:_LATEST]


def _verdict(verdicts: Verdicts, held: Held) -> Verdict:
    each = (verdicts.verdict(held.message, clause) for clause in held.clauses if is_personal(clause))
    return min(each, key=lambda verdict: verdict.allows)
