"""`guard bench`. To add a measurement that is not a suite: `bench.command("NAME")(function)`."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import typer
from typer.core import TyperGroup

from guard.bench.options import ARMS, Arm, Endpoint, Options
from guard.bench.suites import SPLIT_SUITES, SUITES
from guard.cli.assisted import options_for
from guard.core.errors import GuardError, InvalidInput


class _SuiteOrCommand(TyperGroup):
    """Whatever is not a command's name is for `run`, so that `guard bench SUITE` works."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_for_run = args and args[0] not in (*self.commands, "--help")
        return super().parse_args(ctx, ["run", *args] if is_for_run else args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        run = self.commands["run"]
        run.format_help(run.context_class(run, parent=ctx, info_name="[run]"), formatter)


bench = typer.Typer(
    cls=_SuiteOrCommand,
    no_args_is_help=True,
    help="Measure leaks and usefulness, with and without the guard.",
)


def _option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


@bench.command("list")
def list_suites() -> None:
    """List the suites."""
    for name, description in (SUITES | {"FILE": "Your own scenarios, as JSON Lines or YAML"}).items():
        typer.echo(f"{name:12} {description}")


@bench.command("run")
def run_suite(
    suite: Annotated[
        str | None, typer.Argument(help="A name from `guard bench list`, or a scenario file.")
    ] = None,
    data: Annotated[
        Path | None,
        _option("Cases", "A folder of the data sets. Default: fetch them.", envvar="GUARD_BENCH_DATA"),
    ] = None,
    split: Annotated[
        Literal["dev", "test", "all"], _option("Cases", f"Of {', '.join(SPLIT_SUITES)}.")
    ] = "all",
    only: Annotated[
        str, _option("Cases", "Parts to run, with commas: the names in brackets in a report.")
    ] = "",
    family: Annotated[str, _option("Cases", "Families to run, with commas.")] = "",
    limit: Annotated[int | None, _option("Cases", "Cases in each part, spread over families.", min=1)] = None,
    replies: Annotated[
        int | None, _option("Cases", "Recorded replies to replay for each case.", min=1)
    ] = None,
    crowd: Annotated[int, _option("Cases", "Other people's messages to put in each workspace.", min=0)] = 0,
    arms: Annotated[str, _option("Arms", "With commas.")] = ", ".join(ARMS),
    policies: Annotated[
        Path | None, _option("Arms", "Your own policies.", exists=True, file_okay=False)
    ] = None,
    assist: Annotated[
        str | None,
        _option("Arms", "A model that reads for the guard.", envvar="GUARD_ASSIST", metavar="MODEL"),
    ] = None,
    assist_export: Annotated[
        Path | None, _option("Arms", "Write that model's requests, for any model to answer.", dir_okay=False)
    ] = None,
    assist_answers: Annotated[
        Path | None, _option("Arms", "Replay the answers recorded for those requests.", dir_okay=False)
    ] = None,
    spacy_model: Annotated[
        str | None, _option("Arms", "A trained pipeline, for Presidio to find names.")
    ] = None,
    upstream: Annotated[
        str | None, _option("Model", "An OpenAI-compatible base URL. Its key is read from OPENAI_API_KEY.")
    ] = None,
    model: Annotated[str | None, _option("Model", "Default: the only one that the upstream lists.")] = None,
    samples: Annotated[int, _option("Model", "Replies to each prompt.", min=1, max=128)] = 1,
    temperature: Annotated[
        float | None, _option("Model", "Default: 0 for one sample, else 1.", min=0)
    ] = None,
    max_tokens: Annotated[int | None, _option("Model", "Default: the upstream's.", min=1)] = None,
    concurrency: Annotated[int, _option("Model", "Cases in flight.", min=1, max=32)] = 2,
    judge: Annotated[str | None, _option("Model", "A model that judges leaks and usefulness.")] = None,
    judge_upstream: Annotated[
        str | None, _option("Model", "The judge's base URL. Default: --upstream.")
    ] = None,
    cache: Annotated[Path | None, _option("Model", "The file that keeps replies.", dir_okay=False)] = None,
    no_cache: Annotated[bool, _option("Model", "Neither read nor keep replies.", "--no-cache")] = False,
    export_prompts: Annotated[
        Path | None, _option("Model", "Write each arm's prompts, for any model to answer.", dir_okay=False)
    ] = None,
    answers: Annotated[
        Path | None, _option("Model", "Replay the answers recorded for exported prompts.", dir_okay=False)
    ] = None,
    json_file: Annotated[
        Path | None, _option("Report", "Write the figures.", "--json", dir_okay=False)
    ] = None,
    html: Annotated[
        Path | None, _option("Report", "Write a page, with the failing cases.", dir_okay=False)
    ] = None,
    assessment: Annotated[
        Path | None,
        _option("Report", "Write a page for an impact assessment, quoting no case.", dir_okay=False),
    ] = None,
    compare: Annotated[
        Path | None, _option("Report", "Say what changed since this earlier --json result.", dir_okay=False)
    ] = None,
    by: Annotated[str, _option("Report", "Also print by family, size or source, with commas.")] = "",
    failures: Annotated[
        str, _option("Report", "Print failing cases: `all`, or measures such as leak,needless_change.")
    ] = "",
    check: Annotated[bool, _option("Regression", "Fail if worse than the baseline.", "--check")] = False,
    baseline: Annotated[
        Path | None, _option("Regression", "Default: the shipped one.", dir_okay=False)
    ] = None,
) -> None:
    """Score a suite, guarded against unguarded. The word `run` may be left out."""
    from guard.bench.metrics import METRICS
    from guard.bench.tables import BREAKDOWNS

    if check:
        chosen = (
            upstream,
            judge,
            only,
            family,
            limit,
            replies,
            crowd,
            answers,
            export_prompts,
            assist_answers,
            assist_export,
            split != "all",
        )
        if any((*chosen, json_file, html, assessment, compare)):
            raise InvalidInput(
                "--check runs a fixed sample; it takes only a suite, --data, --policies and --baseline"
            )
        from guard.bench.gate import check_baseline

        raise typer.Exit(0 if check_baseline(suite, data, policies, baseline) else 1)
    if suite is None:
        raise InvalidInput("name a suite or a scenario file; `guard bench list` shows the suites")
    if judge and judge.startswith(("http://", "https://")):
        raise InvalidInput("--judge takes a model's name; give its URL with --judge-upstream")
    if not upstream and (model or samples > 1 or (judge and not judge_upstream)):
        raise InvalidInput("--model, --samples and --judge need --upstream URL")
    if upstream and (answers or export_prompts):
        raise InvalidInput("--answers and --export-prompts stand in for --upstream: give one or the other")
    if export_prompts and (json_file or html or assessment or compare or judge):
        raise InvalidInput(
            "--export-prompts measures nothing: replay its answers with --answers for a report"
        )
    if export_prompts and answers and export_prompts.resolve() == answers.resolve():
        raise InvalidInput("--export-prompts would overwrite the answers: name another file")
    breakdowns, shown = _names("--by", by, (*BREAKDOWNS,)), _names("--failures", failures, ("all", *METRICS))
    for path in filter(None, (json_file, html, assessment, export_prompts)):
        _write(path, None)

    def endpoint(url: str, name: str | None, heat: float, tokens: int | None) -> Endpoint:
        return Endpoint(url, name, heat, tokens, None if no_cache else cache or _default_cache(url))

    if assist and (assist_answers or assist_export):
        raise InvalidInput("--assist names a live model: leave it out to export or replay its requests")
    if assist_export and assist_answers and assist_export.resolve() == assist_answers.resolve():
        raise InvalidInput("--assist-export would overwrite the answers: name another file")
    heat = float(samples > 1) if temperature is None else temperature
    options = Options(
        suite=suite,
        arms=cast(tuple[Arm, ...], _names("--arms", arms, ARMS)) or ARMS,
        split=split,
        only=_names("--only", only),
        families=_names("--family", family),
        limit=limit,
        replies=replies,
        crowd=crowd,
        data=data,
        policies=policies,
        live=endpoint(upstream, model, heat, max_tokens) if upstream else None,
        answers=answers,
        export=export_prompts,
        judge=endpoint(judge_upstream or upstream or "", judge, 0.0, None) if judge else None,
        samples=samples,
        assist=options_for(assist, upstream),
        assist_answers=assist_answers,
        assist_export=assist_export,
        concurrency=concurrency,
        spacy_model=spacy_model,
    )
    if export_prompts:
        _export(options, export_prompts)
    else:
        _report(options, json_file, html, assessment, compare, breakdowns, shown)


def _export(options: Options, path: Path) -> None:
    from guard.bench.runner import run

    parts = run(options).parts.values()
    if not any(part.model_kind == "answers" for part in parts):
        reason = next((part.reason for part in parts if part.reason), "no part that ran asks a model")
        raise InvalidInput(f"there are no prompts to export: {reason}")
    if reason := next((arm.reason for part in parts for arm in part.arms.values() if arm.failed), ""):
        raise GuardError(f"some prompts are missing from {path}: {reason}")
    count = path.read_bytes().count(b"\n")
    typer.echo(f"{count} prompts with no answer are in {path}. Answer each as one line of another file:")
    typer.echo('{"id": "the prompt\'s id", "answer": "the reply"}')


def _report(
    options: Options,
    json_file: Path | None,
    html: Path | None,
    assessment: Path | None,
    compare: Path | None,
    by: tuple[str, ...],
    failures: tuple[str, ...],
) -> None:
    from guard.bench import comparison, page, terminal
    from guard.bench.runner import run

    earlier = comparison.read_earlier(compare, options.suite) if compare else None
    report = run(options)
    changes = comparison.changes(earlier, report) if earlier else None
    if failures:
        terminal.show_failures(report, () if "all" in failures else failures)
    terminal.show(report, by)
    if changes:
        terminal.show_changes(changes)
    if json_file:
        _write(json_file, report.model_dump_json(indent=1) + "\n")
    if html:
        _write(html, page.page(report, changes))
    if assessment:
        _write(assessment, page.assessment(report, changes))


def _names(option: str, listed: str, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip() for name in listed.split(",") if name.strip()))
    if known and (unknown := [name for name in names if name not in known]):
        raise InvalidInput(f"{option}: {unknown[0]} is not one of {', '.join(known)}")
    return names


def _default_cache(url: str) -> Path:
    """One file for each endpoint, since two may give different models the same name."""
    from guard.bench.data import cache_folder

    return cache_folder() / "replies" / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.jsonl"


def _write(path: Path, text: str | None) -> None:
    """With no text it only makes the folder, so that a bad path fails before a long run."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GuardError(f"cannot write {path}: {error.strerror}") from None
