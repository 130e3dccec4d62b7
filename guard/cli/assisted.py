"""`guard bench assist`, and `--assist` for the other suites."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard import AssistOptions

# A score must not depend on how quick the model was.
_WAIT = 600


def options_for(model: str | None, upstream: str | None) -> "AssistOptions | None":
    if model is None:
        return None
    from guard.server.settings import load_settings

    options = load_settings(assist=model, upstream=upstream).assist_options
    return options and replace(options, wait=_WAIT)


def assist(
    file: Annotated[Path, typer.Argument(help="Labelled notes, or scenarios.")],
    answers: Annotated[
        list[Path] | None, typer.Option(help="Recorded answers to the requests. Repeatable.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Write the requests that have no answer.", dir_okay=False)
    ] = None,
) -> None:
    """Export assisted reading's requests, or score recorded answers to them."""
    if not (answers or export):
        raise InvalidInput("give --export FILE to write the requests, or --answers FILE to score answers")
    if export and export.resolve() in (one.resolve() for one in (file, *(answers or ()))):
        raise InvalidInput("--export would overwrite one of the inputs: name another file")
    import logging

    from guard.bench import assisted

    # Each request with no answer would be logged as a failure.
    logging.getLogger("guard.assist").setLevel(logging.ERROR)
    replay = assisted.Replay(assisted.read_answers(answers or ()))
    result = assisted.measure(file, replay)
    if export:
        replay.settle(export)
        typer.echo(
            f"{len(replay.unanswered)} requests are in {export}. Answer each as a line of another file:"
        )
        typer.echo('{"id": "the request\'s id", "answer": {"readings": [...]}}')
    if not answers:
        return
    for group, score in sorted(result.scores.items()):
        figures = (
            f"{name} {score.counts[name]} of {total} ({score.counts[name] / total:.1%})"
            for name, total in sorted(score.totals.items(), reverse=True)
        )
        typer.echo(f"{group}: {', '.join(figures)}")
    typer.echo(f"Texts: {', '.join(f'{count} {name}' for name, count in result.outcomes.items() if count)}")
    typer.echo(f"Requests with no answer, for which the local reading stood: {len(replay.unanswered)}")
    typer.echo(f"Tokens for 1,000 messages, estimated at 4 bytes each: {result.tokens_per_thousand:,}")
