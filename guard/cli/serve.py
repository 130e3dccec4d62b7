"""`guard serve`."""

import gc
import logging
from typing import Annotated

import typer

from guard.cli.options import Assist, Database, DataDir, Policies, guard_for
from guard.core.errors import InvalidInput


def serve(
    upstream: Annotated[
        str | None,
        typer.Option(
            envvar="GUARD_UPSTREAM", help="The provider's base URL, such as http://127.0.0.1:8080/v1."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(envvar="GUARD_PORT", help="0 picks a free one.", show_default="8000")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            envvar="GUARD_HOST", help="Other than loopback, needs GUARD_API_KEY.", show_default="127.0.0.1"
        ),
    ] = None,
    data_dir: DataDir = None,
    policies: Policies = None,
    database: Database = None,
    assist: Assist = None,
) -> None:
    """Run the proxy. Keys and limits are GUARD_* variables, listed in docs/proxy.md."""
    from guard.server import running
    from guard.server.access import is_loopback
    from guard.server.app import create_app
    from guard.server.settings import load_settings

    settings = load_settings(
        upstream=upstream,
        port=port,
        host=host,
        data_dir=data_dir,
        policies=policies,
        database=database,
        assist=assist,
    )
    if settings.api_key is None and not is_loopback(settings.host):
        raise InvalidInput(f"listening on {settings.host} needs a key: set GUARD_API_KEY, or use 127.0.0.1")
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    with running.listen(settings.host, settings.port) as listener, guard_for(settings) as guard:
        app = create_app(guard, settings)
        # Otherwise each full collection walks the whole ledger, and stalls every request.
        gc.collect()
        gc.freeze()
        # A long prompt makes many short-lived objects and few cycles. By default each 700 start a collection.
        gc.set_threshold(50_000, 10, 50)
        listener.listen()
        typer.echo(f"Listening on {running.url_of(listener)}", err=True)
        if settings.upstream is None:
            typer.echo("No --upstream is set, so only the guard's own routes will answer.", err=True)
        if not settings.minimise:
            typer.echo("GUARD_MINIMISE is off: prompts reach the provider as they are.", err=True)
        running.serve(app, listener)
