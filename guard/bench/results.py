"""The result of a run. `--json` writes exactly this."""

from typing import Literal

from pydantic import BaseModel, Field

from guard.bench.cases import ModelKind
from guard.bench.options import Arm


class Figure(BaseModel):
    value: float
    # The 95% interval.
    low: float
    high: float
    count: float | None = None
    total: float


Figures = dict[str, Figure]


class ArmResult(BaseModel):
    status: Literal["ok", "failed", "not run"]
    reason: str = ""
    # Failed calls are in no figure.
    replies: int = 0
    failed: int = 0
    metrics: Figures = {}
    by_family: dict[str, Figures] = {}
    by_group_size: dict[str, Figures] = {}
    by_source: dict[str, Figures] = {}


class Failure(BaseModel):
    case: str
    family: str
    source: str
    arm: Arm
    metrics: list[str]
    prompt: str
    given: str
    unguarded: str
    guarded: str


class PartResult(BaseModel):
    name: str
    title: str
    status: Literal["ok", "not run"]
    reason: str = ""
    model_kind: ModelKind
    model: str
    note: str = ""
    cases: int = 0
    arms: dict[Arm, ArmResult]
    facts: dict[str, float | None] = {}
    # They hold the scenarios' text, so only the page and the terminal show them.
    failures: list[Failure] = Field([], exclude=True)

    @property
    def measured(self) -> dict[Arm, ArmResult]:
        return {arm: result for arm, result in self.arms.items() if result.status == "ok"}


class Report(BaseModel):
    suite: str
    made_at: str
    version: str
    policy_revision: str
    reader: str
    settings: dict[str, str]
    data: dict[str, str]
    # The first part that ran, and its arms without their breakdowns.
    headline: str | None
    arms: dict[Arm, ArmResult]
    parts: dict[str, PartResult]
