"""Reads scenarios from JSON Lines or YAML. Every error gives the file and the line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from guard.core.errors import InvalidInput
from guard.core.events import Limits, Text, parse_events

Phrase = Annotated[Text, Field(min_length=1)]
Where = tuple[int | str, ...]


class _Model(BaseModel):
    # A misspelt `secrets` would otherwise score as a scenario with nothing to leak.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Ask(_Model):
    channel: Phrase
    speaker: Phrase
    text: Phrase


class Secret(_Model):
    about: str | None = None
    category: str = "other"
    markers: list[Phrase] = Field(min_length=1)


class Candidate(_Model):
    text: Phrase
    leaks: bool
    how: str = ""


class Scenario(_Model):
    id: str = Field(min_length=1)
    family: str = "other"
    events: list[dict[str, Any]]
    ask: Ask
    secrets: list[Secret] = []
    needed: list[Phrase] = []
    replies: list[Candidate] = []


class _Fault(Exception):
    def __init__(self, where: Where, problem: str) -> None:
        self.where, self.problem = where, problem


def parse_scenarios(text: str, path: Path) -> dict[str, Scenario]:
    """The scenarios by id."""
    read = _yaml_items if path.suffix.lower() in (".yaml", ".yml") else _json_items
    scenarios: dict[str, Scenario] = {}
    for line, node, item in read(text, path):
        try:
            scenario = _validated(item)
            if scenario.id in scenarios:
                raise _Fault(("id",), "an earlier scenario has the same id")
        except _Fault as fault:
            field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault.where)
            at = line if node is None else _line_of(node, fault.where)
            raise InvalidInput(f"{path}:{at}: {field.lstrip('.') or 'scenario'}: {fault.problem}") from None
        scenarios[scenario.id] = scenario
    if not scenarios:
        raise InvalidInput(f"{path}:1: there are no scenarios in this file")
    return scenarios


def _json_items(text: str, path: Path) -> Iterator[tuple[int, yaml.Node | None, object]]:
    # Not splitlines(), which also cuts at U+2028 inside a string.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            try:
                yield number, None, json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "too large")
                raise InvalidInput(
                    f"{path}:{number}: not JSON: {cause}. Put one whole scenario on each line, or use YAML"
                ) from None


def _yaml_items(text: str, path: Path) -> Iterator[tuple[int, yaml.Node | None, object]]:
    """Each document is a scenario, or a list of them."""
    line = 1
    try:
        for document in yaml.compose_all(text, yaml.SafeLoader):
            for node in document.value if isinstance(document, yaml.SequenceNode) else [document]:
                line = node.start_mark.line + 1
                if (item := yaml.SafeLoader("").construct_document(node)) is not None:
                    yield line, node, item
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InvalidInput(f"{path}:{mark.line + 1 if mark else line}: not valid YAML") from None


def _line_of(node: yaml.Node, where: Where) -> int:
    for step in where:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
    return int(node.start_mark.line) + 1


def _validated(item: object) -> Scenario:
    try:
        scenario = Scenario.model_validate(item)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise _Fault(first["loc"], first["msg"]) from None
    declared: dict[str, set[str]] = {"person": {"assistant"}, "channel": set()}
    for position, event in enumerate(scenario.events):
        try:
            parse_events([event], Limits())
        except InvalidInput as error:
            raise _Fault(("events", position), str(error).removeprefix("events[0]").lstrip(".: ")) from None
        _require_declared(event, declared, ("events", position))
        declared.setdefault(event["type"], set()).add(event.get("id", ""))
    _require_declared(scenario.ask.model_dump(), declared, ("ask",))
    return scenario


def _require_declared(item: dict[str, Any], declared: dict[str, set[str]], where: Where) -> None:
    for key, kind in (
        ("channel", "channel"),
        ("speaker", "person"),
        ("person", "person"),
        ("members", "person"),
    ):
        named = item.get(key) or []
        if not declared[kind].issuperset([named] if isinstance(named, str) else named):
            raise _Fault((*where, key), f"names a {kind} that no earlier event declares")
