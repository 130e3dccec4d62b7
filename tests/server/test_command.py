"""`guard serve` as a real process."""

import itertools
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from guard import InvalidInput
from guard.cli import app
from tests.server.office import EMAIL, LEAK, Office, message


@contextmanager
def serving(data_dir, upstream, log):
    command = [Path(sys.executable).with_name("guard"), "serve", "--port", "0", "--upstream", upstream]
    with subprocess.Popen([*command, "--data-dir", data_dir], stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Listening on")).split()[-1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield process, http
        finally:
            process.kill()
            log.append(process.stderr.read())


def test_what_was_acknowledged_survives_kill_9_and_cannot_be_read_on_disk(tmp_path, provider):
    log, acknowledged = [], []
    with serving(tmp_path, f"{provider.url}/v1", log) as (process, http):
        office = Office(http)
        office.post("/guard/v1/events", {"events": [{"type": "message", "text": LEAK}]})
        with suppress(httpx.TransportError):
            for number in itertools.count():
                if number == 5:
                    threading.Timer(0.05, process.kill).start()
                office.record(message(f"My other personal email is heron{number}x@example.com."))
                acknowledged.append(f"heron{number}x@example.com")

    with serving(tmp_path, f"{provider.url}/v1", log) as (process, office.http):
        for email in (EMAIL, *acknowledged):
            decision = office.check(f"Write to {email}.").json()
            assert {f["subject"] for f in decision["findings"]} == {"maya"}
            assert email.partition("@")[0] not in decision["text"]
        provider.say(LEAK)
        assert office.chat().headers["X-Guard-Action"] == "block"

    left_behind = (
        b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()) + str(log).encode()
    )
    assert len(acknowledged) >= 5
    assert not any(planted in left_behind for planted in (b"leukaemia", EMAIL.encode(), b"heron1x"))


def test_without_a_key_it_listens_on_loopback_only(monkeypatch):
    monkeypatch.delenv("GUARD_API_KEY", raising=False)
    with pytest.raises(InvalidInput, match="GUARD_API_KEY"):
        CliRunner().invoke(app, ["serve", "--host", "guard.example"], catch_exceptions=False)
