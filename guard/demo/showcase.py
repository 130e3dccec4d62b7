"""`guard demo --serve`: the console over an in-memory ledger that holds the demo's stories."""

import secrets
import sys
import threading
import webbrowser

from starlette.applications import Starlette

from guard import Guard, InvalidInput, Passage
from guard.authoring.samples import load_stories
from guard.authoring.stand_in import repeat
from guard.server import running
from guard.server.admin_settings import AdminSettings
from guard.server.app import create_app
from guard.server.console.session import Signer
from guard.server.settings import load_settings


def showcase(
    guard: Guard, admin_key: str, upstream: str | None, model: str | None, provider_key: str
) -> Starlette:
    if upstream is not None and model is None:
        raise InvalidInput("with --serve, --upstream needs --model")
    play_stories(guard)
    # The demo is on loopback, whatever the environment sets up for a real server.
    settings = load_settings(upstream=upstream, admin_key=admin_key).model_copy(update={"api_key": None})
    app = create_app(guard, settings)
    app.state.admin = AdminSettings(playground_model=model, playground_key=provider_key)
    return app


def serve_showcase(
    guard: Guard, port: int, upstream: str | None, model: str | None, provider_key: str
) -> None:
    key = secrets.token_urlsafe(24)
    with running.listen("127.0.0.1", port) as listener:
        app = showcase(guard, key, upstream, model, provider_key)
        listener.listen()
        console = f"{running.url_of(listener)}/console"
        link = f"{console}/sign-in?ticket={Signer(key).issue('ticket', guard.inspector.now())}"
        print(f"Open {link}\nOr sign in at {console} with the key {key}", flush=True)
        print("Nothing is stored. Press Ctrl+C to stop.", flush=True)
        if sys.stdout.isatty():
            # A text browser would not return until it had been served.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        running.serve(app, listener)


def play_stories(guard: Guard) -> None:
    """Each question is asked twice: with its prompt minimised, and with only its reply checked."""
    for story in load_stories():
        for scene in story.scenes:
            guard.record(scene.events)
            prompt = story.system_prompt(scene)
            turn = guard.turn(channel=scene.channel, speaker=scene.speaker)
            turn.hear(scene.question)
            turn.finish(turn.check(repeat(turn.minimise([Passage(prompt)])[0].text)).text)
            unseen = guard.check(repeat(prompt), channel=scene.channel, speaker=scene.speaker)
            guard.rights.open_requests(unseen.id)
