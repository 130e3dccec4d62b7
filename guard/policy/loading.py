"""Reads a folder of policy files on top of the presets."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from guard.core.messages import CATEGORIES
from guard.core.resources import shipped
from guard.policy.binding import PolicySet
from guard.policy.errors import errors_in
from guard.policy.files import Source, name_of, read_folder, read_source
from guard.policy.problems import PolicyError, Problem, unknown
from guard.policy.schema import Policy

__all__ = ["load_policies"]


@dataclass(frozen=True, slots=True)
class Loaded:
    policies: PolicySet
    # The folder's own files, by the name of their policy.
    sources: Mapping[str, Source]


def load_policies(folder: Path | None = None) -> PolicySet:
    """The presets and the folder's policies. Raises `PolicyError` with every mistake that it finds."""
    return _presets_alone() if folder is None else load_files(read_folder(folder)).policies


def load_files(contents: Mapping[str, bytes]) -> Loaded:
    sources = _sources(contents)
    written = _presets() | {name: _over_preset(source.policy) for name, source in sources.items()}
    categories = {*CATEGORIES, *(name for policy in written.values() for name in policy.categories)}
    policies, problems = dict(written), list[Problem]()
    for name, source in sources.items():
        try:
            policies[name] = _resolved(name, written, sources)
        except PolicyError as error:
            problems += error.problems
        problems += errors_in(source, policies[name], categories)
        if source.policy.floor and name in _presets():
            advice = f"a preset cannot be a floor: give the file another name, and say `extends: {name}`"
            problems.append(source.document.problem(("floor",), advice))
    if problems:
        raise PolicyError(problems)
    return Loaded(_as_set(policies), sources)


@cache
def _presets() -> dict[str, Policy]:
    return {name: source.policy for name, source in _sources(read_folder(shipped("policies"))).items()}


@cache
def _presets_alone() -> PolicySet:
    return _as_set(_presets())


def _sources(contents: Mapping[str, bytes]) -> dict[str, Source]:
    sources, problems = {}, []
    files: dict[str, str] = {}
    for file, content in contents.items():
        name = name_of(file)
        if files.setdefault(name, file) != file:
            problems.append(Problem(file, 0, f"{Path(files[name]).name} names the same policy: keep one"))
        try:
            sources[name] = read_source(file, content)
        except PolicyError as error:
            problems += error.problems
    if problems:
        raise PolicyError(problems)
    return sources


def _over_preset(policy: Policy) -> Policy:
    """A file named as a preset changes the keys that it gives, and the preset keeps the others."""
    preset = _presets().get(policy.name)
    if preset is None:
        return policy
    given = {key: getattr(policy, key) for key in policy.model_fields_set}
    if policy.extends is None:
        return preset.model_copy(update=given)
    return policy if "kinds" in given else policy.model_copy(update={"kinds": preset.kinds})


def _resolved(name: str, written: Mapping[str, Policy], sources: Mapping[str, Source]) -> Policy:
    chain, names = [written[name]], [name]
    while (parent := chain[-1].extends) is not None:
        child = names[-1]
        if parent == child and parent in _presets():
            chain.append(_presets()[parent])
            break
        if parent not in written or parent in names:
            circle = f"these policies extend each other in a circle: {' → '.join((*names, parent))}"
            message = circle if parent in names else unknown("policy", parent, written.keys() - {child})
            raise PolicyError([sources[child].document.problem(("extends",), message)])
        chain.append(written[parent])
        names.append(parent)
    policy = root = chain.pop()
    while chain:
        policy = chain.pop().on_top_of(policy)
    # A line of policies that reaches no preset still builds on whatever would govern the channel.
    return policy if root.name in _presets() else policy.model_copy(update={"extends": None})


def _as_set(policies: Mapping[str, Policy]) -> PolicySet:
    # Shadow mode withholds nothing, which would let a channel loosen a floor.
    if any(policy.floor and not policy.except_in_shadow for policy in policies.values()):
        policies = {name: _enforced(one) if one.shadow else one for name, one in policies.items()}
    ordered = dict(sorted(policies.items()))
    # Comments, layout and stories do not change a decision, so they do not change the revision.
    meaning = json.dumps(
        [policy.model_dump(exclude_unset=True) for policy in ordered.values()], sort_keys=True
    )
    unchanged = frozenset(name for name, preset in _presets().items() if policies[name] == preset)
    return PolicySet(ordered, unchanged, hashlib.sha256(meaning.encode()).hexdigest()[:12])


def _enforced(policy: Policy) -> Policy:
    """Its allow rules were only on trial, and adding a floor must not put them in force."""
    rules = tuple(rule for rule in policy.rules if rule.action != "allow")
    return policy.model_copy(update={"shadow": False, "rules": rules})
