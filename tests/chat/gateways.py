"""The gateway, in front of a real Bolt app in Node or of whatever a test puts there."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from guard.chat.bridge import Options
from guard.chat.gateway.app import create_gateway
from guard.chat.gateway.workspace import GatewaySettings
from guard.chat.serving import GuardServer
from guard.server.running import listen, serve_in_thread
from guard.server.settings import Settings
from tests.chat.slack_stand_in import APP_TOKEN, SIGNING_SECRET, TOKEN

EXAMPLES = Path(__file__).parents[2] / "examples"


def require_packages(example):
    if not (shutil.which("node") and (EXAMPLES / example / "node_modules").exists()):
        reason = f"needs Node, and `npm install` in examples/{example}"
        (pytest.fail if os.environ.get("GUARD_REQUIRE_ALL") else pytest.skip)(reason)
    return EXAMPLES / example


def free_port():
    with listen("127.0.0.1", 0) as listener:
        return listener.getsockname()[1]


@contextmanager
def gateway(slack, guard, model, *, server=None, options=None, **settings):
    """Gives its URL. The gateway must know that when it is made, so the port is opened first."""
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        own = GatewaySettings(TOKEN, url, slack.api_url, signing_secret=SIGNING_SECRET, **settings)
        served = GuardServer(guard, Settings(upstream=model.url, **(server or {})), "default")
        app = create_gateway(served, own, options or Options())
        with serve_in_thread(app, sockets=True, listener=listener):
            slack.bot_url = url
            yield url


class Node(ExitStack):
    def __init__(self):
        super().__init__()
        require_packages("slack_gateway")
        command = ["node", Path(__file__).with_name("bolt_bots.mjs")]
        self._process = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )

    @contextmanager
    def bolt(self, slack, guard, model, is_socket_mode, **options):
        """Gives something to `close`, which stops the bot and lets the gateway finish."""
        port, app_token = free_port(), APP_TOKEN if is_socket_mode else None
        where = {"app_token": app_token} if is_socket_mode else {"bot_url": f"http://127.0.0.1:{port}"}
        with ExitStack() as stack:
            url = stack.enter_context(gateway(slack, guard, model, options=Options(**options), **where))
            stack.callback(self._tell, None)
            secrets = {"token": TOKEN, "signingSecret": SIGNING_SECRET} | (
                {"appToken": app_token} if app_token else {}
            )
            self._tell({"gateway": url, "port": port} | secrets)
            yield stack

    def _tell(self, settings):
        print(json.dumps(settings), file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "done\n"
