"""The consent half of `Rights`. Each operation is one transaction on the ledger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from guard.core.audience import audience_of
from guard.core.errors import InvalidInput, failing_closed
from guard.core.grants import ADMIN, Circle
from guard.core.results import AuditRecord, Finding
from guard.engine import Engine
from guard.ledger.workspace import Workspace
from guard.rights import grants, relevance, requests, trail
from guard.rights.holdings import Held, consent_of, find, may_see, owned
from guard.rights.values import Consent, ConsentRequest
from guard.tracing.verdicts import Verdicts

_DECISION_LIFETIME = 86_400


class Consenting:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        engine.observers.append(self._on_decision)

    def open_requests(
        self, decision: str | Iterable[Finding], channel: str | None = None, *, workspace: str = "default"
    ) -> list[ConsentRequest]:
        """Asks about what was held back, and returns the requests that no earlier call has returned.

        Given a decision's id, it picks what bears on the question. Findings are all taken to, so pass a
        reply's and not a prompt's. A request that an `ask` rule has just opened is returned as well.
        """
        if isinstance(decision, str):
            since = self._engine.clock() - _DECISION_LIFETIME
            records = trail.of_decision(self._engine, workspace, decision, since)
            if not records or records[0].stage == "admin" or channel not in (None, records[0].channel):
                raise InvalidInput(
                    "there was no such decision in that channel in the last day", code="not_found"
                )
            names = self._open_for(workspace, records)
        elif channel is None:
            raise InvalidInput("findings need the channel that they were withheld from")
        else:
            findings = list(decision)
            names = self._open(workspace, channel, None, lambda v: relevance.disclosures_of(v, findings))
        if not names:
            return []
        with self._writing(workspace) as view:
            stored = filter(None, (requests.load(view, name) for name in names))
            fresh = [requests.save(view, replace(r, handed_over=True)) for r in stored if not r.handed_over]
            return [one for r in fresh if (one := requests.describe(view, r)).status == "open"]

    def requests(self, owner: str | None = None, *, workspace: str = "default") -> list[ConsentRequest]:
        """The open requests, oldest first: all of them, or those that wait for `owner`."""
        with self._reading(workspace) as view:
            described = (requests.describe(view, r) for r in requests.load_all(view) if r.status == "open")
            return [one for one in described if one.status == "open" and owner in (None, *one.owners)]

    def answer(
        self,
        request_id: str,
        person: str,
        allow: bool,
        expires: float | None = None,
        *,
        workspace: str = "default",
    ) -> ConsentRequest:
        """One no declines it. Once all have said yes, it holds for the audience it was opened for."""
        with self._reading(workspace) as view:
            view.person(person)
        return self._answer(workspace, request_id, person, allow, expires)

    def review(
        self,
        request_id: str,
        allow: bool,
        expires: float | None = None,
        *,
        admin: str = "",
        workspace: str = "default",
    ) -> ConsentRequest:
        """The admin's answer, in place of an owner who must not be asked. It overrules nobody else."""
        return self._answer(workspace, request_id, ADMIN, allow, expires, admin)

    def grant(
        self,
        disclosure: str,
        person: str,
        *,
        channel: str | None = None,
        people: Sequence[str] | None = None,
        expires: float | None = None,
        workspace: str = "default",
    ) -> Consent:
        """Lets today's readers of `channel` hear it there, or lets `people` hear it anywhere."""
        if (channel is None) == (not people):
            raise InvalidInput("name either a channel or the people who may hear it")
        now = self._engine.clock()
        grants.require_future(expires, now)
        with self._writing(workspace) as view:
            held = owned(view, disclosure, person)
            if channel is None:
                insiders = (owner for owner in held.owners if may_see(view, owner, held.message))
                circle = Circle(frozenset((*_known(view, people), *insiders)))
            else:
                circle = grants.circle_of(audience_of(view.channel(channel), view.people))
            if not circle.people:
                raise InvalidInput("that channel's members are unknown: declare them first")
            if channel is not None:
                requests.note_grant(view, disclosure, person, channel, expires, now)
            grant = grants.give(view, disclosure, person, circle, channel, now, expires)
        trail.log(
            self._engine,
            workspace,
            "grant",
            person,
            channel=channel,
            people=circle.people,
            disclosures=[held],
        )
        return consent_of(grant)

    def revoke(
        self,
        disclosure: str,
        person: str,
        *,
        channel: str | None = None,
        people: Sequence[str] | None = None,
        workspace: str = "default",
    ) -> int:
        """Takes back the grants that reach `channel` or `people`, or else all. Returns how many."""
        with self._writing(workspace) as view:
            held = owned(view, disclosure, person)
            count = grants.take_back(view, disclosure, person, channel, _known(view, people))
            count += grants.take_back_permission(view, held)
            requests.note_revocation(view, disclosure, person, channel)
        trail.log(self._engine, workspace, "revoke", person, channel=channel, disclosures=[held])
        return count

    def _answer(
        self,
        workspace: str,
        request_id: str,
        person: str,
        allow: bool,
        expires: float | None,
        admin: str = "",
    ) -> ConsentRequest:
        if not isinstance(allow, bool):
            raise InvalidInput("allow must be true or false")
        now = self._engine.clock()
        grants.require_future(expires, now)
        with self._writing(workspace) as view:
            request = requests.describe(view, requests.answer(view, request_id, person, allow, expires, now))
            held = find(view, request.disclosure)
        trail.log(
            self._engine,
            workspace,
            "consent" if allow else "decline",
            person,
            channel=request.channel,
            people=request.audience,
            disclosures=filter(None, [held]),
            admin=admin,
            concerns=request.id,
        )
        return request

    def _on_decision(self, workspace: str, record: AuditRecord) -> None:
        if asks := tuple(one for one in record.findings if one.effect == "ask"):
            self._open_for(
                workspace, [*trail.in_full(self._engine, workspace, [replace(record, findings=asks)])]
            )

    def _open_for(self, workspace: str, records: Sequence[AuditRecord]) -> list[str]:
        record = records[0]
        if record.shadow or not any(one.findings for one in records):
            return []
        return self._open(workspace, record.channel, record, lambda view: relevance.relevant(view, records))

    def _open(
        self,
        workspace: str,
        channel: str,
        record: AuditRecord | None,
        pick: Callable[[Workspace], list[Held]],
    ) -> list[str]:
        """Returns the ids of the requests for what `pick` chose, whether new or not."""
        with self._reading(workspace) as view:
            members, rules = view.channel(channel).members, self._engine.rules
            if not members:
                return []
            # A decision that was for fewer people than the channel holds is asked about for them alone.
            only = record.audience if record and record.reach == "listed" else None
            now = self._engine.clock()
            verdicts = Verdicts(view, rules.policies, rules.categories, channel, min(members), only, now)
            if all(policy.shadow for policy in verdicts.own_policies):
                return []
            drafts = {one.id: one for held in pick(view) if (one := requests.draft(held, verdicts))}
            unopened = [one for one in drafts.values() if requests.load(view, one.id) is None]
        if unopened:
            with self._writing(workspace) as view:
                for request in unopened:
                    if requests.load(view, request.id) is None:
                        requests.save(view, request)
        return list(drafts)

    @contextmanager
    def _reading(self, workspace: str) -> Iterator[Workspace]:
        with failing_closed(), self._engine.ledger.reading(workspace) as view:
            yield view

    @contextmanager
    def _writing(self, workspace: str) -> Iterator[Workspace]:
        with failing_closed(), self._engine.ledger.writing(workspace) as view:
            yield view


def _known(view: Workspace, people: Sequence[str] | None) -> set[str]:
    if isinstance(people, str):
        raise InvalidInput("people must be a list of person ids")
    return {view.person(one).id for one in people or ()}
