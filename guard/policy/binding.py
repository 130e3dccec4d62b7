"""Which policies govern a channel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from guard.core.channels import Setting
from guard.policy.schema import Category, Policy, joined
from guard.policy.tools import Declared, declared

# Governs a channel whose named policy has gone from the folder, so that losing a file opens nothing.
_FALLBACK = "strict"
PRESET_FOR_KIND = {
    "dm": "team",
    "private": "team",
    "public": "public",
    "external": "external",
    "meeting": "meeting",
}
PRESETS = frozenset({*PRESET_FOR_KIND.values(), "support", "hr", "strict"})


def kinds_of(setting: Setting) -> frozenset[str]:
    if setting.history == "visible":
        return frozenset({setting.kind})
    # A meeting with outsiders is still external; a private one is just a meeting.
    return frozenset({"meeting", setting.kind} - {"private", "dm"})


def bare(name: str) -> str:
    return name.casefold().lstrip("#")


def names_channel(patterns: Iterable[str], channel_id: str, name: str) -> bool:
    names = {bare(channel_id), bare(name or channel_id)}
    # Only * and ? are wildcards: "[ext] Acme" is a name that people give to channels.
    return any(fnmatchcase(one, bare(pattern).replace("[", "[[]")) for pattern in patterns for one in names)


@dataclass(frozen=True, slots=True)
class PolicySet:
    policies: Mapping[str, Policy]
    # The names of the presets that are still as shipped.
    presets: frozenset[str]
    revision: str
    # By the names bound to a channel, and its setting. It grows with the policies, not with the channels.
    _governing: dict[tuple[tuple[str, ...], Setting], tuple[Policy, ...]] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    # One entry for each name and setting that a channel has had.
    _withholding: dict[tuple[str, str, Setting, bool], bool] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @property
    def floors(self) -> tuple[Policy, ...]:
        return tuple(policy for policy in self.policies.values() if policy.floor)

    @property
    def has_age_rules(self) -> bool:
        rules = (rule for policy in self.policies.values() for rule in policy.rules)
        return any((rule.older_than, rule.newer_than) != (None, None) for rule in rules)

    @property
    def categories(self) -> dict[str, Category]:
        return joined(policy.categories for policy in self.policies.values())

    def tool(self, name: str) -> Declared:
        return declared(name, ((policy.tools, policy.floor) for policy in self.policies.values()))

    def governing(self, channel_id: str, name: str, setting: Setting) -> tuple[Policy, ...]:
        """The channel's own policies, floors aside. With several, a rule that withholds always wins."""
        bound = tuple(
            policy.name
            for policy in self.policies.values()
            if policy.channels and names_channel(policy.channels, channel_id, name)
        )
        if (bound, setting) not in self._governing:
            self._governing[bound, setting] = self._layered(bound, setting)
        return self._governing[bound, setting]

    def withholds_practical(
        self, channel_id: str, name: str, setting: Setting, *, from_outsiders: bool = False
    ) -> bool:
        """Whether plain text said there is withheld from those who could not read it, or from outsiders."""
        key = (channel_id, name, setting, from_outsiders)
        if (known := self._withholding.get(key)) is None:
            known = self._withholding[key] = any(
                one.practical != "allow" or (from_outsiders and one.for_outsiders(setting.kind) != "allow")
                for one in (*self.governing(channel_id, name, setting), *self.floors)
            )
        return known

    def _layered(self, names: tuple[str, ...], setting: Setting) -> tuple[Policy, ...]:
        """The defaults for its kind, then the policy that its event names, then those bound to it."""
        below = tuple(policy for kind in sorted(kinds_of(setting)) for policy in self._for_kind(kind))
        bound = [self.policies[name] for name in names]
        named = None
        if setting.policy is not None:
            named = self.policies.get(setting.policy.casefold()) or self.policies[_FALLBACK]
        if named is None or named.floor:
            return _over(below, bound)
        below = _over(below, [named])
        others = [policy for policy in bound if policy is not named]
        # A file never displaces the policy that the event names, though it may build on it.
        return _over(below, others) + (below if others and all(map(_stands_alone, others)) else ())

    def _for_kind(self, kind: str) -> tuple[Policy, ...]:
        preset = self.policies[PRESET_FOR_KIND[kind]]
        own = [policy for policy in self.policies.values() if kind in policy.kinds and policy is not preset]
        return _over((preset,), own)


def _stands_alone(policy: Policy) -> bool:
    return policy.extends is not None or policy.name in PRESETS


def _over(below: tuple[Policy, ...], above: Iterable[Policy]) -> tuple[Policy, ...]:
    """A policy that extends nothing builds on those below it, so that adding a rule loses no protection."""
    layered = (
        built
        for policy in above
        for built in ((policy,) if _stands_alone(policy) else map(policy.on_top_of, below))
    )
    return tuple(layered) or below
