"""People and their roles."""

from dataclasses import dataclass

ASSISTANT = "assistant"
OUTSIDE_ROLES = frozenset({"guest", "customer"})
# Everyone who is not an outsider has this role without being given it.
MEMBER = "member"


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str = ""
    roles: frozenset[str] = frozenset()
    aliases: tuple[str, ...] = ()

    @property
    def is_outsider(self) -> bool:
        return not self.roles.isdisjoint(OUTSIDE_ROLES)

    @property
    def all_roles(self) -> frozenset[str]:
        return self.roles - {MEMBER} if self.is_outsider else self.roles | {MEMBER}
