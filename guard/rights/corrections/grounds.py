"""Why a finding may have to stand even if its words are harmless."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from guard.core.messages import CATEGORIES, Clause, Origin
from guard.core.people import ASSISTANT, Person
from guard.core.results import Finding
from guard.policy.binding import PolicySet
from guard.policy.decision import Flow, Norms, decide
from guard.policy.schema import Policy
from guard.rights.holdings import Held
from guard.tracing.verdicts import Verdicts

# Beside it, only a floor can withhold.
_OPEN = Policy(name="open").model_copy(update={"restricted": "allow"})


@dataclass(frozen=True, slots=True)
class Grounds:
    finding: Finding
    # Its origin, when that is a stored message.
    held: Held | None
    verdicts: Verdicts
    policies: PolicySet

    def withheld_if_practical(self) -> bool:
        """As under `strict`, where nothing travels, personal or not."""
        verdicts, held = self.verdicts, self.held
        if held is not None:
            plain = (replace(one, personal=0, risk=0, terms=None, custom=()) for one in held.clauses)
            return not all(verdicts.fresh_verdict(held.message, one).allows for one in plain)
        if self.finding.shared_in is None:
            return False
        ends = (verdicts.workspace.channels[self.finding.shared_in], verdicts.channel)
        return any(self.policies.withholds_practical(one.id, one.name, one.setting) for one in ends)

    def withheld_by(self, floors: Sequence[Policy]) -> bool:
        """A finding names only one of the rules behind it, so the floors are asked again on their own."""
        finding = self.finding
        for floor in floors:
            demands_origin = floor.has_say_on("unattributed") and floor.unattributed != "allow"
            if finding.category in floor.categories or (demands_origin and finding.shared_in is None):
                return True
        norms = Norms((), (_OPEN,), tuple(floors))
        return bool(floors) and not all(decide(one, norms, self.verdicts.now).allows for one in self._flows())

    def _flows(self) -> list[Flow]:
        finding, verdicts, held = self.finding, self.verdicts, self.held
        channel = verdicts.workspace.channels[finding.shared_in or verdicts.channel.id]
        if held is None:
            origin = Origin(
                channel.id, finding.shared_by or ASSISTANT, channel.epoch, channel.setting, verdicts.now
            )
            subjects = (finding.subject,) if finding.subject else ()
            clauses: Sequence[Clause] = [Clause(0, 0, 1, 0, 1, "other", subjects, 0, 0, 0, ())]
        else:
            origin, clauses = held.message.origin, held.clauses
        people = verdicts.workspace.people
        return [
            Flow(
                clause=self._as_found(clause),
                origin=origin,
                origin_name=channel.name,
                about=tuple(people.get(one) or Person(one) for one in clause.subjects or (origin.speaker,)),
                owners=frozenset(),
                audience=verdicts.audience,
                covered=verdicts.is_covered(held.message) if held else finding.shared_in is None,
            )
            for clause in clauses
        ]

    def _as_found(self, clause: Clause) -> Clause:
        category = self.finding.category
        if category in CATEGORIES:
            return replace(clause, personal=1, risk=1, category=category)
        return replace(clause, personal=1, risk=1, custom=(category, *clause.custom))
