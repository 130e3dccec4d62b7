"""The closed vocabulary of a policy file."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from guard.disclosures import SLIGHT_RISK

Effect = Literal["allow", "redact", "block", "ask"]
Caution = Literal["low", "normal", "high", "highest"]
ChannelKind = Literal["dm", "private", "public", "external", "meeting"]

# The risk from which a clause counts as personal.
THRESHOLDS: dict[Caution, float] = {"low": 0.5, "normal": 0.25, "high": 0.18, "highest": SLIGHT_RISK}
NOTICE = "I can't share that here."

_UNITS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_DURATION = r"^(\d{1,6}) ?(m|minutes?|h|hours?|d|days?|w|weeks?|y|years?)$"


def seconds(duration: object) -> float:
    match = re.match(_DURATION, str(duration).strip().lower())
    if not match:
        raise ValueError("write a length of time such as 12h, 30d, 6w or 1y")
    return int(match[1]) * _UNITS[match[2][0]]


Duration = Annotated[
    float, BeforeValidator(seconds), WithJsonSchema({"type": "string", "pattern": _DURATION})
]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rule(_Model):
    """Applies when all its conditions hold. A list holds when any one of its items does."""

    action: Effect
    name: str = ""
    category: tuple[str, ...] = Field((), description="Kinds of personal information. Default: all.")
    subject_role: tuple[str, ...] = Field((), description="It is about someone with one of these roles.")
    subject_not: tuple[str, ...] = Field((), description="It is about someone with none of these roles.")
    shared_in: tuple[str, ...] = Field((), description="Ids or name patterns of where it was said.")
    shared_in_kind: tuple[ChannelKind, ...] = Field((), description="The kind of channel it was said in.")
    audience_all: tuple[str, ...] = Field((), description="Every reader has one of these roles.")
    audience_any: tuple[str, ...] = Field((), description="Some reader has one of these roles.")
    audience_beyond: tuple[str, ...] = Field(
        (), description="Some reader, other than its speaker and subject, has none of these roles."
    )
    terms: tuple[Literal["none", "confidence", "permission"], ...] = Field(
        (), description="How it was shared. An allow rule covers a confidence only if it says so."
    )
    restricted: bool | None = Field(None, description="Some reader could not read it where it was said.")
    older_than: Duration | None = None
    newer_than: Duration | None = None


class Category(_Model):
    """A category of the organisation's own."""

    patterns: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


class Policy(_Model):
    """A policy. Once loaded, it holds everything it inherited."""

    name: str = ""
    description: str = ""
    extends: str | None = None
    floor: bool = Field(False, description="Applies to every channel, and nothing can loosen it.")
    channels: tuple[str, ...] = Field((), description="Channel ids or name patterns to bind to.")
    kinds: tuple[ChannelKind, ...] = Field((), description="Kinds of channel it is the default for.")
    restricted: Literal["redact", "block", "ask"] = Field(
        "redact", description="For personal text that some reader could not read where it was said."
    )
    practical: Literal["allow", "redact", "block"] = Field(
        "allow", description="For such text when it is not personal."
    )
    unattributed: Literal["allow", "redact", "block"] = Field(
        "redact", description="For personal text about a known person, with no known origin."
    )
    caution: Caution = "normal"
    notice: str = Field(NOTICE, min_length=1)
    retention: Duration | None = None
    shadow: bool = False
    categories: dict[str, Category] = {}
    rules: tuple[Rule, ...] = ()
