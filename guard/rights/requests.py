"""Consent requests: at most one for each disclosure and channel, ever."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from guard.core.errors import InvalidInput
from guard.core.grants import ADMIN, Circle, Grant
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.rights import grants
from guard.rights.holdings import Held, find, may_see
from guard.rights.values import ConsentRequest, Status
from guard.tracing.verdicts import Verdicts

_TOPIC = "request"


@dataclass(frozen=True, slots=True)
class Request:
    """The stored form. It holds no words, so that deleting a message deletes them here too."""

    id: str
    disclosure: str
    channel: str
    circle: Circle
    # The owners who could read it, and ADMIN in place of any who could not.
    deciders: tuple[str, ...]
    opened: float
    status: Status = "open"
    # Each decider who has said yes, and until when.
    agreed: dict[str, float | None] = field(default_factory=dict)
    # Whether `open_requests` has returned it, and whether the webhook has taken it.
    handed_over: bool = False
    delivered: bool = False
    attempts: int = 0
    next_attempt: float = 0

    @property
    def waiting_for(self) -> tuple[str, ...]:
        return tuple(one for one in self.deciders if one not in self.agreed and self.status == "open")


_STORED = TypeAdapter(Request)


def request_id(workspace: Workspace, disclosure: str, channel: str) -> str:
    return workspace.fingerprints.name(_TOPIC, disclosure, channel)


def load(workspace: Workspace, name: str) -> Request | None:
    note = workspace.note(_TOPIC, name)
    return _STORED.validate_json(note.value) if note else None


def load_all(workspace: Workspace) -> Iterator[Request]:
    notes = sorted(workspace.notes.get(_TOPIC, {}).values(), key=lambda note: (note.at, note.name))
    return (_STORED.validate_json(note.value) for note in notes)


def save(workspace: Workspace, request: Request) -> Request:
    workspace.put(Note(_TOPIC, request.id, _STORED.dump_json(request).decode(), request.opened))
    return request


def discard(workspace: Workspace, request: Request) -> None:
    workspace.remove(Note(_TOPIC, request.id))


def draft(held: Held, verdicts: Verdicts) -> Request | None:
    """A request for this audience, unless there is nobody to ask or their yes would change nothing."""
    workspace, message = verdicts.workspace, held.message
    if all(one.copied for one in held.clauses):
        return None
    circle, channel = grants.circle_of(verdicts.audience), verdicts.channel.id
    if not _consent_lifts(held, circle, verdicts):
        return None
    deciders = {owner if may_see(workspace, owner, message) else ADMIN for owner in held.owners}
    name = request_id(workspace, held.id, channel)
    return Request(name, held.id, channel, circle, tuple(sorted(deciders)), verdicts.now)


def answer(
    workspace: Workspace, name: str, person: str, allow: bool, expires: float | None, now: float
) -> Request:
    request = load(workspace, name)
    if request is None or person not in request.deciders:
        raise InvalidInput("there is no such request for that person to answer", code="not_found")
    status = _status(request, find(workspace, request.disclosure))
    if status == ("allowed" if allow else "declined"):
        return request
    # A no is always heard. A yes after a no would let one owner overrule the other.
    if not allow:
        grants.take_back(workspace, request.disclosure, person, request.channel, set())
        return save(workspace, replace(request, status="declined"))
    if status != "open":
        raise InvalidInput(f"that request is already {status}: make a grant instead", code="conflict")
    request = replace(request, agreed=request.agreed | {person: expires})
    if request.waiting_for:
        return save(workspace, request)
    until = min((time for time in request.agreed.values() if time is not None), default=None)
    for decider in request.deciders:
        grants.give(workspace, request.disclosure, decider, request.circle, request.channel, now, until)
    return save(workspace, replace(request, status="allowed"))


def note_grant(
    workspace: Workspace, disclosure: str, person: str, channel: str, expires: float | None, now: float
) -> None:
    """A grant for the channel answers the request that was waiting for it."""
    request = load(workspace, request_id(workspace, disclosure, channel))
    if request and person in describe(workspace, request).owners:
        answer(workspace, request.id, person, True, expires, now)


def note_revocation(workspace: Workspace, disclosure: str, person: str, channel: str | None) -> None:
    """A yes that still waits for another owner is taken back too."""
    standing = {(grant.by, grant.channel) for grant in workspace.grants_of.get(disclosure, {}).values()}
    for request in load_all(workspace):
        is_theirs = request.disclosure == disclosure and person in request.agreed
        if is_theirs and channel in (None, request.channel) and (person, request.channel) not in standing:
            save(workspace, replace(request, status="revoked"))


def describe(workspace: Workspace, request: Request) -> ConsentRequest:
    held = find(workspace, request.disclosure)
    request = replace(request, status=_status(request, held))
    # A later "don't tell her" may have shut out an owner since the request was opened.
    owners = tuple(one for one in request.waiting_for if held and may_see(workspace, one, held.message))
    return ConsentRequest(
        id=request.id,
        disclosure=request.disclosure,
        status=request.status,
        owners=owners,
        needs_admin=ADMIN in request.waiting_for,
        channel=request.channel,
        audience=tuple(sorted(request.circle.people)),
        public=bool(request.circle.open_channels),
        shared_in=held.message.origin.channel if held else "",
        category=held.category if held else "other",
        opened=request.opened,
        text=held.text if held and owners else None,
    )


def _status(request: Request, held: Held | None) -> Status:
    is_gone = held is None or held.message.text is None
    return "withdrawn" if request.status == "open" and is_gone else request.status


def _consent_lifts(held: Held, circle: Circle, verdicts: Verdicts) -> bool:
    withheld = [one for one in held.clauses if not verdicts.fresh_verdict(held.message, one).allows]
    trial = Grant("trial", held.id, ADMIN, circle, verdicts.now)
    return any(verdicts.fresh_verdict(held.message, one, supposing=[trial]).allows for one in withheld)
