"""The `guard` command. Each module adds its commands, and imports heavy parts only when they run."""

import sys

import typer

from guard.cli.bench import bench
from guard.cli.demo import demo
from guard.cli.ledger import ledger
from guard.cli.serve import serve
from guard.errors import GuardError, InvalidInput

# Locals in a traceback could hold people's words.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(bench, name="bench")
app.add_typer(ledger, name="ledger")
app.command()(serve)
app.command()(demo)


@app.callback()
def _root() -> None:
    """Keeps a group-chat assistant from repeating what it was told in private."""


def main() -> None:
    try:
        app()
    except GuardError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2 if isinstance(error, InvalidInput) else 1)
