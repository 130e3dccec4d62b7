"""Gathers from the ledger what `decide` needs, for one audience at one moment."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial

from guard.core.audience import audience_of, covers
from guard.core.channels import Channel, Setting
from guard.core.messages import DOUBT, Clause, Message, Origin
from guard.core.people import ASSISTANT, Person
from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.policy.decision import Flow, Norms, Verdict, decide, decide_unattributed, needs_no_decision
from guard.policy.schema import Policy
from guard.reader.categories import OwnCategories

_WEIGHTY, _WEIGHTY_IN_A_CROWD, _CROWD = 0.8, 0.96, 8
_COULD_READ = Verdict("allow", "audience-could-read")


class Verdicts:
    def __init__(
        self,
        workspace: Workspace,
        policies: PolicySet,
        categories: OwnCategories,
        channel: str,
        asker: str,
        only: Collection[str] | None,
        now: float,
    ) -> None:
        self.workspace, self.categories, self.now = workspace, categories, now
        self.channel = workspace.channel(channel)
        self.asker = Person(ASSISTANT) if asker == ASSISTANT else workspace.person(asker)
        self.audience = audience_of(self.channel, workspace.people, only)
        # Whoever asks will read the answer, even if the roster has not caught up with them.
        if only is None and asker != ASSISTANT and asker not in self.audience.people:
            self.audience = replace(self.audience, people={**self.audience.people, asker: self.asker})
        self._policies, self._floors = policies, policies.floors
        self.revision = policies.revision
        self.own_policies = policies.governing(channel, self.channel.name, self.channel.setting)
        self._withholds_practical_here = policies.withholds_practical(
            channel, self.channel.name, self.channel.setting
        )
        self.met_consent = False
        self._origins: dict[tuple[object, ...], tuple[bool, Norms]] = {}
        self._norms: dict[tuple[str, Setting], Norms] = {}
        self._verdicts: dict[tuple[str, int], Verdict] = {}

    @property
    def policies(self) -> tuple[Policy, ...]:
        return (*self.own_policies, *self._floors)

    def verdict(self, message: Message, clause: Clause) -> Verdict:
        known = self._verdicts.get((message.key, clause.start))
        if known is None:
            known = self._verdicts[message.key, clause.start] = self.fresh_verdict(message, clause)
        return known

    def with_own_categories(self, message: Message, clause: Clause) -> Clause:
        """A category may have been added to the policies since the message was read."""
        custom = (
            self.categories.of(message.text, clause.start, clause.end, clause.vector) if message.text else ()
        )
        return replace(clause, custom=custom) if custom else clause

    def fresh_verdict(self, message: Message, clause: Clause, *, heard: bool = False) -> Verdict:
        origin, workspace = message.origin, self.workspace
        covered, norms = self._standing(origin)
        if needs_no_decision(covered or heard, clause, norms):
            return _COULD_READ
        clause = self.with_own_categories(message, clause)
        grants = workspace.grants_of.get(message.disclosure_id(clause), {}) if workspace.grants else {}
        flow = Flow(
            clause=clause,
            origin=origin,
            origin_name=workspace.channels[origin.channel].name,
            about=self._people(clause.subjects or (origin.speaker,)),
            owners=message.owners(clause),
            audience=self.audience,
            covered=covered or heard,
            grants=tuple(grants.values()),
        )
        self.met_consent |= bool(grants)
        return decide(flow, norms, self.now)

    def is_covered(self, message: Message) -> bool:
        return self._standing(message.origin)[0]

    def is_ruled_out(self, message: Message, clause: Clause) -> bool:
        """Whether a norm would withhold it even if the whole audience had heard it."""
        return not self.fresh_verdict(message, replace(clause, terms=None), heard=True).allows

    def is_weighty(self, message: Message, clause: Clause, retold: float = 0) -> bool:
        """A mere doubt keeps a clause from the model, but is not worth cutting an answer for.

        `retold` is the belief that its retelling is personal, which can settle the doubt.
        """
        if clause.risk == 1 or clause.custom or self.withholds_practical(message):
            return True
        if max(clause.personal, retold) < DOUBT and not (clause.terms and clause.risk >= 0.5):
            return False
        # Text that all could read is withheld only by a rule.
        if clause.terms or self.is_covered(message):
            return True
        # People seldom confide in a crowd.
        crowd = len(self.workspace.channels[message.origin.channel].members) > _CROWD
        likeliest = max(one.personal for one in self.workspace.index.clauses(message, (), likely=True))
        # Words that looked harmless when they were said are more likely a pun than a secret.
        retold = retold if likeliest >= DOUBT else 0
        return max(likeliest, retold) >= (_WEIGHTY_IN_A_CROWD if crowd else _WEIGHTY)

    @cached_property
    def may_withhold_practical(self) -> bool:
        """Whether some plain text in the workspace may be withheld here. If not, none need be searched."""
        workspace = self.workspace
        if self.revision not in workspace.withholding:
            found = any(
                self._policies.withholds_practical(channel.id, channel.name, setting)
                for channel in workspace.channels.values()
                for setting in workspace.settings[channel.id]
            )
            workspace.withholding = {self.revision: found}
        return workspace.withholding[self.revision]

    def withholds_practical(self, message: Message) -> bool:
        channel, then = self.workspace.channels[message.origin.channel], message.origin.setting
        withholds = self._policies.withholds_practical
        return (
            self._withholds_practical_here
            or withholds(channel.id, channel.name, then)
            or (then is not channel.setting and withholds(channel.id, channel.name, channel.setting))
        )

    def unattributed(self, clause: Clause) -> Verdict:
        """For a clause with no known origin. This channel's own rules apply to it as well."""
        origin = Origin(self.channel.id, ASSISTANT, self.channel.epoch, self.channel.setting, self.now)
        about = self._people(clause.subjects or (ASSISTANT,))
        flow = Flow(clause, origin, self.channel.name, about, frozenset(), self.audience, covered=True)
        ruled = decide(flow, Norms((), self.own_policies, self._floors), self.now)
        default = decide_unattributed(self.policies)
        if not ruled.allows and default.effect != "block":
            # There is no owner to ask.
            return replace(ruled, effect="redact") if ruled.effect == "ask" else ruled
        return ruled if clause.custom and clause.personal < 0.5 else default

    def _standing(self, origin: Origin) -> tuple[bool, Norms]:
        key = (
            origin.channel,
            origin.epoch,
            origin.speaker,
            origin.readers,
            origin.setting,
            origin.removed_at,
        )
        if key not in self._origins:
            channel = self.workspace.channels[origin.channel]
            here = (channel.id, origin.epoch, origin.readers) == (self.channel.id, self.channel.epoch, None)
            same_readers = (
                here and not self.audience.anyone and channel.members.issuperset(self.audience.people)
            )
            covered = same_readers or covers(origin, channel, self.audience)
            self._origins[key] = (covered, self._norms_of(channel, origin.setting))
        return self._origins[key]

    def _norms_of(self, channel: Channel, then: Setting) -> Norms:
        if (channel.id, then) not in self._norms:
            governing = partial(self._policies.governing, channel.id, channel.name)
            since = () if then == channel.setting else governing(channel.setting)
            self._norms[channel.id, then] = Norms(governing(then), (*self.own_policies, *since), self._floors)
        return self._norms[channel.id, then]

    def _people(self, ids: tuple[str, ...]) -> tuple[Person, ...]:
        return tuple(self.workspace.people.get(one) or Person(one) for one in ids)


def finding(start: int, end: int, verdict: Verdict, clause: Clause, source: Message | None) -> Finding:
    assert verdict.effect != "allow"
    return Finding(
        start=start,
        end=end,
        category=clause.custom[0] if clause.custom else clause.category,
        subject=clause.subjects[0] if clause.subjects else None,
        rule=verdict.rule,
        effect=verdict.effect,
        disclosure=source.disclosure_id(clause) if source else None,
        shared_by=source.origin.speaker if source else None,
        shared_in=source.origin.channel if source else None,
    )
