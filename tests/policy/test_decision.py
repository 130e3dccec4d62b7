"""`decide` against a small reference evaluator, and the laws that both must obey.

The reference is written from docs/policies.md. It lists every possible reader, strangers included, and asks
about each in turn; it shares no code with `decide`.
"""

from dataclasses import dataclass, replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guard.core.audience import Audience
from guard.core.channels import Setting
from guard.core.grants import Circle, Grant
from guard.core.messages import Clause, Origin, Terms
from guard.core.people import Person
from guard.policy.decision import Flow, Norms, decide, decide_unattributed
from guard.policy.schema import THRESHOLDS, Policy, Rule

ORDER = ["allow", "ask", "redact", "block"]
ROLES = {
    "ana": {"member"},
    "bo": {"member"},
    "hal": {"member", "hr"},
    "max": {"member", "manager"},
    "mo": {"member", "manager", "hr"},
    "gus": {"guest"},
    "gil": {"guest", "manager"},
    "cy": {"customer"},
}
# Readers whom the guard has never been told of.
STAFF = {"?": {"member"}, "?hr": {"member", "hr"}, "?manager": {"member", "manager"}}
OUTSIDERS = {"?guest": {"guest"}, "?customer": {"customer"}}
ROLE_NAMES = ["member", "hr", "manager", "guest", "customer"]
PEOPLE = {name: Person(name, roles=frozenset(roles - {"member"})) for name, roles in ROLES.items()}
DAY = 86_400


@dataclass(frozen=True)
class World:
    origin: tuple = (Policy(name="there"),)
    destination: tuple = (Policy(name="here"),)
    floors: tuple = ()
    speaker: str = "ana"
    subjects: tuple = ("ana",)
    category: str = "health"
    custom: tuple = ()
    personal: float = 1.0
    risk: float = 1.0
    said_in: str = "ops"
    kind: str = "private"
    days: int = 0
    heard: frozenset = frozenset({"ana"})
    readers: frozenset = frozenset({"bo"})
    reach: str = "listed"
    confidence: bool = False
    kept_from: tuple = ()
    permitted: frozenset | None = None
    consented: frozenset | None = None


def has_new_outsider(world):
    unheard = world.readers - world.heard - {world.speaker}
    return world.reach == "anyone" or any(
        world.reach == "external" or "member" not in ROLES[name] for name in unheard
    )


def actual(world):
    readers = {} if world.reach == "anyone" else {name: PEOPLE[name] for name in world.readers}
    flags = {} if world.reach == "listed" else {world.reach: True}
    permission = None if world.permitted is None else Circle(world.permitted)
    clause = Clause(
        0, 1, world.personal, 0, world.risk, world.category, world.subjects, 1, 0, 0, (),
        terms=Terms(world.confidence, world.kept_from, permission=permission), custom=world.custom,
    )  # fmt: skip
    owners = frozenset({world.speaker, *world.subjects})
    flow = Flow(
        clause,
        Origin(world.said_in, world.speaker, 0, Setting(world.kind), 0),
        "",
        tuple(PEOPLE[name] for name in world.subjects),
        owners,
        Audience("there", readers, **flags),
        covered=world.reach in ("listed", "external") and world.readers <= world.heard | {world.speaker},
        grants=tuple(Grant("", "", by, Circle(world.consented), 0) for by in owners if world.consented),
        to_new_outsider=has_new_outsider(world),
    )
    return decide(flow, Norms(world.origin, world.destination, world.floors), world.days * DAY)


def reference(world):
    readers = {name: ROLES[name] for name in world.readers}
    readers |= {"workspace": STAFF, "anyone": STAFF | OUTSIDERS}.get(world.reach, {})
    if readers.keys() == {world.speaker}:
        return "allow"
    own = (*world.origin, *world.destination)
    cautions = [p.caution for p in own] + [p.caution for p in world.floors if "caution" in p.model_fields_set]
    threshold = min(THRESHOLDS[caution] for caution in cautions)
    kept = any(name in world.kept_from or (world.kept_from and name[0] == "?") for name in readers)
    restricted = not readers.keys() <= {world.speaker, *world.heard} or (kept and world.risk >= threshold)
    risk = world.risk if restricted or "highest" in cautions else world.personal
    personal = risk >= threshold or bool(world.custom)
    consent = readers.keys() <= (world.consented or set())

    effects = []
    for policy in (*own, *world.floors):
        said = [r.action for r in policy.rules if personal and holds(r, world, readers, restricted)]
        if policy.floor and restricted:
            said += [
                policy.practical,
                (has_new_outsider(world) and policy.outsiders) or "allow",
                *[policy.restricted] * (personal and "restricted" in policy.model_fields_set),
            ]
        waived = [] if not consent else ["ask"] if policy.floor else ["ask", "redact"]
        effects += [effect for effect in said if effect not in waived]
    enforced = not all(policy.shadow for policy in world.destination)
    openings = [
        r for p in world.origin if not (p.shadow and enforced) for r in p.rules if r.action == "allow"
    ]
    opened = readers.keys() <= (world.permitted or set()) or any(
        holds(r, world, readers, True) for r in openings
    )
    if restricted and not consent and (kept or not opened):
        defaults = [policy.restricted if personal else policy.practical for policy in own]
        if has_new_outsider(world):
            usual = "redact" if world.kind == "external" else "allow"
            outside = [policy.outsiders or usual for policy in world.origin]
            defaults += [one for one in outside if not personal or one == "block"]
        effects += ["ask" if one == "redact" and "ask" in effects + defaults else one for one in defaults]
    return max(effects, key=ORDER.index, default="allow")


def holds(rule, world, readers, restricted):
    allows, external = rule.action == "allow", world.reach == "external"
    categories = {world.category, *world.custom}
    if allows and world.custom:
        categories -= set(world.custom) if world.personal >= 0.5 and world.category == "health" else set()
        categories -= {world.category} if world.personal < 0.5 else set()

    def lacks(name, roles):
        doubted = {"member"} if external and "guest" not in roles else set()
        return not (readers[name] - doubted) & set(roles)

    def is_about(name):
        return (not rule.subject_role or ROLES[name] & set(rule.subject_role)) and not ROLES[name] & set(
            rule.subject_not
        )

    others = readers.keys() - {world.speaker}
    uninvolved = others - set(world.subjects if len(world.subjects) == 1 else ())
    present = set().union(*readers.values(), ["guest"] * external)
    terms = "confidence" if world.confidence else "none" if world.permitted is None else "permission"
    return all(
        [
            not rule.category or categories & set(rule.category),
            (all if allows else any)(map(is_about, world.subjects)),
            not rule.shared_in or world.said_in in rule.shared_in,
            not rule.shared_in_kind or world.kind in rule.shared_in_kind,
            terms in rule.terms if rule.terms else not (allows and world.confidence),
            restricted or not rule.restricted,
            rule.older_than is None or world.days * DAY > rule.older_than,
            rule.newer_than is None or world.days * DAY <= rule.newer_than,
            not rule.audience_any or present & set(rule.audience_any),
            not rule.audience_all or not any(lacks(name, rule.audience_all) for name in others),
            not rule.audience_beyond or any(lacks(name, rule.audience_beyond) for name in uninvolved),
        ]
    )


def some(random, items, most=2):
    return random.sample(sorted(items), random.randint(1, most))


def a_rule(random, actions=("allow", *ORDER)):
    action = random.choice(actions)
    conditions = {
        "category": some(random, ["health", "financial", "badge"]),
        "subject_role": some(random, ROLE_NAMES),
        "subject_not": some(random, ROLE_NAMES),
        "shared_in": some(random, ["ops", "sales"], 1),
        "shared_in_kind": some(random, ["dm", "private"], 1),
        "terms": some(random, ["none", "confidence", "permission"]),
        "older_than": "5d",
        "newer_than": "10d",
        "restricted": True,
    }
    chosen = dict(random.sample(list(conditions.items()), random.randint(0, 2)))
    for key in ("audience_all",) if action == "allow" else ("audience_any", "audience_beyond"):
        if random.random() < 0.6:
            chosen[key] = some(random, ROLE_NAMES)
    return Rule(action=action, name=f"r{random.randrange(100)}", **chosen)


def a_policy(random, floor=False):
    choices = {
        "restricted": ["redact", "ask", "block"],
        "practical": ["allow", "redact", "block"],
        "outsiders": ["allow", "redact", "block"],
        "caution": list(THRESHOLDS),
        "shadow": [not floor],
    }
    given_settings = {key: random.choice(values) for key, values in choices.items() if random.random() < 0.2}
    rules = [a_rule(random, ORDER[1:]) if floor else a_rule(random) for _ in range(random.randint(0, 3))]
    return Policy(name=f"p{random.randrange(100)}", floor=floor, rules=rules, **given_settings)


def a_world(random):
    personal, risk = sorted(random.choices([0, *THRESHOLDS.values(), 1, 1, 1, 1], k=2))

    def perhaps_a_circle():
        return frozenset(random.sample(sorted(ROLES), 7)) if random.random() < 0.2 else None

    return World(
        origin=tuple(a_policy(random) for _ in range(random.choice([1, 1, 2]))),
        destination=(a_policy(random),),
        floors=tuple(a_policy(random, floor=True) for _ in range(random.choice([0, 0, 1]))),
        speaker=random.choice(["ana", "hal", "cy"]),
        subjects=tuple(some(random, ROLES)),
        category=random.choice(["health", "financial"]),
        custom=random.choice([(), (), ("badge",)]),
        personal=personal,
        risk=risk,
        said_in=random.choice(["ops", "sales"]),
        kind=random.choice(["dm", "private", "external"]),
        days=random.choice([0, 5, 6, 10, 11]),
        heard=frozenset(some(random, ROLES, 8)),
        readers=frozenset(some(random, ROLES, 3)),
        reach=random.choice(["listed"] * 5 + ["workspace", "external", "anyone"]),
        confidence=random.random() < 0.2,
        kept_from=tuple(some(random, ROLES, 1)) if random.random() < 0.15 else (),
        permitted=perhaps_a_circle(),
        consented=perhaps_a_circle(),
    )


def law(test):
    """Runs a test on 3,000 seeded worlds. Drawing each field through Hypothesis would take far longer."""

    @settings(derandomize=True, deadline=None, database=None, max_examples=100)
    @given(st.integers(0, 2**32))
    def run(seed):
        random = Random(seed)
        for _ in range(30):
            test(a_world(random), random)

    return run


@law
def test_agrees_with_the_reference(world, random):
    assert actual(world).effect == reference(world), world


@law
def test_order_is_irrelevant(world, random):
    def shuffled(policies):
        mixed = [p.model_copy(update={"rules": random.sample(p.rules, len(p.rules))}) for p in policies]
        return tuple(reversed(mixed))

    ends = {end: shuffled(getattr(world, end)) for end in ("origin", "destination", "floors")}
    assert actual(replace(world, **ends)) == actual(world), world


@law
def test_adding_a_deny_never_reveals_more(world, random):
    end = random.choice(["origin", "destination", "floors"])
    if end == "floors":
        stricter = replace(world, floors=(*world.floors, a_policy(random, floor=True)))
    else:
        first, *rest = getattr(world, end)
        first = first.model_copy(update={"rules": (*first.rules, a_rule(random, ORDER[1:]))})
        stricter = replace(world, **{end: (first, *rest)})
    assert actual(world).allows or not actual(stricter).allows, stricter


@law
def test_a_larger_audience_never_reveals_more(world, random):
    reach = random.choice(["listed", "workspace", "external", "anyone"]) if world.reach == "listed" else None
    larger = replace(world, readers=world.readers | set(some(random, ROLES)), reach=reach or world.reach)
    assert actual(world).allows or not actual(larger).allows, (world, larger)


@law
def test_no_channel_policy_loosens_a_floor(world, random):
    lenient = Policy(
        name="lenient",
        caution="low",
        rules=[Rule(action="allow", terms=["none", "confidence", "permission"])],
    )
    under_the_floor_alone = replace(world, origin=(lenient,), destination=(lenient,), kept_from=())
    assert actual(under_the_floor_alone).allows or not actual(world).allows, world


def test_the_random_worlds_reach_every_outcome():
    random = Random(0)
    verdicts = [actual(a_world(random)) for _ in range(1000)]
    assert all(sum(one.effect == effect for one in verdicts) > 50 for effect in ORDER)
    grounds = {one.rule[:1] if "/" in one.rule else one.rule for one in verdicts if one.allows}
    assert grounds == {"own-words", "audience-could-read", "practical", "consent", "permission", "p"}


@pytest.mark.parametrize(
    ("policy", "without", "with_consent"),
    [
        (Policy(restricted="block"), "block", "allow"),
        (Policy(restricted="ask"), "ask", "allow"),
        (Policy(rules={"action": "ask"}), "ask", "allow"),
        (Policy(rules={"action": "redact"}), "redact", "allow"),
        (Policy(rules={"action": "block"}), "block", "block"),
        (Policy(floor=True), "redact", "allow"),
        (Policy(floor=True, restricted="ask"), "ask", "allow"),
        (Policy(floor=True, rules={"action": "ask"}), "ask", "allow"),
        (Policy(floor=True, restricted="redact"), "redact", "redact"),
        (Policy(floor=True, rules={"action": "redact"}), "redact", "redact"),
    ],
)
def test_what_consent_overrides(policy, without, with_consent):
    world = World(floors=(policy,)) if policy.floor else World(destination=(policy,))
    assert actual(world).effect == without
    assert actual(replace(world, consented=frozenset({"bo"}))).effect == with_consent


def test_allowing_an_own_category_does_not_release_a_diagnosis_beside_it():
    world = World(origin=(Policy(rules={"action": "allow", "category": "salary"}),), custom=("salary",))
    assert actual(replace(world, category="financial")).allows
    assert not actual(replace(world, category="health")).allows


def test_only_the_origin_can_allow():
    allowing = (Policy(name="open", rules={"action": "allow"}),)
    assert actual(World(origin=allowing)).allows
    assert not actual(World(destination=allowing)).allows


def test_a_floor_has_a_say_on_unattributed_text_only_if_it_names_the_setting():
    lenient = Policy(name="lenient", unattributed="allow")
    assert decide_unattributed([lenient, Policy(floor=True)]).allows
    floor = Policy(name="base", floor=True, unattributed="redact")
    assert decide_unattributed([lenient, floor]).rule == "base/unattributed"
