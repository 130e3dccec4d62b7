"""Parts of a document that are known only once its text has been judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Stands for a member or an item that is left out.
OMIT: Any = object()


@dataclass(frozen=True, slots=True)
class Later:
    resolve: Callable[[], Any]


def settle(value: Any) -> Any:
    """The value with each `Later` resolved. Objects and lists lose what is `OMIT`; tuples keep it."""
    if isinstance(value, Later):
        return value.resolve()
    if isinstance(value, dict):
        return {key: item for key, part in value.items() if (item := settle(part)) is not OMIT}
    if isinstance(value, list):
        return [item for part in value if (item := settle(part)) is not OMIT]
    return tuple(map(settle, value)) if isinstance(value, tuple) else value


def then(value: Any, finish: Callable[[Any], Any]) -> Later:
    return Later(lambda: finish(settle(value)))


def only_if(condition: Any, value: Any) -> Later:
    return Later(lambda: settle(value) if settle(condition) else OMIT)
