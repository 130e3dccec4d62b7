"""Who may hear what. Each message is put through the proxy's own minimising, with nothing audited."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from starlette.responses import Response

from guard import Decision, Passage
from guard.authoring.plain import reason
from guard.authoring.reasons import Reasons
from guard.core.audience import audience_of
from guard.core.messages import Message
from guard.ledger.workspace import Workspace
from guard.rights.directory import Directory
from guard.rights.holdings import held_in, is_personal
from guard.server.console.messages import revealed_message
from guard.server.console.scratch import marked
from guard.server.console.visit import Visit
from guard.text.words import words
from guard.tracing.verdicts import Verdicts

# Every cell is a real decision, so a page is kept small.
_ROWS, _COLUMNS, _LATEST = 15, 8, 25
Fate = Literal["whole", "part", "none", "shadow"]


@dataclass(frozen=True, slots=True)
class Given:
    """What the assistant would be given of one message, were a bot to paste it into a prompt."""

    message: Message
    label: str
    decision: Decision

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """Its text, each piece with whether the guard would remove it."""
        shift = len(self.label)
        findings = [
            replace(one, start=one.start - shift, end=one.end - shift) for one in self.decision.findings
        ]
        return marked(self.message.text or "", findings)

    @property
    def fate(self) -> Fate:
        if not self.decision.findings:
            return "whole"
        if self.decision.shadow:
            return "shadow"
        return "part" if len(words(self.decision.text)) > len(words(self.label)) else "none"


@dataclass(frozen=True, slots=True)
class Flow:
    """The same without the words, unless they were revealed."""

    disclosure: str
    at: float
    categories: list[str]
    fate: Fate
    # The number of words in each piece, and whether it is removed.
    shape: list[tuple[int, bool]]
    reasons: list[str]
    revealed: Given | None


def overview(visit: Visit) -> Response:
    row, column = visit.number("row"), visit.number("column")
    with visit.inspector.reading(visit.workspace) as view:
        names = Directory.of(view)
        subjects = view.index.having_secrets(view.people)
        people = _matching(subjects, names.people, visit.field("person"))
        channels = _matching(list(view.channels), names.channels, visit.field("channel"))
        channels.sort(key=lambda one: view.channels[one].setting.kind == "dm")
        shown = [view.channels[one] for one in channels[column : column + _COLUMNS]]
        about = {person: _about(view, person) for person in people[row : row + _ROWS]}
    rows = {
        person: [Counter(one.fate for one in _given(visit, names, said, place.id, person)) for place in shown]
        for person, said in about.items()
    }
    return visit.page(
        "grid",
        names=names,
        channels=shown,
        rows=rows,
        paging={"row": (row, _ROWS, len(people)), "column": (column, _COLUMNS, len(channels))},
        latest=_LATEST,
    )


def detail(visit: Visit, revealed: str | None = None) -> Response:
    person, channel = visit.fields.get("person", ""), visit.fields.get("channel", "")
    with visit.inspector.reading(visit.workspace) as view:
        names, said = Directory.of(view), _about(view, view.person(person).id)
        audience = audience_of(view.channel(channel), view.people)
    given = _given(visit, names, said, channel, person)
    with visit.inspector.reading(visit.workspace) as view:
        verdicts = visit.inspector.verdicts(view, channel, _asker(view, channel, person))
        reasons = Reasons.for_audience(view, visit.inspector.policies.policies.values(), audience)
        flows = [_flow(one, verdicts, reasons, one.message.key == revealed) for one in given]
    return visit.page("flows", names=names, person=person, audience=audience, flows=flows)


def reveal(visit: Visit) -> Response:
    return detail(visit, revealed_message(visit, visit.field("disclosure")).key)


def _matching(ids: Sequence[str], names: Mapping[str, str], wanted: str) -> list[str]:
    found = (one for one in ids if wanted.casefold() in f"{one} {names[one]}".casefold())
    return sorted(found, key=lambda one: names[one].casefold())


def _about(view: Workspace, person: str) -> list[Message]:
    """The latest with something personal about them. What they said of someone unknown counts as theirs."""
    found: list[Message] = []
    for message in view.numbered(reversed(view.index.secrets_of(person, 20 * _LATEST))):
        if message.text and any(
            is_personal(one) and not one.hearsay and person in (one.subjects or (message.origin.speaker,))
            for one in message.clauses
        ):
            found.append(message)
        if len(found) == _LATEST:
            break
    return found


def _asker(view: Workspace, channel: str, person: str) -> str:
    """An asker counts as a reader, so it must be a member where any is known."""
    return min(view.channel(channel).members, default=person)


def _given(visit: Visit, names: Directory, said: Sequence[Message], channel: str, person: str) -> list[Given]:
    if not said:
        return []
    with visit.inspector.reading(visit.workspace) as view:
        asker = _asker(view, channel, person)
    turn = visit.context.guard.trial().turn(channel=channel, speaker=asker, workspace=visit.workspace)
    labels = [f"{names.person(one.origin.speaker)}: " for one in said]
    decisions = turn.minimise(
        [Passage(f"{label}{one.text}") for label, one in zip(labels, said, strict=True)]
    )
    return list(map(Given, said, labels, decisions))


def _flow(given: Given, verdicts: Verdicts, reasons: Reasons, is_revealed: bool) -> Flow:
    message, held = given.message, list(held_in(given.message))
    why = [reasons.of(one) for one in given.decision.findings]
    if not why:
        each = (verdicts.verdict(message, one) for one in message.clauses if is_personal(one))
        rules = dict.fromkeys(one.rule if one.allows else "lifted" for one in each)
        said = reasons.said(message.origin.speaker, message.origin.channel)
        why = [" ".join((said, *(reason(one, reasons.policies) for one in rules)))]
    return Flow(
        disclosure=held[0].id,
        at=message.origin.at,
        categories=list(dict.fromkeys(one.category for one in held if one.is_personal)),
        fate=given.fate,
        shape=[(count, is_removed) for text, is_removed in given.pieces if (count := len(words(text)))],
        reasons=list(dict.fromkeys(why)),
        revealed=given if is_revealed else None,
    )
