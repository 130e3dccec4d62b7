"""Gathers from the ledger what `decide` needs, for one audience at one moment."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

from guard.core.audience import audience_of
from guard.core.beliefs import LIKELY
from guard.core.channels import Channel, Setting
from guard.core.coverage import Coverage
from guard.core.grants import Grant
from guard.core.messages import Clause, Message, Origin
from guard.core.people import ASSISTANT, Person
from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.policy.decision import Flow, Norms, Verdict, allows_what_was_heard, decide, decide_unattributed
from guard.policy.schema import SEVERITY, Policy
from guard.reader.categories import OwnCategories

_COULD_READ = Verdict("allow", "audience-could-read")


@dataclass(frozen=True, slots=True)
class _Standing:
    """How this audience stands to an origin."""

    covered: bool
    to_new_outsider: bool
    # Two, when the channel's setting changed between the time it was said and its arrival.
    norms: dict[Setting, Norms]
    allows_what_was_heard: bool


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
        self.coverage = _coverage(workspace, self.channel, self.asker, only)
        self.audience = self.coverage.audience
        self._policies, self._floors = policies, policies.floors
        self.revision = policies.revision
        self.own_policies = policies.governing(channel, self.channel.name, self.channel.setting)
        self._withholds_practical_here = policies.withholds_practical(
            channel, self.channel.name, self.channel.setting
        )
        self.met_consent, self._has_age_rules = False, policies.has_age_rules
        self._origins: dict[tuple[object, ...], _Standing] = {}
        self._norms: dict[tuple[str, tuple[Setting, ...]], tuple[dict[Setting, Norms], bool]] = {}
        self._verdicts: dict[tuple[str, int, int, float], Verdict] = {}

    @property
    def policies(self) -> tuple[Policy, ...]:
        return (*self.own_policies, *self._floors)

    @property
    def may_expire(self) -> bool:
        """Whether a verdict given so far could change with time alone."""
        return self.met_consent or self._has_age_rules

    def verdict(self, message: Message, clause: Clause) -> Verdict:
        # A message may have been read again since a prompt was traced to it.
        key = (message.key, clause.start, clause.end, clause.risk)
        known = self._verdicts.get(key)
        if known is None:
            known = self._verdicts[key] = self.fresh_verdict(message, clause)
        return known

    def with_own_categories(self, message: Message, clause: Clause) -> Clause:
        """A category may have been added to the policies since the message was read."""
        custom = (
            self.categories.of(message.text, clause.start, clause.end, clause.vector) if message.text else ()
        )
        return replace(clause, custom=custom) if custom else clause

    def fresh_verdict(
        self, message: Message, clause: Clause, *, heard: bool = False, supposing: Collection[Grant] = ()
    ) -> Verdict:
        origin, workspace = message.origin, self.workspace
        standing = self._standing(origin)
        covered = standing.covered
        if (covered or heard) and standing.allows_what_was_heard and clause.terms is None:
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
            grants=(*grants.values(), *supposing),
            to_new_outsider=self._is_to_new_outsider(message),
        )
        self.met_consent |= bool(grants)
        verdicts = (
            decide(flow if then == origin.setting else _said_under(flow, then), norms, self.now)
            for then, norms in standing.norms.items()
        )
        return max(verdicts, key=lambda verdict: SEVERITY.index(verdict.effect))

    def is_covered(self, message: Message) -> bool:
        return self._standing(message.origin).covered

    def is_open(self, message: Message) -> bool:
        """Whether its clauses need no verdict, unless they have terms."""
        standing = self._standing(message.origin)
        return standing.covered and standing.allows_what_was_heard

    def was_missed_here(self, message: Message) -> bool:
        """Whether it was said in this channel, out of some reader's hearing."""
        return message.origin.channel == self.channel.id and not self.is_covered(message)

    def is_ruled_out(self, message: Message, clause: Clause) -> bool:
        """Whether a norm would withhold it even if the whole audience had heard it."""
        return not self.fresh_verdict(message, replace(clause, terms=None), heard=True).allows

    def is_weighty(self, message: Message, clause: Clause, retold: float = 0) -> bool:
        """A mere doubt keeps a clause from the model, but is not worth cutting an answer for.

        `retold` is the belief that its retelling is personal, which can settle the doubt.
        """
        if clause.custom or self.withholds_practical(message):
            return True
        # Text that cannot be read is withheld where it stands, and says nothing of other text.
        risk = clause.personal if clause.unreadable and not clause.terms else clause.risk
        return max(risk, retold) >= LIKELY

    @cached_property
    def may_withhold_practical(self) -> bool:
        """Whether some plain text in the workspace may be withheld here. If not, none need be searched."""
        workspace, audience = self.workspace, self.audience
        outside = audience.anyone or audience.external or bool(self.coverage.outsiders)
        key = f"{self.revision}/{outside}"
        if key not in workspace.shortcuts.withholding:
            workspace.shortcuts.withholding[key] = any(
                self._policies.withholds_practical(channel.id, channel.name, setting, from_outsiders=outside)
                for channel in workspace.channels.values()
                for setting in workspace.settings_of(channel)
            )
        return workspace.shortcuts.withholding[key]

    def withholds_practical(self, message: Message) -> bool:
        if not self.may_withhold_practical:
            return False
        channel = self.workspace.channels[message.origin.channel]
        withholds = partial(self._policies.withholds_practical, channel.id, channel.name)
        outside = self._is_to_new_outsider(message)
        return (
            self._withholds_practical_here
            or withholds(channel.setting)
            or any(withholds(then, from_outsiders=outside) for then in self._standing(message.origin).norms)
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
        return ruled if clause.custom and clause.personal < LIKELY else default

    def _is_to_new_outsider(self, message: Message) -> bool:
        # The assistant gives many clients the same answer. A reply is only as restricted as what it restates.
        return message.source != "reply" and self._standing(message.origin).to_new_outsider

    def _standing(self, origin: Origin) -> _Standing:
        channel, coverage = self.workspace.channels[origin.channel], self.coverage
        key = channel.place_of(origin)
        if (standing := self._origins.get(key)) is None:
            same_readers = coverage.is_among_members and self.channel.is_current(origin)
            covered = same_readers or coverage.covers(origin, channel)
            standing = self._origins[key] = _Standing(
                covered,
                not covered and coverage.reaches_new_outsider(origin, channel),
                *self._norms_of(channel, channel.settings_of(origin)),
            )
        return standing

    def _norms_of(self, channel: Channel, settings: tuple[Setting, ...]) -> tuple[dict[Setting, Norms], bool]:
        if (known := self._norms.get((channel.id, settings))) is None:
            governing, norms = partial(self._policies.governing, channel.id, channel.name), {}
            for then in settings:
                since = () if then == channel.setting else governing(channel.setting)
                norms[then] = Norms(governing(then), (*self.own_policies, *since), self._floors)
            known = self._norms[channel.id, settings] = norms, all(map(allows_what_was_heard, norms.values()))
        return known

    def _people(self, ids: tuple[str, ...]) -> tuple[Person, ...]:
        return tuple(self.workspace.people.get(one) or Person(one) for one in ids)


def _coverage(
    workspace: Workspace, channel: Channel, asker: Person, only: Collection[str] | None
) -> Coverage:
    # Whoever asks will read the answer, even if the roster has not caught up with them.
    unlisted = (
        asker.id if only is None and asker.id != ASSISTANT and asker.id not in channel.members else None
    )
    known, key = (
        workspace.shortcuts.audiences,
        (channel.id, unlisted, None if only is None else frozenset(only)),
    )
    if (coverage := known.get(key)) is None:
        audience = audience_of(channel, workspace.people, only)
        if unlisted:
            audience = replace(audience, people={**audience.people, unlisted: asker})
        coverage = known.keep(key, Coverage(audience, channel))
    return coverage


def _said_under(flow: Flow, setting: Setting) -> Flow:
    return replace(flow, origin=replace(flow.origin, setting=setting))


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
        phrase=clause.phrase,
    )
