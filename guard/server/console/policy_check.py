"""Checks a draft as `guard policy test` would, and replays recent decisions under it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from guard import Guard
from guard.authoring.impact import Impact, impact_of
from guard.authoring.plain import describe, describe_binding
from guard.authoring.staging import Stage
from guard.authoring.testing import cases_in, failure_of
from guard.policy.lint import warnings_in
from guard.policy.loading import load_files
from guard.policy.problems import PolicyError


@dataclass(frozen=True, slots=True)
class Report:
    mistakes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stories: int = 0
    failures: list[str] = field(default_factory=list)
    # The edited policy in plain words.
    binding: str = ""
    meaning: list[str] = field(default_factory=list)
    impact: Impact | None = None

    @property
    def passes(self) -> bool:
        return not (self.mistakes or self.failures)


def check(files: Mapping[str, bytes], name: str, folder: Path | None, guard: Guard, workspace: str) -> Report:
    """`files` are all the policies as they would be. A `folder` may hold more stories."""
    try:
        loaded = load_files(files)
        cases = cases_in(folder, loaded)
    except PolicyError as error:
        return Report(mistakes=str(error).split("\n"))
    with Stage(None, guard.inspector.reader) as stage:
        stage.guard.use_policies(loaded.policies)
        failures = [f"{case}, but {failure}" for case in cases if (failure := failure_of(case, stage))]
    policy = loaded.policies.policies.get(name)
    return Report(
        warnings=list(map(str, warnings_in(loaded))),
        stories=len(cases),
        failures=failures,
        binding=describe_binding(policy) if policy else "",
        meaning=describe(policy) if policy else [],
        impact=impact_of(loaded.policies, guard, workspace),
    )
