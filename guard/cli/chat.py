"""What `guard slack`, `guard teams` and `guard gateway` share."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from guard.cli.options import guard_for
from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from guard.chat.assistant import Assistant
    from guard.chat.serving import GuardServer
    from guard.server.settings import Settings

Upstream = Annotated[
    str | None, typer.Option(envvar="GUARD_UPSTREAM", help="An OpenAI-compatible base URL, ending in /v1.")
]
Model = Annotated[str | None, typer.Option(envvar="GUARD_MODEL", help="The model's name there.")]
Instructions = Annotated[
    str | None, typer.Option(envvar="GUARD_INSTRUCTIONS", help="A system prompt, in place of the default.")
]
Host = Annotated[str, typer.Option(envvar="GUARD_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option(envvar="GUARD_PORT", min=0, max=65535, help="0 picks a free one.")]
Workspace = Annotated[str, typer.Option(envvar="GUARD_WORKSPACE", help="The guard's workspace.")]
AppName = Annotated[str, typer.Option(help="The assistant's name.")]

_MODEL_SECONDS = 120


def require_extra(extra: str, package: str) -> None:
    if find_spec(package) is None:
        raise InvalidInput(f"this needs an extra: pip install 'chat-privacy-guard[{extra}]'")


def variable(name: str, meaning: str) -> str:
    """Secrets are never options, since anyone on the machine can read a command line."""
    if value := os.environ.get(name, "").strip():
        return value
    raise InvalidInput(f"set {name} to {meaning}")


@contextmanager
def open_server(settings: "Settings", workspace: str) -> Iterator["GuardServer"]:
    from guard.chat.serving import GuardServer

    handler = logging.StreamHandler()
    handler.addFilter(_without_error_text)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=[handler])
    with guard_for(settings) as guard:
        server = GuardServer(guard, settings, workspace)
        with server.client:
            yield server


@contextmanager
def open_assistant(
    upstream: str | None,
    model: str | None,
    instructions: str | None,
    workspace: str,
    **ledger: Path | str | None,
) -> Iterator[tuple["Assistant", "GuardServer"]]:
    if not upstream or not model:
        raise InvalidInput("name a model with --upstream URL and --model NAME")
    from openai import AsyncOpenAI

    from guard.chat.assistant import INSTRUCTIONS, Assistant
    from guard.server.settings import load_settings

    settings = load_settings(upstream=upstream, **ledger)
    # A local model needs no key, but the SDK insists on one.
    key = os.environ.get("OPENAI_API_KEY") or "none"
    llm = AsyncOpenAI(base_url=settings.upstream, api_key=key, timeout=_MODEL_SECONDS)
    with open_server(settings, workspace) as server:
        yield Assistant(server.guard, llm, model, instructions or INSTRUCTIONS), server


def journal_of(settings: "Settings") -> Path:
    from guard.chat.spool import default_folder

    return default_folder(settings.data_dir)


def _without_error_text(record: logging.LogRecord) -> bool:
    """The SDKs log validation errors, which quote the message that failed."""
    if record.exc_info and record.exc_info[0]:
        record.msg, record.args = f"{record.exc_info[0].__name__} in {record.funcName}", None
        record.exc_info = record.exc_text = None
    return True


def serve(app: "ASGIApp", host: str, port: int, path: str) -> None:
    from guard.server import running

    with running.listen(host, port) as listener:
        listener.listen()
        typer.echo(f"Listening on {running.url_of(listener)}{path}", err=True)
        running.serve(app, listener)
