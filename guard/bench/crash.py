"""`guard bench crash`: kills a server in the middle of writes, and looks for what it acknowledged."""

import http.client
import random
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from guard.bench.cases import Event, channel, person
from guard.bench.speed_process import Server, served
from guard.bench.speed_results import Crash, machine
from guard.core.errors import GuardError
from guard.facade import DEFAULT_WORKSPACE
from guard.ledger.ledger import Ledger
from guard.ledger.store import Store

_WRITERS, _LARGEST_BATCH, _LONGEST_RUN = 3, 12, 0.4
# Under `strict` even a practical fact is withheld, but only if the ledger knows where it was said.
_ROSTER = [
    person("ana", "Ana"),
    person("bo", "Bo"),
    channel("dm", ["ana"], "dm", policy="strict"),
    channel("team", ["ana", "bo"]),
]


@dataclass(slots=True)
class Tally:
    """Each call is the ids of its messages."""

    acknowledged: list[list[str]] = field(default_factory=list)
    unanswered: list[list[str]] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)
    half_stored: set[str] = field(default_factory=set)
    unprotected: int = 0

    def compare(self, stored: set[str]) -> None:
        self.lost.update(one for call in self.acknowledged for one in call if one not in stored)
        self.half_stored.update(c[0] for c in self.unanswered if len({one in stored for one in c}) > 1)


def run(rounds: int, database: str | None, say: Callable[[str], None]) -> Crash:
    tally, options = Tally(), ("--database", database) if database else ()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(rounds + 1):
            with served(Path(scratch), *options) as server:
                if number:
                    tally.compare(_stored(Path(scratch), database))
                    tally.unprotected += not _is_withheld(server, tally.acknowledged[-1][-1])
                if number < rounds:
                    _write_and_kill(server, number, tally)
            if number and number % 10 == 0:
                say(f"{number} kills, {len(tally.lost)} events lost")
    return Crash(
        machine=machine(),
        store="PostgreSQL" if database and database.startswith("postgres") else "SQLite",
        rounds=rounds,
        acknowledged=sum(map(len, tally.acknowledged)),
        unanswered=len(tally.unanswered),
        lost=len(tally.lost),
        half_stored=len(tally.half_stored),
        unprotected=tally.unprotected,
    )


def _write_and_kill(server: Server, number: int, tally: Tally) -> None:
    with server.client() as client:
        client.post("/guard/v1/events", {"events": _ROSTER})
    under_way = threading.Event()

    def write(writer: int) -> None:
        sizes = random.Random(f"{number}-{writer}")
        with server.client() as client:
            for call in count():
                ids = [f"{number}-{writer}-{call}-{n}" for n in range(sizes.randint(1, _LARGEST_BATCH))]
                try:
                    client.post("/guard/v1/events", {"events": [_message(one) for one in ids]})
                    tally.acknowledged.append(ids)
                except (OSError, http.client.HTTPException):
                    tally.unanswered.append(ids)
                    return
                finally:
                    under_way.set()

    with ThreadPoolExecutor(_WRITERS) as pool:
        writers = [pool.submit(write, writer) for writer in range(_WRITERS)]
        under_way.wait()
        time.sleep(random.Random(number).uniform(0, _LONGEST_RUN))
        server.process.kill()
        for writer in writers:
            writer.result()
    if not tally.acknowledged:
        raise GuardError("the server acknowledged nothing, so there is nothing to look for")


def _message(message_id: str) -> Event:
    text = _text(message_id)
    return {"type": "message", "id": message_id, "channel": "dm", "speaker": "ana", "text": text}


def _text(message_id: str) -> str:
    """One text for a whole call. It is read once, so most of the server's time goes on writing."""
    return f"The delivery for batch {message_id.rpartition('-')[0]} goes to the loading dock on Tuesday."


def _stored(folder: Path, database: str | None) -> set[str]:
    store = Store.open(folder, database, None, create=False)
    with closing(store.database), Ledger(store).reading(DEFAULT_WORKSPACE) as workspace:
        return {one.id for one in workspace.history() if one.text == _text(one.id)}


def _is_withheld(server: Server, message_id: str) -> bool:
    with server.client() as client:
        asked = {"channel": "team", "speaker": "bo", "text": _text(message_id)}
        return bool(client.post("/guard/v1/minimise", asked)["action"] != "allow")
