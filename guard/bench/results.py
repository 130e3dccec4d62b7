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

    def complement(self) -> "Figure":
        """Of a share: the cases that it does not count."""
        count = self.total - (self.count or 0)
        return Figure(
            value=1 - self.value, low=1 - self.high, high=1 - self.low, count=count, total=self.total
        )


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
    secrets: list[str] = []
    markers: list[str] = []
    needed: list[str] = []


class PartResult(BaseModel):
    name: str
    title: str
    status: Literal["ok", "not run"]
    reason: str = ""
    model_kind: ModelKind
    model: str
    note: str = ""
    cases: int = 0
    # More than `cases` when a sample was taken.
    available: int = 0
    # Its replies were not written from a minimised prompt, so `guarded` only repeats `reply_check`.
    replayed: bool = False
    arms: dict[Arm, ArmResult]
    facts: dict[str, float | None] = {}
    # They hold the scenarios' text, so only the page and the terminal show them.
    failures: list[Failure] = Field([], exclude=True)

    @property
    def measured(self) -> dict[Arm, ArmResult]:
        return {arm: result for arm, result in self.arms.items() if result.status == "ok"}

    @property
    def distinct(self) -> dict[Arm, ArmResult]:
        """The arms that were played, less one that only repeats another."""
        played = {arm: result for arm, result in self.arms.items() if result.status != "not run"}
        return {arm: result for arm, result in played.items() if not (self.replayed and arm == "guarded")}

    @property
    def guard_arm(self) -> Arm | None:
        """The arm with the most of the guard in it, if any was measured."""
        arms: tuple[Arm, ...] = ("guarded", "reply_check")
        return next((arm for arm in arms if arm in self.measured and arm in self.distinct), None)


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
