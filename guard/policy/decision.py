"""The decision: may this clause reach this audience? One pure function over immutable values.

Both ends count and a deny always wins, so the order of rules and of policies is irrelevant. Every
condition that withholds holds for any larger audience too, so one more reader never reveals more.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from guard.core.audience import Audience
from guard.core.beliefs import SLIGHT_RISK
from guard.core.grants import ADMIN, Grant
from guard.core.messages import Clause, Origin, Terms
from guard.core.people import MEMBER, OUTSIDE_ROLES, Person
from guard.policy.binding import kinds_of, names_channel
from guard.policy.schema import SEVERITY, THRESHOLDS, Effect, Policy, Rule

# Sure of one of these, the reader outweighs a match with an allowed category of the organisation's own.
_SENSITIVE = frozenset(
    {
        "health",
        "mental_health",
        "pregnancy",
        "sexuality_gender",
        "religion",
        "politics",
        "immigration",
        "legal",
    }
)
_SURE = 0.5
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
    # Whether it would reach, in another channel, someone from outside who could not read it.
    to_new_outsider: bool = False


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

    own = (*norms.destination, *norms.origin)
    policies = (*own, *norms.floors)
    threshold = min(THRESHOLDS[policy.caution] for policy in policies if policy.has_say_on("caution"))
    kept = clause.risk >= threshold and _is_kept_from(clause.terms or _NO_TERMS, audience)
    restricted = kept or not flow.covered
    # What everyone could read is not suspect for its neighbours, or a customer's question would go
    # with their address.
    risk = clause.risk if restricted or clause.unreadable or threshold == SLIGHT_RISK else clause.personal
    personal = bool(clause.custom) or risk >= threshold
    consented = _has_consent(flow, now)

    denials = [
        verdict
        for policy in policies
        for verdict in _denials(policy, flow, personal, restricted, now)
        if not (consented and _yields_to_consent(policy, verdict))
    ]
    allowance = "audience-could-read"
    if restricted:
        lifted = "consent" if consented else _allowance(flow, norms, now)
        allowance = lifted or "practical"
        defaults = [] if lifted else [_by_default(policy, clause, personal) for policy in own]
        if not lifted:
            # Personal text is already withheld under its own name, unless this says to block.
            outside = (one for policy in norms.origin for one in _for_outsiders(policy, flow))
            defaults += (one for one in outside if not personal or one.effect == "block")
        # Asking withholds as much as the usual default does, and one end is enough to want it.
        asks = personal and any(verdict.effect == "ask" for verdict in (*denials, *defaults))
        denials += (one for one in defaults if not (one.allows or (asks and one.effect == "redact")))
    # A policy of the destination is named first, since that is where an admin will look.
    here = tuple(f"{policy.name}/" for policy in norms.destination) if denials else ()
    return min(
        denials,
        key=lambda verdict: (
            -SEVERITY.index(verdict.effect),
            not verdict.rule.startswith(here),
            verdict.rule,
        ),
        default=Verdict("allow", allowance),
    )


def allows_what_was_heard(norms: Norms) -> bool:
    """Whether `decide` allows every clause that all could read and that has no terms: the commonest case."""
    return not any(policy.rules for policy in (*norms.origin, *norms.destination, *norms.floors))


def decide_unattributed(policies: Iterable[Policy]) -> Verdict:
    """For a personal claim about a particular person that has no known origin."""
    speaking = (policy for policy in policies if policy.has_say_on("unattributed"))
    strictest = max(speaking, key=lambda policy: SEVERITY.index(policy.unattributed))
    return Verdict(strictest.unattributed, f"{strictest.name}/unattributed")


def _denials(policy: Policy, flow: Flow, personal: bool, restricted: bool, now: float) -> Iterator[Verdict]:
    """Those that no allow rule can lift: its rules, and for a floor its settings too."""
    for rule in policy.rules if personal else ():
        if rule.action != "allow" and _applies(rule, flow, restricted, now):
            yield Verdict(rule.action, _label(policy, rule))
    if policy.floor and restricted:
        if personal and policy.has_say_on("restricted"):
            yield _by_default(policy, flow.clause, personal)
        # Personal text too, or it would travel further than practical text.
        if policy.practical != "allow":
            yield Verdict(policy.practical, f"{policy.name}/practical")
        yield from _for_outsiders(policy, flow)


def _for_outsiders(policy: Policy, flow: Flow) -> Iterator[Verdict]:
    if flow.to_new_outsider and (effect := policy.for_outsiders(flow.origin.setting.kind)) != "allow":
        yield Verdict(effect, f"{policy.name}/outsiders")


def _yields_to_consent(policy: Policy, verdict: Verdict) -> bool:
    return verdict.effect == "ask" or (verdict.effect == "redact" and not policy.floor)


def _allowance(flow: Flow, norms: Norms, now: float) -> str | None:
    """What, short of consent, lets restricted text reach this audience."""
    terms = flow.clause.terms or _NO_TERMS
    if _is_named_in(terms.kept_from, flow.audience):
        return None
    if terms.permission is not None and terms.permission.includes(flow.audience):
        return "permission"
    labels = (
        _label(policy, rule)
        for policy in norms.origin
        # A policy on trial opens nothing to a channel that is enforced.
        if not policy.shadow or all(one.shadow for one in norms.destination)
        for rule in policy.rules
        if rule.action == "allow" and _applies(rule, flow, True, now)
    )
    return min(labels, default=None)


def _by_default(policy: Policy, clause: Clause, personal: bool) -> Verdict:
    if not personal:
        return Verdict(policy.practical, f"{policy.name}/practical")
    return Verdict(
        policy.restricted, f"{policy.name}/{clause.custom[0] if clause.custom else clause.category}"
    )


def _label(policy: Policy, rule: Rule) -> str:
    return f"{policy.name}/{rule.name or 'rule'}"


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
        _category_fits(rule, clause)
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


def _category_fits(rule: Rule, clause: Clause) -> bool:
    if not rule.category:
        return True
    built_in, own = clause.category in rule.category, not set(clause.custom).isdisjoint(rule.category)
    if rule.action != "allow" or not clause.custom:
        return built_in or own
    # "My salary goes on chemotherapy" is more than salary; and an unsure category is only a best guess.
    if clause.personal >= _SURE:
        return built_in or (own and clause.category not in _SENSITIVE)
    return own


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
    if rule.audience_all and _reaches_beyond(rule.audience_all, flow.audience, {flow.origin.speaker}):
        return False
    if rule.audience_any and not _reaches_any(rule.audience_any, flow.audience):
        return False
    # Of two subjects, neither is entitled to the other's part.
    involved = {flow.origin.speaker, *(person.id for person in flow.about if len(flow.about) == 1)}
    return not rule.audience_beyond or _reaches_beyond(rule.audience_beyond, flow.audience, involved)


def _reaches_any(roles: tuple[str, ...], audience: Audience) -> bool:
    return (
        audience.anyone
        or (audience.workspace and not OUTSIDE_ROLES.issuperset(roles))
        or (audience.external and "guest" in roles)
        or any(not person.all_roles.isdisjoint(roles) for person in audience.people.values())
    )


def _reaches_beyond(roles: tuple[str, ...], audience: Audience, exempt: set[str]) -> bool:
    """Whether some reader may have none of the roles."""
    if audience.anyone or (audience.workspace and MEMBER not in roles):
        return True
    # In a channel shared with the outside, someone who was given no role may well be a guest.
    trusted = set(roles) - {MEMBER} if audience.external and "guest" not in roles else roles
    return any(
        person.all_roles.isdisjoint(trusted) for person in audience.people.values() if person.id not in exempt
    )
