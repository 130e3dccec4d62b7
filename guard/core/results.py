"""What the guard answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Action = Literal["allow", "redact", "block"]
# For how many seconds withheld words are kept, unless the guard is told otherwise.
KEEP_WITHHELD = 3 * 86_400
_SEVERITY: tuple[Action, ...] = ("allow", "redact", "block")


def strictest(actions: Iterable[Action]) -> Action:
    return max(actions, key=_SEVERITY.index, default="allow")


@dataclass(frozen=True, slots=True)
class Finding:
    """A withheld span of the input. It is for the operator: never show it to the audience."""

    start: int
    end: int
    category: str
    subject: str | None
    rule: str
    # `ask` withholds like `redact`, and lets the owner be asked.
    effect: Literal["redact", "block", "ask"] = "redact"
    # Where it came from, when that is known.
    disclosure: str | None = None
    shared_by: str | None = None
    shared_in: str | None = None
    # Opaque, for corrections: what near copies of its words share, and where the words are briefly kept.
    likeness: str | None = field(default=None, repr=False, compare=False)
    excerpt: str | None = field(default=None, repr=False, compare=False)
    # Neutral words stand in its place, since the sentence needs something there.
    phrase: bool = False


@dataclass(frozen=True, slots=True)
class Decision:
    action: Action
    text: str
    id: str
    findings: tuple[Finding, ...] = ()
    # In shadow mode the action is `allow`, and the findings say what would have been withheld.
    shadow: bool = False


@dataclass(frozen=True, slots=True)
class AuditRecord:
    """One decision, with no one's words in it."""

    id: str
    at: float
    stage: Literal["prompt", "reply", "admin"]
    channel: str
    speaker: str
    audience: tuple[str, ...]
    # Whether the audience also held the whole workspace, or anyone.
    reach: Literal["listed", "workspace", "anyone"]
    # What was done, or in shadow mode would have been. For the admin stage, the operation's name.
    action: str
    policies: tuple[str, ...] = ()
    policy_revision: str = ""
    findings: tuple[Finding, ...] = ()
    shadow: bool = False
    # For the admin stage: which admin, if they signed in by name; and the decision or version acted on.
    admin: str = ""
    concerns: str = ""
    # As stored, a large audience leaves out the channel's members, and this is the epoch that had them.
    roster: int | None = None
