"""Which policies govern a channel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from guard.channels import Setting
from guard.policy.schema import Category, Policy

# Governs a channel whose named policy has gone from the folder, so that losing a file opens nothing.
_FALLBACK = "strict"


def kinds_of(setting: Setting) -> frozenset[str]:
    if setting.history == "visible":
        return frozenset({setting.kind})
    # A meeting with outsiders is still external; a private one is just a meeting.
    return frozenset({"meeting", setting.kind} - {"private", "dm"})


def names_channel(patterns: Iterable[str], channel_id: str, name: str) -> bool:
    names = {channel_id.casefold().lstrip("#"), (name or channel_id).casefold().lstrip("#")}
    return any(fnmatchcase(one, pattern.casefold().lstrip("#")) for pattern in patterns for one in names)


@dataclass(frozen=True, slots=True)
class PolicySet:
    policies: Mapping[str, Policy]
    # The names that are still as shipped. A user's default for a kind of channel replaces theirs.
    presets: frozenset[str]
    revision: str

    @property
    def floors(self) -> tuple[Policy, ...]:
        return tuple(policy for policy in self.policies.values() if policy.floor)

    @property
    def categories(self) -> dict[str, Category]:
        return {name: one for policy in self.policies.values() for name, one in policy.categories.items()}

    def governing(self, channel_id: str, name: str, setting: Setting) -> tuple[Policy, ...]:
        """The channel's own policies, floors aside. With several, the strictest outcome wins."""
        bound = [one for one in self.policies.values() if names_channel(one.channels, channel_id, name)]
        if setting.policy is not None:
            named = self.policies.get(setting.policy.casefold()) or self.policies[_FALLBACK]
            return (named, *(policy for policy in bound if policy is not named))
        if bound:
            return tuple(bound)
        defaults: dict[str, Policy] = {}
        for kind in sorted(kinds_of(setting)):
            for_kind = [policy for policy in self.policies.values() if kind in policy.kinds]
            own = [policy for policy in for_kind if policy.name not in self.presets]
            defaults.update((policy.name, policy) for policy in own or for_kind)
        return tuple(defaults.values()) or (self.policies["team"],)
