"""The `guard` command. Each module adds its commands, and imports heavy parts only when they run."""

import sys

import typer

from guard.cli.assisted import assist
from guard.cli.audit import audit
from guard.cli.bench import bench
from guard.cli.corrections import corrections
from guard.cli.demo import demo
from guard.cli.doctor import doctor
from guard.cli.gateway import gateway
from guard.cli.imports import imports
from guard.cli.ledger import ledger
from guard.cli.policy import policy
from guard.cli.rights import rights
from guard.cli.serve import serve
from guard.cli.slack import slack
from guard.cli.speed import crash, speed
from guard.cli.teams import teams
from guard.core.errors import GuardError, InvalidInput

# Locals in a traceback could hold people's words.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
bench.command()(speed)
bench.command()(crash)
bench.command()(assist)
app.add_typer(bench, name="bench")
app.add_typer(ledger, name="ledger")
app.add_typer(policy, name="policy")
app.add_typer(rights, name="rights")
app.add_typer(corrections, name="corrections")
app.add_typer(slack, name="slack")
app.add_typer(teams, name="teams")
app.add_typer(gateway, name="gateway")
app.add_typer(imports, name="import")
app.command()(audit)
app.command()(serve)
app.command()(demo)
app.command()(doctor)


@app.callback()
def _root() -> None:
    """Keeps a group-chat assistant from repeating what it was told in private."""


def main() -> None:
    try:
        app()
    except GuardError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2 if isinstance(error, InvalidInput) else 1)
