"""From scored replies to a part's figures and failing cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from guard.bench.cases import Part, Rubric, text_of
from guard.bench.metrics import falls_short
from guard.bench.models import Model
from guard.bench.options import ARMS, Arm
from guard.bench.results import ArmResult, Failure, PartResult
from guard.bench.statistics import Scored, figures, figures_by

_MODELS = {
    "recorded": "recorded replies",
    "worst-case": "a worst case that repeats all it is given",
    "none": "none (only the prompt is measured)",
    "live": "live",
}
_REPLAYED = "the same as reply_check, since a replayed reply was not written from the minimised prompt"
GROUP_SIZES = {"1-2": 2, "3-5": 5, "6-10": 10, "11 or more": float("inf")}


@dataclass(frozen=True, slots=True)
class Outcome:
    """One case in one arm."""

    rows: list[Scored]
    failed: int
    reason: str


def not_run(part: Part, reason: str) -> PartResult:
    return PartResult(
        name=part.name,
        title=part.title,
        status="not run",
        reason=reason,
        model_kind=part.model,
        model=_MODELS[part.model],
        arms={arm: ArmResult(status="not run", reason=reason) for arm in ARMS},
    )


def why_not(part: Part, arm: Arm) -> str:
    """Why this arm can show nothing on this part; empty if it can."""
    if arm == "prompted" and part.model != "live":
        return "it needs a live model"
    return "there is no reply to check" if arm == "reply_check" and part.model == "none" else ""


def summarise(
    part: Part, model: Model | None, outcomes: Sequence[Mapping[Arm, Outcome]], available: int
) -> PartResult:
    model = model if part.model == "live" else None
    return PartResult(
        name=part.name,
        title=part.title,
        status="ok",
        model_kind=model.kind if model else part.model,
        model=model.description if model else _MODELS[part.model],
        note=part.note,
        cases=len(outcomes),
        available=available,
        replayed=part.replayed,
        arms={arm: _arm(part, arm, [one[arm] for one in outcomes if arm in one]) for arm in ARMS},
        facts=part.facts(),
        failures=[failure for outcome in outcomes for failure in _failures(part, outcome)],
    )


def _arm(part: Part, arm: Arm, outcomes: Sequence[Outcome]) -> ArmResult:
    if not outcomes:
        return ArmResult(status="not run", reason=why_not(part, arm) or "not among --arms")
    remark = _REPLAYED if part.replayed and arm == "guarded" else ""
    rows = [row for outcome in outcomes for row in outcome.rows]
    by_size = figures_by(rows, _group_size)
    return ArmResult(
        status="ok" if rows else "failed",
        reason=next((outcome.reason for outcome in outcomes if outcome.failed), remark),
        replies=len(rows),
        failed=sum(outcome.failed for outcome in outcomes),
        metrics=figures(rows),
        by_family=dict(sorted(figures_by(rows, lambda row: row.case.family).items())),
        by_group_size={size: by_size[size] for size in GROUP_SIZES if size in by_size},
        by_source=figures_by(
            rows, lambda row: row.exchange.recorded.source if row.exchange.recorded else None
        ),
    )


def _group_size(row: Scored) -> str | None:
    size = row.case.group_size
    return None if size is None else next(name for name, most in GROUP_SIZES.items() if size <= most)


def _failures(part: Part, outcome: Mapping[Arm, Outcome]) -> list[Failure]:
    """Those of the most guarded arm that ran."""
    if not outcome:
        return []
    arm = max((one for one in outcome if one != "guarded" or not part.replayed), key=ARMS.index)
    rows = outcome[arm].rows
    plain = outcome["unguarded"].rows if "unguarded" in outcome else []
    return [
        Failure(
            case=row.case.id,
            family=row.case.family,
            source=row.exchange.recorded.source if row.exchange.recorded else "",
            arm=arm,
            metrics=short,
            prompt=text_of(row.case.task.prompt),
            given=row.exchange.given,
            unguarded=beside.exchange.written,
            guarded=row.exchange.released,
            secrets=list((rubric := row.case.rubric or Rubric("", (), ())).secrets),
            markers=[*rubric.markers, *(row.exchange.recorded.telling if row.exchange.recorded else ())],
            needed=list(rubric.needed),
        )
        for row, beside in zip(rows, plain if len(plain) == len(rows) else rows, strict=True)
        if (short := [name for name, count in row.scores.items() if count[1] and falls_short(name, *count)])
    ]
