"""Measures with the shipped reader, then rewrites everything that quotes a figure. Run from a checkout:

python -m guard.bench.publish [--data DIR] [--muppet DIR] [--whole] [STEP ...]
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from guard.bench import baseline, terminal
from guard.bench.arms import Replays
from guard.bench.options import ARMS, Options
from guard.bench.published import render, result_path, save
from guard.bench.results import Report
from guard.bench.runner import run
from guard.bench.sections import ANSWERS, CROWDED, SECTIONS, Section
from guard.core.errors import GuardError
from guard.reader import Reader, load_reader

_GROUPS = {"offline": [name for name in SECTIONS if name not in CROWDED], "crowd": list(CROWDED), "docs": []}


def main(
    steps: Annotated[
        list[str] | None,
        typer.Argument(help="baseline, offline, crowd, docs, or a result's name. Default: baseline offline."),
    ] = None,
    data: Annotated[Path | None, typer.Option(envvar="GUARD_BENCH_DATA")] = None,
    muppet: Annotated[Path | None, typer.Option(help="Your clone of MuPPET. Default: --data.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Every case, part and arm. It is slow.")] = False,
    spacy_model: str | None = None,
    root: Path = Path(),
) -> None:
    names = [name for step in steps or ["baseline", "offline"] for name in _GROUPS.get(step, [step])]
    if set(names) - {*SECTIONS, "baseline"}:
        raise typer.BadParameter(f"the steps are {', '.join(['baseline', *_GROUPS, *SECTIONS])}")
    reader = load_reader()
    # Where the gate and a published table have a case in common, it is played once.
    replays: Replays = {}
    for name in names:
        if name == "baseline":
            _write_baseline(root, data, reader, replays)
            continue
        options = replace(_options(SECTIONS[name], whole), data=data, spacy_model=spacy_model)
        if options.suite == "muppet":
            options = replace(options, data=muppet or data)
        _publish(root, name, options, reader, {} if options.crowd else replays)
    render(root, reader.version)


def _options(section: Section, whole: bool) -> Options:
    if not whole or section.options.crowd or section.options.answers or section.options.assist_answers:
        return section.options
    only = section.options.only + section.slow_parts if section.options.only else ()
    return replace(section.options, arms=ARMS, only=only, limit=None, replies=None)


def _publish(root: Path, name: str, options: Options, reader: Reader, replays: Replays) -> None:
    if options.answers:
        options = replace(options, answers=root / ANSWERS)
    if options.assist_answers:
        folder = options.data if options.suite == "muppet" and options.data else root
        options = replace(options, assist_answers=folder / options.assist_answers)
    if absent := [one for one in (options.answers, options.assist_answers) if one and not one.is_file()]:
        missing = f"there is no {absent[0]}"
    elif not (missing := _missing(report := run(options, reader, replays))):
        terminal.show(report)
        save(root, name, report)
        return
    # Without a clone or recorded answers, those results are passed over. Any other must be whole.
    if not (options.suite == "muppet" or options.answers or options.assist_answers):
        raise GuardError(f"{name} is incomplete, so it is not published: {missing}")
    if options.answers:
        result_path(root, name).unlink(missing_ok=True)
    typer.echo(f"{name} was not measured: {missing}")


def _write_baseline(root: Path, data: Path | None, reader: Reader, replays: Replays) -> None:
    reports = baseline.measure(None, data, reader=reader, replays=replays)
    for report in reports.values():
        if missing := _missing(report):
            raise GuardError(f"the baseline of {report.suite} is incomplete, so it is not written: {missing}")
    # One figure a line, so that a change of baseline reads well as a diff.
    text = re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", json.dumps(baseline.figures_of(reports), indent=1))
    (root / baseline.BASELINE).write_text(text + "\n", encoding="utf-8")


def _missing(report: Report) -> str:
    """Why a part or a call is missing, if one is. What is missing could be the leaks."""
    for part in report.parts.values():
        if part.status == "not run":
            return part.reason
        for name, arm in part.arms.items():
            if arm.failed:
                return f"{arm.failed} calls failed in {part.name}, {name}: {arm.reason}"
    return ""


if __name__ == "__main__":
    try:
        typer.run(main)
    except GuardError as error:
        raise SystemExit(f"error: {error}") from None
