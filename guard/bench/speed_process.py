"""A real `guard serve` in a process of its own, for the speed and crash benchmarks."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from guard.core.errors import GuardError

_LISTENING = re.compile(r"Listening on http://127\.0\.0\.1:(\d+)")
_PATIENCE = 600


class Client:
    """One kept-alive connection. It costs a third of httpx's, and shares the cores with the server."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)

    def send(
        self, path: str, body: object, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPResponse:
        sent = {"Content-Type": "application/json", **(headers or {})}
        self._connection.request("POST", path, json.dumps(body).encode(), sent)
        response = self._connection.getresponse()
        if response.status != 200:
            raise GuardError(f"{path} answered HTTP {response.status}: {response.read(300).decode()}")
        return response

    def post(self, path: str, body: object, headers: Mapping[str, str] | None = None) -> Any:
        return json.load(self.send(path, body, headers))

    def close(self) -> None:
        self._connection.close()


@dataclass(frozen=True, slots=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    started: float

    def client(self) -> closing[Client]:
        return closing(Client(self.port))

    def cpu_seconds(self) -> float:
        return float(sum(psutil.Process(self.process.pid).cpu_times()[:2]))

    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


@contextmanager
def served(data_dir: Path, *options: str) -> Iterator[Server]:
    # A deployment's settings must not point a benchmark at its ledger.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("GUARD_") or name == "GUARD_MODEL_DIR"
    }
    command = [sys.executable, "-c", "from guard.cli import main; main()", "serve", "--port", "0"]
    started = time.perf_counter()
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            [*command, "--data-dir", str(data_dir), *options], env=environment, stdout=log, stderr=log
        ) as process,
    ):
        try:
            while not (listening := _LISTENING.search(said := Path(log.name).read_text())):
                if process.poll() is not None or time.perf_counter() - started > _PATIENCE:
                    raise GuardError(f"the server did not start: {said[-500:]}")
                time.sleep(0.02)
            yield Server(process, int(listening[1]), started)
        finally:
            process.kill()
