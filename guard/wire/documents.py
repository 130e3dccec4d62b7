"""Strict JSON, and checks of its shape. No error here quotes its input."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from guard.core.errors import InvalidInput

Object = dict[str, Any]

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOKEN = re.compile(r"[\w.:/$#=-]{0,200}", re.ASCII)
_SEALED = re.compile(r"[\w+/=.:-]*", re.ASCII)


def parse(raw: bytes, max_depth: int = 64) -> Any:
    """Refuses whatever two parsers could read differently."""
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        raise InvalidInput(f"the body is not valid UTF-8 (byte {error.start})") from None
    value = parse_text(text, max_depth)
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InvalidInput("the body holds an unpaired surrogate, which is not valid Unicode") from None
    return value


def parse_text(text: str, max_depth: int = 64) -> Any:
    too_deep = InvalidInput(f"the JSON is past the nesting limit of {max_depth}", code="too_deep")
    try:
        value = json.loads(text, object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"the body is not valid JSON (line {error.lineno}, column {error.colno})"
        ) from None
    except ValueError:
        raise InvalidInput("the body is not valid JSON: a number is not finite, or too long") from None
    if _is_deeper(value, max_depth):
        raise too_deep
    return value


def dump(value: object) -> bytes:
    # ASCII only, so that no client's line splitter can cut an event at U+2028.
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def mend(text: str) -> str:
    """Joins surrogate pairs, and replaces the unpaired ones."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def as_object(value: object, where: str) -> Object:
    if not isinstance(value, dict):
        raise InvalidInput(f"{where} must be a JSON object")
    return value


def as_objects(value: object, where: str) -> list[Object]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InvalidInput(f"{where} must be a list of objects")
    return value


def as_string(value: object, where: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InvalidInput(f"{where} must be a string")
    return value


def texts_of(parts: Sequence[Object], key: str = "text") -> list[str]:
    return [as_string(part.get(key), f"a part's {key}") for part in parts]


def kind_of(value: Object, default: str = "") -> str:
    return as_string(value.get("type"), "type") or default


def index_of(value: Object, key: str = "index") -> int:
    index = value.get(key) or 0
    if not isinstance(index, int):
        raise InvalidInput(f"{key} must be an integer")
    return index


def is_token(value: object) -> bool:
    """Whether this looks like an id or a keyword, rather than prose."""
    return isinstance(value, str) and _TOKEN.fullmatch(value) is not None


def is_sealed(value: object) -> bool:
    """Whether this looks like a signature or ciphertext, which only the provider can read."""
    return isinstance(value, str) and _SEALED.fullmatch(value) is not None


def is_plain(value: object) -> bool:
    """Whether this holds only numbers, flags, ids and keywords."""
    if isinstance(value, dict):
        return all(is_token(key) and is_plain(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_plain, value))
    return not isinstance(value, str) or is_token(value)


def pick(value: Object, *keys: str) -> Object:
    """Those of the named fields that are plain."""
    return {key: value[key] for key in keys if key in value and is_plain(value[key])}


def without(value: Object, *keys: str) -> Object:
    return {key: item for key, item in value.items() if key not in keys}


def _unique(pairs: list[tuple[str, Any]]) -> Object:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise InvalidInput("the JSON repeats a key within one object")
    return result


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError
    return number


def _is_deeper(value: object, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            break
    return bool(level)
