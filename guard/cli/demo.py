"""`guard demo`."""

import os
from typing import Annotated

import typer


def demo(
    upstream: Annotated[
        str | None, typer.Option(help="A real model's base URL. Its key is read from OPENAI_API_KEY.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model's name, if the upstream has several.")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Open the stories in the console instead.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --serve. 0 picks a free one.")] = 0,
) -> None:
    """Play three short stories through the proxy, unguarded beside guarded. Nothing is stored."""
    from rich.console import Console

    from guard import Guard
    from guard.authoring.samples import load_stories
    from guard.cli.options import reader_for
    from guard.demo.play import staged
    from guard.demo.show import show_story
    from guard.server.settings import load_settings

    console = Console(markup=False, highlight=False)
    reader = reader_for(load_settings(upstream=upstream))
    provider_key = os.environ.get("OPENAI_API_KEY") if upstream else None
    if serve:
        from guard.demo.showcase import serve_showcase

        with Guard.open(reader=reader) as guard:
            serve_showcase(guard, port, upstream, model, provider_key or "none")
        return
    with Guard.open(reader=reader) as guard, staged(guard, upstream, model, provider_key or "none") as stage:
        console.print(
            "The bot in these stories pastes all it has heard, from every channel, into its prompt."
        )
        if upstream is None:
            console.print("No model is configured, so a built-in stand-in repeats what it is given.")
            console.print("For a real one: guard demo --upstream URL --model NAME")
        else:
            console.print(f"The replies come from the model {stage.model}.")
        for number, story in enumerate(load_stories(), 1):
            show_story(console, stage, story, number)
