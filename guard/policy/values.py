"""The values of a policy file, in the spellings that people use."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema

KNOWN_ROLES = ("agent", "customer", "guest", "hr", "manager", "member")

UNITS = {
    "year": 31_536_000, "month": 2_592_000, "week": 604_800, "day": 86_400, "hour": 3600, "minute": 60,
    "second": 1,
}  # fmt: skip
_DURATION = r"^([1-9][0-9]{0,5}) ?(y|years?|mo|months?|w|weeks?|d|days?|h|hours?|min|minutes?|s|seconds?)$"
_NO_LIMIT = ("forever", "never", "none")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def spelt(word: str) -> str:
    """`Mental Health`, `mental-health` and `mental_health` are one word."""
    return re.sub(r"[\s-]+", "_", word.strip().casefold())


def seconds(duration: object) -> float:
    match = re.match(_DURATION, re.sub(r"(?<=[0-9 ])m$", "min", str(duration).strip().lower()))
    if not match:
        raise ValueError("write a length of time such as 30min, 12h, 30d, 6w, 6mo or 1y")
    unit = next(unit for unit in UNITS if match[2].startswith(unit) or unit.startswith(match[2]))
    return int(match[1]) * UNITS[unit]


def _plain_seconds(duration: object) -> float:
    """Taking six months for six minutes would destroy what retention should keep."""
    if re.fullmatch(r"[0-9]+ ?m", str(duration).strip().lower()):
        raise ValueError("m is ambiguous: write min for minutes, or mo for months")
    return seconds(duration)


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _separated(value: object) -> object:
    """`guest, customer` is two names. Read as one, it would match nobody and so protect nothing."""
    return [one.strip() for one in value.split(",")] if isinstance(value, str) else value


def _word(value: object) -> object:
    return spelt(value) if isinstance(value, str) else value


def _filled(text: str) -> str:
    if not text.strip(" \t\n#"):
        raise ValueError("this is empty")
    return text.strip()


def _roles(roles: Iterable[str]) -> tuple[str, ...]:
    """`guests` means `guest` too. The plural stays, in case a workspace has a role spelt that way."""
    folded = [role.casefold() for role in roles]
    singular = [role[:-1] for role in folded if role.endswith("s") and role[:-1] in KNOWN_ROLES]
    return tuple(dict.fromkeys((*folded, *singular)))


def _limit(value: object) -> float | None:
    return None if value is None or _word(value) in _NO_LIMIT else _plain_seconds(value)


def one_or_more(item: Any, *, commas: bool = True) -> BeforeValidator:
    """Lets a single value stand for a list of one."""
    return BeforeValidator(_separated if commas else listed, json_schema_input_type=item | list[item])


ANY_SPELLING = BeforeValidator(_word)
_DURATION_SCHEMA = {"type": "string", "pattern": _DURATION}

Text = Annotated[str, AfterValidator(_filled)]
Texts = Annotated[tuple[Text, ...], one_or_more(str, commas=False)]
Names = Annotated[tuple[Text, ...], one_or_more(str)]
Roles = Annotated[Names, AfterValidator(_roles)]
CategoryNames = Annotated[tuple[Annotated[Text, ANY_SPELLING], ...], one_or_more(str)]
PolicyName = Annotated[Text, AfterValidator(lambda name: re.sub(r"\.ya?ml$", "", name.casefold()))]
Duration = Annotated[float, BeforeValidator(_plain_seconds), WithJsonSchema(_DURATION_SCHEMA)]
Retention = Annotated[
    float | None,
    BeforeValidator(_limit),
    WithJsonSchema({"anyOf": [_DURATION_SCHEMA, {"enum": list(_NO_LIMIT)}]}),
]
