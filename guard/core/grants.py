"""Who an owner has agreed may hear something."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from guard.core.audience import Audience

# Stands for the admin, who decides where a subject must not be asked.
ADMIN = ""


@dataclass(frozen=True, slots=True)
class Circle:
    """A set of listeners, fixed when it was named: it does not stretch to later joiners."""

    people: frozenset[str] = frozenset()
    # Public channels whose passers-by the owner accepted too.
    open_channels: frozenset[str] = frozenset()
    # Every full member of the workspace.
    workspace: bool = False

    def includes(self, audience: "Audience") -> bool:
        if audience.anyone:
            return False
        if audience.workspace and not (self.workspace or audience.channel in self.open_channels):
            return False
        insiders = self.workspace and not audience.external
        return all(
            person.id in self.people or (insiders and not person.is_outsider)
            for person in audience.people.values()
        )


@dataclass(frozen=True, slots=True)
class Grant:
    id: str
    disclosure: str
    # One of the disclosure's owners, or ADMIN.
    by: str
    circle: Circle
    at: float
    # When set, the grant holds in this channel only.
    channel: str | None = None
    expires: float | None = None

    def holds_for(self, audience: "Audience", now: float) -> bool:
        return (
            (self.expires is None or now < self.expires)
            and self.channel in (None, audience.channel)
            and self.circle.includes(audience)
        )
