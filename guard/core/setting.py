"""What kind of place a channel is."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["dm", "private", "public", "external"]
History = Literal["visible", "hidden"]


@dataclass(frozen=True, slots=True)
class Setting:
    """What decides a channel's policy."""

    kind: Kind
    history: History = "visible"
    policy: str | None = None

    @property
    def is_open(self) -> bool:
        """Whether every full member of the workspace can read along."""
        return (self.kind, self.history) == ("public", "visible")

    @property
    def shows_past(self) -> bool:
        """Whether a joiner can read what was said before."""
        return self.history == "visible" and self.kind != "dm"

    def is_read_like(self, other: "Setting") -> bool:
        return (self.kind, self.history) == (other.kind, other.history)
