"""What one check found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_MOST_NAMED = 10


@dataclass(frozen=True, slots=True)
class Diagnosis:
    # `fail` stops the guard from working or protecting; `warn` may, or could not be told.
    status: Literal["ok", "warn", "fail", "skip"]
    subject: str
    found: str
    fix: str = ""


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
