"""Keeps edited JSON within the schema that the request gave for it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from guard.wire.documents import Object
from guard.wire.editor import Emptied
from guard.wire.records import strings_in

# What may stand for a required member that was withheld. A call may be given only what means "not given".
ANY_BLANK: Sequence[Any] = (None, "", [], {})
NULL: Sequence[Any] = (None,)


def vocabulary_of(schema: object, *, choices: bool = True) -> set[str]:
    """The names of its properties, and the values that it offers."""
    if isinstance(schema, list):
        return {word for item in schema for word in vocabulary_of(item, choices=choices)}
    if not isinstance(schema, dict):
        return set()
    properties = schema.get("properties")
    own = {*strings_in([schema.get("enum"), schema.get("const")] if choices else None)}
    return own.union(
        properties if isinstance(properties, dict) else (),
        vocabulary_of(list(schema.values()), choices=choices),
    )


def fitted(given: Any, edited: Any, schema: Object, blanks: Sequence[Any]) -> Any:
    """`edited` in a form that fits no worse than `given` did. None if there is none, or nothing is left."""
    if not holds_something(edited):
        return None
    try:
        # With an empty registry, a $ref is never fetched.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        known = _faults(validator, given)
        filled = _without_emptied(edited)
        _fill(validator, list(validator.iter_errors(filled)), set(strings_in(given)), blanks)
        if not _faults(validator, filled) <= known:
            return None
        return edited if _faults(validator, edited) <= known else filled
    except Exception:
        # A schema that is not valid can fail in any way, and then nothing shows that the edit fits.
        return None


def lost_members(given: Any, edited: Any) -> list[str]:
    """The top-level members that were changed."""
    if not (isinstance(given, dict) and isinstance(edited, dict)):
        return []
    return [key for key, value in given.items() if key not in edited or edited[key] != value]


def _faults(validator: Validator, value: Any) -> set[tuple[object, ...]]:
    return {
        (*error.absolute_schema_path, error.message if error.validator == "required" else "")
        for error in validator.iter_errors(value)
    }


def _fill(
    validator: Validator, errors: Iterable[ValidationError], had: set[str], blanks: Sequence[Any]
) -> None:
    for error in _flattened(errors):
        record, schema = error.instance, error.schema
        if error.validator != "required" or not (isinstance(record, dict) and isinstance(schema, dict)):
            continue
        for key in (key for key in schema["required"] if key in had and key not in record):
            member = validator.evolve(schema=schema.get("properties", {}).get(key, {}))
            # A member with no stated type takes null too, which does not make it optional.
            is_untyped = member.is_valid(0) and member.is_valid("") and member.is_valid([])
            fitting = [blank for blank in blanks if member.is_valid(blank)]
            if fitting and not (is_untyped and blanks == NULL):
                record[key] = fitting[0]


def _flattened(errors: Iterable[ValidationError]) -> Iterator[ValidationError]:
    for error in errors:
        yield error
        yield from _flattened(error.context or ())


def _without_emptied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_emptied(item) for key, item in value.items() if not isinstance(item, Emptied)}
    return [_without_emptied(item) for item in value] if isinstance(value, list) else value


def holds_something(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_something, value.values() if isinstance(value, dict) else value))
    return value is not None and value != ""
