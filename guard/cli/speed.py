"""`guard bench speed` and `guard bench crash`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from guard.bench.speed_results import Crash, Speed
    from guard.bench.tables import Table

JsonFile = Annotated[Path | None, typer.Option("--json", help="Write the figures.", dir_okay=False)]
Publish = Annotated[
    bool, typer.Option("--publish", help="In a checkout, rewrite the figures in docs/speed.md.")
]


def speed(
    size: Annotated[int, typer.Option(help="Messages in the ledger.", min=100)] = 100_000,
    requests: Annotated[
        int | None,
        typer.Option(help="Checks to watch memory over.", min=1, show_default="half of --size, to 5,000"),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(envvar="GUARD_BENCH_DATA", help="A folder of the data sets. Default: fetch them."),
    ] = None,
    spacy_model: Annotated[
        str, typer.Option(help="The peer's pipeline: a name or a folder.")
    ] = "en_core_web_sm",
    database: Annotated[
        str | None, typer.Option(help="A PostgreSQL database, in which it makes and drops two schemas.")
    ] = None,
    json_file: JsonFile = None,
    publish: Publish = False,
) -> None:
    """Time the guard on a large ledger, beside Presidio."""
    from guard.bench import speed_results as results
    from guard.bench.data import MissingData
    from guard.bench.speed import Plan, run

    if publish:
        results.require_checkout()
    try:
        result = run(Plan(size, requests or min(size // 2, 5000), data, spacy_model, database), _say)
    except MissingData as missing:
        typer.echo(f"speed: {results.NOT_RUN}: {missing}")
        return
    typer.echo(results.setting(result))
    _report(
        result,
        [table(result) for table in (results.targets, results.timings)],
        json_file,
        publish,
    )


def crash(
    rounds: Annotated[int, typer.Option(help="Times to kill the server.", min=1)] = 100,
    database: Annotated[
        str | None, typer.Option(help="An empty PostgreSQL database that it may fill.")
    ] = None,
    json_file: JsonFile = None,
    publish: Publish = False,
) -> None:
    """Kill a server during writes, and fail if anything it acknowledged is lost."""
    from guard.bench import speed_results as results
    from guard.bench.crash import run

    if publish:
        results.require_checkout()
    result = run(rounds, database, _say)
    _report(result, [results.crashes([result])], json_file, publish)
    raise typer.Exit(0 if result.passed else 1)


def _say(progress: str) -> None:
    typer.echo(progress, err=True)


def _report(result: "Speed | Crash", tables: list["Table"], json_file: Path | None, publish: bool) -> None:
    import rich.table

    from guard.bench import speed_results as results
    from guard.bench.terminal import console

    for table in tables:
        shown = rich.table.Table(*table.header)
        for row in table.rows:
            shown.add_row(*row)
        console().print(shown)
    if json_file:
        results.save(json_file, result)
    if publish:
        results.publish(result)
