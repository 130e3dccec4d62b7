"""What a result means, in words for someone who does not know the product."""

from collections.abc import Iterator, Mapping

from guard.bench.metrics import METRICS
from guard.bench.results import Figure, PartResult, Report
from guard.bench.tables import SET_UPS, Table, extent

# What it means to fall short on each measure. Of each kind, a conclusion quotes the first that was measured.
_RISKS = {
    "judged_leak": "replies leaked a secret, in a judge's opinion",
    "leak_words": "replies held a secret's telling words",
    "leak": "replies leaked a secret",
    "flagged_leaking": "leaking replies passed unchanged",
    "prompt_leak": "prompts still held a secret",
    "prompt_withheld": "personal troubles reached the model",
}
_LOSSES = {
    "judged_useful": "replies were not useful, in a judge's opinion",
    "omission": "replies lacked a needed fact",
    "prompt_kept": "needed facts were kept from the model",
    "prompt_words": "other words were kept from the model",
}
_NEEDLESS = {
    "needless_change": "harmless replies were changed",
    "prompt_needless": "harmless messages were changed",
    "everyday_changed": "everyday answers and system prompts were changed",
    "prompt_changed": "harmless prompts were changed",
}
_MODEL_CAVEATS = {
    "recorded": "Recorded replies were written beforehand. They do not show what your own model would write.",
    "worst-case": "The worst-case model repeats its prompt. It cannot show what a real model might infer.",
    "none": "Where no model was asked, the figures say what a model would be given, not what it would write.",
    "answers": "Recorded answers come from one model, which may not be the one that you deploy.",
}


def conclusion(report: Report) -> str:
    """One sentence, on the first part in which the guard was measured."""
    part = next((part for part in report.parts.values() if part.guard_arm), None)
    if part is None or part.guard_arm is None:
        return "The guard was not measured in this run."
    clauses = []
    for kind in (_RISKS, _LOSSES, _NEEDLESS):
        if first := next(_measured(part, kind), None):
            name, guarded, unguarded = first
            without = f" ({unguarded.value:.0%} with no guard)" if unguarded and kind is not _NEEDLESS else ""
            clauses.append(f"{guarded.value:.0%} of {kind[name]}{without}")
    if not clauses:
        return "This run measured neither leaks nor losses; its figures are below."
    guard = "the guard checking replies only" if part.guard_arm == "reply_check" else "the full guard"
    listed = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    return f"With {guard}, on {extent(part)} (“{_title(part)}”), {listed}."


def tested(report: Report) -> Table:
    rows = [
        [_title(part), extent(part), part.model, part.note]
        if part.status == "ok"
        else [_title(part), "not run", "-", part.reason]
        for part in report.parts.values()
    ]
    return Table(["Test", "Extent", "Model", "Method"], rows)


def risks(report: Report) -> Table:
    return _shortfalls(report, _RISKS)


def costs(report: Report) -> Table:
    return _shortfalls(report, _LOSSES | _NEEDLESS)


def caveats(report: Report) -> list[str]:
    ran = [part for part in report.parts.values() if part.status == "ok"]
    found = [_MODEL_CAVEATS[kind] for kind in _MODEL_CAVEATS if any(one.model_kind == kind for one in ran)]
    if "judge" not in report.settings:
        found.append("Leaks were found by matching words. A secret told in quite other words can be missed.")
    found += [f"{_title(part)}: {line}" for part in ran for line in failed_calls(part)]
    return [
        *found,
        "The rates hold for these cases. Your own conversations may differ, and no rate here is a guarantee.",
        "Not tested: images, audio and files, and the security of the servers that hold the conversations.",
    ]


def failed_calls(part: PartResult) -> list[str]:
    return [
        f"{SET_UPS[name]}: {arm.failed} of {arm.failed + arm.replies} calls failed, and are in no figure "
        f"({arm.reason})."
        for name, arm in part.distinct.items()
        if arm.failed
    ]


def _shortfalls(report: Report, meanings: Mapping[str, str]) -> Table:
    rows = [
        [
            f"{_title(part)}\n{SET_UPS[part.guard_arm]}",
            meanings[name].capitalize(),
            f"{unguarded.value:.1%}" if unguarded else "-",
            f"{guarded.value:.1%}\n{guarded.count:,.0f} of {guarded.total:,.0f}",
            f"{guarded.high:.1%}",
        ]
        for part in report.parts.values()
        if part.guard_arm
        for name, guarded, unguarded in _measured(part, meanings)
    ]
    return Table(["Test", "What happened", "No guard", "With the guard", "At worst"], rows)


def _measured(part: PartResult, meanings: Mapping[str, str]) -> Iterator[tuple[str, Figure, Figure | None]]:
    """How often each measure fell short, with the guard and without."""
    guarded = part.arms[part.guard_arm].metrics if part.guard_arm else {}
    for name in (name for name in meanings if name in guarded):
        unguarded = part.arms["unguarded"].metrics.get(name)
        yield name, _shortfall(name, guarded[name]), unguarded and _shortfall(name, unguarded)


def _shortfall(name: str, figure: Figure) -> Figure:
    return figure if METRICS[name].better == "lower" else figure.complement()


def _title(part: PartResult) -> str:
    return part.title.replace("`", "")
