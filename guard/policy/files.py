"""Finds the files of a policy folder, and holds each to the schema."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from guard.policy.document import LARGEST_FILE, Document, Location, read_document
from guard.policy.problems import PolicyError, Problem, quoted, unknown
from guard.policy.schema import Category, NeverPersonal, Policy, Rule
from guard.policy.story import EXPECTATIONS, Hearing, Story, StoryFile
from guard.policy.tools import Tool

SCHEMA_FILE = "policy.schema.json"
STORIES_FOLDER = "tests"
SUFFIXES = (".yaml", ".yml")

M = TypeVar("M", bound=BaseModel)

_INSIDE: dict[object, type[BaseModel]] = {
    "rules": Rule,
    "never_personal": NeverPersonal,
    "tests": Story,
    **dict.fromkeys(EXPECTATIONS, Hearing),
}
_WANTED = {
    "string_type": "one piece of text, not a list or `key: value` (put it in quotes if it has brackets)",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "tuple_type": "a value or a list",
    "dict_type": "`key: value` lines",
    "model_type": "`key: value` lines (a colon needs a space after it)",
}


class PolicyFile(StoryFile, Policy):
    """A disclosure policy. The file's name is the policy's name."""


@dataclass(frozen=True, slots=True)
class Source:
    """A policy as it was written, before it inherits anything."""

    policy: Policy
    stories: tuple[Story, ...]
    document: Document


def is_ignored(path: Path) -> bool:
    """Editors' lock files, and the hidden folders behind a mounted ConfigMap."""
    return path.name.startswith((".", "~", "#"))


def read_folder(folder: Path) -> dict[str, bytes]:
    """The content of each YAML file directly in the folder, by its path."""
    path = folder
    try:
        contents = {}
        for path in sorted(folder.iterdir()):
            if path.suffix.casefold() in SUFFIXES and not is_ignored(path):
                if not path.is_file():
                    raise PolicyError(
                        [Problem(str(path), 0, "this is a folder or a broken link, not a file")]
                    )
                with path.open("rb") as file:
                    contents[str(path)] = file.read(LARGEST_FILE + 1)
    except NotADirectoryError:
        raise PolicyError([Problem(str(path), 0, "this is a file: give the folder that holds it")]) from None
    except OSError as error:
        raise PolicyError([Problem(str(path), 0, f"cannot be read: {error.strerror}")]) from None
    return contents


def name_of(file: str) -> str:
    return Path(file).stem.casefold()


def read_source(file: str, content: bytes) -> Source:
    document = read_document(file, content)
    written = validated(PolicyFile, document)
    given = {key: getattr(written, key) for key in written.model_fields_set - {"tests"}}
    # A rule is never labelled by a category: that marks a default, which its subject can lift by telling.
    rules = tuple(
        rule if rule.name else rule.model_copy(update={"name": f"rule-{number}"})
        for number, rule in enumerate(written.rules, 1)
    )
    given |= {"name": name_of(file), **({"rules": rules} if "rules" in given else {})}
    return Source(Policy.model_construct(**given), written.tests, document)


def validated(model: type[M], document: Document) -> M:
    try:
        return model.model_validate(document.value)
    except ValidationError as error:
        errors = error.errors(include_url=False)
    # A misspelt key is also a missing one, and saying so once is enough.
    misspelt = {one["loc"][:-1] for one in errors if one["type"] == "extra_forbidden"}
    errors = [one for one in errors if one["type"] != "missing" or one["loc"][:-1] not in misspelt]
    raise PolicyError([document.problem(one["loc"], _worded(one, model)) for one in errors[:100]])


def json_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **PolicyFile.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


def _worded(error: ErrorDetails, root: type[BaseModel]) -> str:
    location, context = error["loc"], error.get("ctx", {})
    key = next((step for step in reversed(location) if isinstance(step, str)), None)
    match error["type"]:
        case "extra_forbidden":
            return _unknown_key(str(key), _keys(_model_at(location[:-1], root)))
        case "literal_error" if isinstance(error["input"], str):
            return unknown(f"{key} value", error["input"], re.findall(r"'(\w+)'", context["expected"]))
        case "missing":
            return f"{quoted(key)} is missing"
        case kind if kind in _WANTED:
            return f"{quoted(key) if key else 'the file'} must hold {_WANTED[kind]}"
    return f"{quoted(key)}: {context.get('error', error['msg'])}"


def _unknown_key(key: str, keys: Mapping[str, object]) -> str:
    if key in Rule.model_fields and "rules" in keys:
        return f"{quoted(key)} belongs in a rule: indent it under `rules:`"
    if key == "audience" and "audience_all" in keys:
        return (
            "unknown key 'audience': did you mean 'audience_all' (to allow) or 'audience_any' (to withhold)?"
        )
    return unknown("key", key, keys)


def _keys(model: type[BaseModel]) -> dict[str, object]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _model_at(location: Location, root: type[BaseModel]) -> type[BaseModel]:
    if location[:1] == ("categories",):
        return Category
    if location[:1] == ("tools",) and len(location) > 1:
        return Tool
    return next((_INSIDE[step] for step in reversed(location) if step in _INSIDE), root)
