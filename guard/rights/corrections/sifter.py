"""The last step before findings are cut out of a text."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from guard.core.people import ASSISTANT
from guard.core.results import Finding
from guard.engine import Engine
from guard.ledger.workspace import Workspace
from guard.policy.schema import Policy
from guard.rights.corrections import excerpts, records
from guard.rights.corrections.excerpts import Excerpt
from guard.rights.corrections.grounds import Grounds
from guard.rights.corrections.likeness import Wording, length_of
from guard.rights.corrections.listed import Listed, policies_listing
from guard.rights.corrections.records import Cleared
from guard.rights.holdings import find
from guard.rights.values import Correction
from guard.tracing.verdicts import Verdicts


class Sifter:
    """One for each turn. `passes` says whether a text would pass that turn's check of a reply."""

    def __init__(self, engine: Engine, workspace: str, passes: Callable[[str], bool]) -> None:
        self._engine, self._workspace, self._passes = engine, workspace, passes
        self._excerpts: dict[str, Excerpt] = {}

    def sift(self, text: str, findings: Sequence[Finding], verdicts: Verdicts) -> list[Finding]:
        """Drops those that were corrected or are allow-listed, and lets the rest be corrected later."""
        if not findings:
            return []
        corrections = _Corrections(verdicts.workspace)
        standing = [one for one in findings if not self._is_lifted(text, one, verdicts, corrections)]
        return [
            self._noted(text, one, standing[max(n - 1, 0) : n] + standing[n + 1 : n + 2], verdicts)
            for n, one in enumerate(standing)
        ]

    def keep_words(self, findings: Iterable[Finding], verdicts: Verdicts) -> None:
        """Stores the excerpts of the findings that are being audited."""
        ledger, now = self._engine.ledger, verdicts.now
        lifetime = min(self._engine.keep_withheld, shortest_retention(verdicts.policies))
        names = [one.excerpt for one in findings if one.excerpt and one.excerpt in self._excerpts]
        if not names or not lifetime:
            return
        with ledger.reading(self._workspace) as view:
            names = excerpts.need_keeping(view, names, now, lifetime)
        if names:
            with ledger.writing(self._workspace, durable=False) as view:
                excerpts.keep(view, {name: self._excerpts[name] for name in names}, now, lifetime)

    def _is_lifted(self, text: str, finding: Finding, verdicts: Verdicts, made: "_Corrections") -> bool:
        view, policies = verdicts.workspace, self._engine.rules.policies
        if not made.lengths and not any(one.never_personal for one in policies.policies.values()):
            return False
        likenesses = Wording(text, finding, view).likenesses(made.lengths)
        alike = [one for likeness in likenesses for one in made.cleared.get(likeness, ())]
        listing = Listed(policies_listing(finding, verdicts, policies), self._engine.reader, self._passes)
        if not alike and not listing.touches(text, finding):
            return False
        held = find(view, finding.disclosure) if finding.disclosure else None
        grounds = Grounds(finding, held, verdicts, policies)
        marked_at = made.marked_at.get(held.message.key) if held else None
        is_confided = held is not None and held.is_confided
        fitting = [one for one, cleared in alike if _reaches(one, cleared, finding, is_confided, marked_at)]
        if fitting and not grounds.withheld_by(policies.floors):
            is_here = any(one.decision and one.channel == verdicts.channel.id for one in fitting)
            if is_here or not grounds.withheld_if_practical():
                return True
        if is_confided or marked_at is not None or grounds.withheld_if_practical():
            return False
        # A floor gives way only to its own list.
        of_floors = [
            replace(listing, policies=[one]) for one in policies.floors if grounds.withheld_by([one])
        ]
        return all(one.explains(text, grounds) for one in of_floors or [listing])

    def _noted(
        self, text: str, finding: Finding, neighbours: Sequence[Finding], verdicts: Verdicts
    ) -> Finding:
        wording = Wording(text, finding, verdicts.workspace)
        start, end = wording.widened()
        if any(one.start < end and one.end > start for one in neighbours):
            start, end = finding.start, finding.end
        name, excerpt = excerpts.take(verdicts.workspace, text[start:end], finding, verdicts.asker.id)
        if name and excerpt:
            self._excerpts[name] = excerpt
        return replace(finding, likeness=wording.likeness(), excerpt=name)


class _Corrections:
    def __init__(self, workspace: Workspace) -> None:
        self.cleared: dict[str, list[tuple[Correction, Cleared]]] = {}
        self.marked_at: dict[str, float] = {}
        for stored in records.load_all(workspace):
            self.marked_at |= dict.fromkeys(stored.marked, stored.correction.at)
            for one in stored.cleared:
                self.cleared.setdefault(one.likeness, []).append((stored.correction, one))
        self.lengths = set(map(length_of, self.cleared))


def _reaches(
    correction: Correction, cleared: Cleared, finding: Finding, is_confided: bool, marked_at: float | None
) -> bool:
    # Saying the same words oneself must not free what someone else said about one.
    if correction.by is not None and finding.shared_by not in (None, correction.by, ASSISTANT):
        return False
    # What someone asked to have protected is opened only by a later correction of that very thing.
    is_same = cleared.disclosure == finding.disclosure
    if is_confided and not (is_same and cleared.was_confided):
        return False
    return marked_at is None or (is_same and correction.at > marked_at)


def shortest_retention(policies: Iterable[Policy]) -> float:
    return min((one.retention for one in policies if one.retention is not None), default=math.inf)
