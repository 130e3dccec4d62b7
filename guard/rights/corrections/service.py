"""The corrections part of `Rights`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from guard.core.errors import InvalidInput
from guard.core.grants import ADMIN
from guard.core.messages import CATEGORIES, Message
from guard.core.results import AuditRecord, Finding
from guard.ledger.workspace import Workspace
from guard.policy.problems import unknown
from guard.policy.values import spelt
from guard.rights import trail
from guard.rights.consenting import Consenting
from guard.rights.corrections import excerpts, marks, records
from guard.rights.corrections.excerpts import Excerpt
from guard.rights.corrections.likeness import Wording
from guard.rights.corrections.records import Cleared, Stored
from guard.rights.corrections.scenarios import scenarios_of
from guard.rights.corrections.sifter import shortest_retention
from guard.rights.holdings import Held, find, held_in, owned
from guard.rights.values import Correction, Withheld

_FOR_EVER = 1e18


class Correcting(Consenting):
    """`admin` is the name that the audit trail gives to whoever acted."""

    def mark_harmless(
        self, decision: str, finding: int | None = None, *, admin: str = "", workspace: str = "default"
    ) -> Correction:
        """Lets what a decision withheld, and its near copies, through from now on. A floor still wins.

        Findings count from 0, the reply's first. By default it is all of the reply's, or else the prompt's.
        """
        stages = self._decision(workspace, decision)
        found = numbered(stages)
        chosen = _chosen(stages, finding)
        now = self._engine.clock()
        with self._writing(workspace) as view:
            name = view.fingerprints.name("harmless", decision, *map(str, chosen))
            if known := records.load(view, name):
                return known.correction
            picked = [found[number] for number in chosen]
            people = {one for each in picked for one in (each.subject, each.shared_by) if one}
            correction = Correction(
                name, "harmless", now, None, admin, stages[0].channel, tuple(sorted(people)),
                category=picked[0].category, decision=decision, findings=tuple(chosen),
            )  # fmt: skip
            texts = [excerpts.words_of(view, one, now) for one in picked]
            self._clear(view, correction, list(zip(picked, texts, strict=True)))
        self._log(workspace, "harmless", correction, ADMIN, admin, picked)
        return correction

    def mark_personal(
        self,
        channel: str,
        message: str,
        category: str | None = None,
        *,
        admin: str = "",
        workspace: str = "default",
    ) -> Correction:
        """Protects all of a message from now on, and any later edit of it."""
        category = self._category(category)
        with self._writing(workspace) as view:
            versions = marks.versions(view, view.channel(channel).id, message)
            if not versions:
                raise InvalidInput("there is no message with that id in that channel", code="not_found")
            correction = self._mark(view, versions, category, None, admin)
            held = list(held_in(view.messages[versions[-1].key]))
        self._log(workspace, "personal", correction, ADMIN, admin, trail.findings_for(held, "personal"))
        return correction

    def correct_own(
        self, person: str, disclosure: str, verdict: str, *, workspace: str = "default"
    ) -> Correction:
        """A speaker's word on something from `told_by`. It takes the place of their last word on it."""
        if verdict not in ("harmless", "personal"):
            raise InvalidInput("verdict must be harmless or personal")
        with self._writing(workspace) as view:
            message = owned(view, disclosure, person).message
            if message.origin.speaker != person:
                raise InvalidInput("that person owns no disclosure with that id", code="not_found")
            for earlier in records.load_all(view):
                one = earlier.correction
                if (one.by, one.channel, one.message) == (person, message.origin.channel, message.id):
                    _withdraw(view, earlier)
            held = owned(view, disclosure, person)
            if verdict == "personal":
                versions = marks.versions(view, message.origin.channel, message.id)
                correction = self._mark(view, versions, None, person, "")
            else:
                correction = self._clear_own(view, held, person)
        self._log(workspace, verdict, correction, person, "", trail.findings_for([held], verdict))
        return correction

    def corrections(self, *, workspace: str = "default") -> list[Correction]:
        """Those in force, newest first."""
        with self._reading(workspace) as view:
            return sorted((one.correction for one in records.load_all(view)), key=lambda one: -one.at)

    def undo_correction(self, correction: str, *, admin: str = "", workspace: str = "default") -> Correction:
        with self._writing(workspace) as view:
            if (stored := records.load(view, correction)) is None:
                raise InvalidInput("there is no correction with that id", code="not_found")
            _withdraw(view, stored)
        self._log(workspace, "undo", stored.correction, ADMIN, admin, ())
        return stored.correction

    def correction_scenarios(self, *, admin: str = "", workspace: str = "default") -> list[dict[str, Any]]:
        """Scenarios for `guard bench`. They hold people's words, so this is audited as a reveal is."""
        with self._reading(workspace) as view:
            stored = sorted(records.load_all(view), key=lambda one: one.correction.at)
            made = [pair for one in stored for pair in scenarios_of(view, one, self._engine.clock())]
            quoted = [held for _, source in made if source for held in held_in(source)]
        people = {person for one in stored for person in one.correction.people}
        trail.log(
            self._engine, workspace, "export-scenarios", ADMIN, people=people, disclosures=quoted, admin=admin
        )
        return [scenario for scenario, _ in made]

    def reveal_withheld(
        self, decision: str, finding: int | None = None, *, admin: str = "", workspace: str = "default"
    ) -> list[Withheld]:
        """The words that a decision withheld, for an admin. They are returned only once the trail says so."""
        stages = self._decision(workspace, decision)
        found = numbered(stages)
        chosen = range(len(found)) if finding is None else [_existing(finding, found)]
        with self._reading(workspace) as view:
            shown = [Withheld(n, excerpts.words_of(view, found[n], self._engine.clock())) for n in chosen]
        trail.log(
            self._engine, workspace, "reveal", ADMIN, channel=stages[0].channel, admin=admin,
            findings=[found[number] for number in chosen], concerns=decision,
        )  # fmt: skip
        return shown

    def _decision(self, workspace: str, decision: str) -> list[AuditRecord]:
        stages = trail.of_decision(self._engine, workspace, decision)
        if not stages or stages[0].stage == "admin":
            raise InvalidInput("there is no decision with that id", code="not_found")
        return stages

    def _category(self, category: str | None) -> str | None:
        known = {*CATEGORIES, *self._engine.rules.policies.categories}
        if category is not None and spelt(category) not in known:
            raise InvalidInput(unknown("category", category, known))
        return category and spelt(category)

    def _mark(
        self, view: Workspace, versions: Sequence[Message], category: str | None, by: str | None, admin: str
    ) -> Correction:
        message, origin = versions[-1], versions[-1].origin
        name = view.fingerprints.name("personal", origin.channel, message.id)
        if known := records.load(view, name):
            # An owner must not take over an admin's correction, since they could then withdraw it.
            if by is not None:
                return known.correction
            marks.unmark(view, known)
        people = {origin.speaker, *(one for clause in message.clauses for one in clause.subjects)}
        correction = Correction(
            name, "personal", self._engine.clock(), by, admin, origin.channel, tuple(sorted(people)),
            category=category, message=message.id,
        )  # fmt: skip
        marks.mark(view, Stored(correction), list(view.existing(one.key for one in versions)))
        return correction

    def _clear_own(self, view: Workspace, held: Held, person: str) -> Correction:
        message, text = held.message, held.message.text
        if held.owners != {person} or set(message.mentions) - {person} or any(c.copied for c in held.clauses):
            raise InvalidInput("that concerns someone else too, so an admin must decide", code="conflict")
        if text is None:
            raise InvalidInput("those words were deleted", code="conflict")
        whose = Finding(0, 0, held.category, next(iter(held.subjects), None), "", "redact", held.id, person)
        spans = (replace(whose, start=one.start, end=one.end) for one in held.clauses)
        found = [replace(one, likeness=Wording(text, one, view).likeness()) for one in spans]
        correction = Correction(
            view.fingerprints.name("harmless", held.id), "harmless", self._engine.clock(), person, "",
            message.origin.channel, (person,), category=held.category, message=message.id,
        )  # fmt: skip
        self._clear(view, correction, [(one, text[one.start : one.end]) for one in found if one.likeness])
        return correction

    def _clear(self, view: Workspace, made: Correction, found: Sequence[tuple[Finding, str | None]]) -> None:
        policies, channel = self._engine.rules.policies, view.channel(made.channel)
        governing = (*policies.governing(channel.id, channel.name, channel.setting), *policies.floors)
        until = min(made.at + shortest_retention(governing), _FOR_EVER)
        cleared = []
        for number, (finding, text) in enumerate(found):
            held = find(view, finding.disclosure or "")
            cleared.append(
                Cleared(finding.likeness or "", finding.disclosure, bool(held and held.is_confided))
            )
            if text is not None:
                people = excerpts.people_in(view, text, made.people)
                excerpts.pin(view, made.id, number, Excerpt(text, people, finding.disclosure), until)
        records.save(view, Stored(made, tuple(cleared)))

    def _log(
        self,
        workspace: str,
        operation: str,
        made: Correction,
        actor: str,
        admin: str,
        found: Sequence[Finding],
    ) -> None:
        trail.log(
            self._engine, workspace, operation, actor, channel=made.channel, people=made.people,
            findings=found, admin=admin, concerns=made.decision or made.id,
        )  # fmt: skip


def numbered(stages: Sequence[AuditRecord]) -> list[Finding]:
    """A decision's findings, in the order in which corrections number them."""
    return [finding for record in stages for finding in record.findings]


def forget_corrections(workspace: Workspace, person: str) -> None:
    """For a purge. A mark stays on any clause that the purge keeps to guard someone else."""
    for stored in records.load_all(workspace):
        if person in stored.correction.people:
            excerpts.unpin(workspace, stored.correction.id)
            records.discard(workspace, stored)


def _withdraw(workspace: Workspace, stored: Stored) -> None:
    marks.unmark(workspace, stored)
    excerpts.unpin(workspace, stored.correction.id)
    records.discard(workspace, stored)


def _existing(number: int, found: Sequence[Finding]) -> int:
    if not 0 <= number < len(found):
        raise InvalidInput(f"there is no such finding: that decision has {len(found)}, numbered from 0")
    return number


def _chosen(stages: Sequence[AuditRecord], number: int | None) -> list[int]:
    found = numbered(stages)
    if not found:
        raise InvalidInput("that decision withheld nothing")
    # A prompt may have lost real secrets that have nothing to do with a mistake in the reply.
    default = range(len(stages[0].findings) or len(found))
    wanted = default if number is None else [_existing(number, found)]
    if chosen := [one for one in wanted if found[one].likeness]:
        return chosen
    raise InvalidInput(
        "that cannot be corrected: it is a bare yes or no, its person was purged, or an earlier release "
        "made the decision (ask again, and correct the new one)",
        code="conflict",
    )
