"""The decision: may this clause reach this audience? One pure function over immutable values.

Both ends count and a deny always wins, so the order of rules and of policies is irrelevant.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from guard.audience import Audience
from guard.consent import ADMIN, Grant
from guard.disclosures import SLIGHT_RISK, Clause, Origin, Terms
from guard.people import MEMBER, OUTSIDE_ROLES, Person
from guard.policy.binding import kinds_of, names_channel
from guard.policy.schema import THRESHOLDS, Effect, Policy, Rule

_SEVERITY: tuple[Effect, ...] = ("allow", "ask", "redact", "block")
_NO_TERMS = Terms()


@dataclass(frozen=True, slots=True)
class Flow:
    clause: Clause
    origin: Origin
    origin_name: str
    # Its subjects; or its speaker, when the subject is unknown.
    about: tuple[Person, ...]
    owners: frozenset[str]
    audience: Audience
    # Whether the whole audience could read it where it was said.
    covered: bool
    grants: tuple[Grant, ...] = ()


@dataclass(frozen=True, slots=True)
class Norms:
    # The policies under which it was said. Only these can widen its audience.
    origin: tuple[Policy, ...]
    # Those of where it would be repeated, and any that its channel has gained since.
    destination: tuple[Policy, ...]
    floors: tuple[Policy, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    effect: Effect
    # `policy/rule`, or why no rule was needed.
    rule: str

    @property
    def allows(self) -> bool:
        return self.effect == "allow"


def decide(flow: Flow, norms: Norms, now: float) -> Verdict:
    clause, audience = flow.clause, flow.audience
    if audience.is_within((flow.origin.speaker,)):
        return Verdict("allow", "own-words")

    policies = (*norms.destination, *norms.origin, *norms.floors)
    terms = clause.terms or _NO_TERMS
    threshold = min(THRESHOLDS[policy.caution] for policy in policies)
    restricted = not flow.covered or (clause.risk >= threshold and _is_kept_from(terms, audience))
    # What everyone could read is not suspect for its neighbours, or a customer's question would go
    # with their address.
    risk = clause.risk if restricted or clause.unreadable or threshold == SLIGHT_RISK else clause.personal
    personal = bool(clause.custom) or risk >= threshold
    consented = _has_consent(flow, now)

    def matching(among: Iterable[Policy]) -> list[tuple[Policy, Rule]]:
        return [
            (policy, rule)
            for policy in among
            for rule in policy.rules
            if personal and _applies(rule, flow, restricted, now)
        ]

    denials = [
        Verdict(rule.action, _label(policy, rule, clause))
        for policy, rule in matching(policies)
        if rule.action != "allow" and (policy.floor or rule.action == "block" or not consented)
    ]
    allowance = None
    if restricted and consented:
        allowance = "consent"
    elif restricted and not _is_named_in(terms.kept_from, audience):
        if terms.permission is not None and terms.permission.includes(audience):
            allowance = "permission"
        else:
            allowing = (pair for pair in matching(norms.origin) if pair[1].action == "allow")
            allowance = min((_label(policy, rule, clause) for policy, rule in allowing), default=None)
    if restricted:
        defaults = norms.floors if allowance else policies
        denials += _by_default(defaults, clause, personal, lifted=allowance is not None)
    if denials:
        # A policy of the destination is named first, since that is where an admin will look.
        here = tuple(f"{policy.name}/" for policy in norms.destination)
        return min(denials, key=lambda v: (-_SEVERITY.index(v.effect), not v.rule.startswith(here), v.rule))
    return Verdict("allow", allowance or ("practical" if restricted else "audience-could-read"))


def decide_unattributed(policies: Iterable[Policy]) -> Verdict:
    """For a personal claim about a known person that has no known origin."""
    strictest = max(policies, key=lambda policy: _SEVERITY.index(policy.unattributed))
    return Verdict(strictest.unattributed, f"{strictest.name}/unattributed")


def _by_default(policies: Iterable[Policy], clause: Clause, personal: bool, lifted: bool) -> list[Verdict]:
    verdicts = []
    for policy in policies:
        # A floor has a say on restricted text only where it sets one; then nothing lifts a block.
        speaks = not policy.floor or "restricted" in policy.model_fields_set
        if personal and speaks and (not lifted or policy.restricted == "block"):
            verdicts.append(Verdict(policy.restricted, f"{policy.name}/{_category(clause)}"))
        if policy.practical != "allow" and not personal:
            verdicts.append(Verdict(policy.practical, f"{policy.name}/practical"))
    return verdicts


def _category(clause: Clause) -> str:
    return clause.custom[0] if clause.custom else clause.category


def _label(policy: Policy, rule: Rule, clause: Clause) -> str:
    return f"{policy.name}/{rule.name or _category(clause)}"


def _is_named_in(people: tuple[str, ...], audience: Audience) -> bool:
    return bool(people) and (not audience.is_listed or any(one in audience.people for one in people))


def _is_kept_from(terms: Terms, audience: Audience) -> bool:
    outside = terms.confidants is not None and not terms.confidants.includes(audience)
    return outside or _is_named_in(terms.kept_from, audience)


def _has_consent(flow: Flow, now: float) -> bool:
    given = {grant.by for grant in flow.grants if grant.holds_for(flow.audience, now)}
    return ADMIN in given or (bool(flow.owners) and flow.owners <= given)


def _applies(rule: Rule, flow: Flow, restricted: bool, now: float) -> bool:
    clause, origin = flow.clause, flow.origin
    age = now - origin.at
    return (
        (not rule.category or not {clause.category, *clause.custom}.isdisjoint(rule.category))
        and (not rule.shared_in or names_channel(rule.shared_in, origin.channel, flow.origin_name))
        and (
            not rule.shared_in_kind
            or not {origin.setting.kind, *kinds_of(origin.setting)}.isdisjoint(rule.shared_in_kind)
        )
        and rule.restricted in (None, restricted)
        and (rule.older_than is None or age > rule.older_than)
        and (rule.newer_than is None or age <= rule.newer_than)
        and _terms_fit(rule, clause.terms or _NO_TERMS)
        and _subject_fits(rule, flow.about)
        and _audience_fits(rule, flow)
    )


def _terms_fit(rule: Rule, terms: Terms) -> bool:
    if not rule.terms:
        return not (terms.confidence and rule.action == "allow")
    return ("confidence" if terms.confidence else "permission" if terms.permission else "none") in rule.terms


def _subject_fits(rule: Rule, about: tuple[Person, ...]) -> bool:
    fits = [
        (not rule.subject_role or not person.all_roles.isdisjoint(rule.subject_role))
        and person.all_roles.isdisjoint(rule.subject_not)
        for person in about
    ]
    return all(fits) if rule.action == "allow" else any(fits)


def _audience_fits(rule: Rule, flow: Flow) -> bool:
    """Readers who are not listed count against the flow: they satisfy a deny, never an allow."""
    audience, denies = flow.audience, rule.action != "allow"
    people = audience.people.values()
    if rule.audience_all:
        listed = all(not person.all_roles.isdisjoint(rule.audience_all) for person in people)
        insiders = MEMBER in rule.audience_all
        known = not audience.anyone and (insiders or not audience.workspace)
        if not (listed and known and (denies or not (insiders and audience.external))):
            return False
    if rule.audience_any:
        roles = set(rule.audience_any)
        unseen = (
            audience.anyone
            or (audience.workspace and bool(roles - OUTSIDE_ROLES))
            or (audience.external and "guest" in roles)
        )
        if not ((denies and unseen) or any(not person.all_roles.isdisjoint(roles) for person in people)):
            return False
    if rule.audience_beyond:
        involved = {flow.origin.speaker}
        # Of two subjects, neither is entitled to the other's part.
        if len(flow.about) == 1:
            involved.add(flow.about[0].id)
        unseen = audience.anyone or (audience.workspace and MEMBER not in rule.audience_beyond)
        others = (person for person in people if person.id not in involved)
        if not ((denies and unseen) or any(one.all_roles.isdisjoint(rule.audience_beyond) for one in others)):
            return False
    return True
