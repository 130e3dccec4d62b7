"""What the speed and crash benchmarks measure, as data and as tables."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from guard.bench.tables import Table
from guard.core.errors import GuardError, InvalidInput

RESULTS, PAGE = Path("benchmark/results/speed.json"), Path("docs/speed.md")
NOT_RUN = "not run"
_FLAT = 0.05


class Timing(BaseModel):
    """In milliseconds."""

    count: int
    p50: float
    p95: float
    p99: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Timing":
        p50, p95, p99 = (np.percentile(seconds, [50, 95, 99]) * 1000).round(2)
        return cls(count=len(seconds), p50=p50, p95=p95, p99=p99)


class Race(BaseModel):
    guard: Timing
    peer: Timing | None

    @classmethod
    def of(cls, guard: Sequence[float], peer: Sequence[float]) -> "Race":
        return cls(guard=Timing.of(guard), peer=Timing.of(peer) if peer else None)

    @property
    def lead(self) -> float | None:
        return self.peer.p50 / self.guard.p50 if self.peer else None


class Load(BaseModel):
    latency: Timing
    clients: int
    per_second: float
    # The server's resident memory at the start, and after each tenth of the requests.
    megabytes: list[int]


class Speed(BaseModel):
    machine: str
    reader: str
    peer: str
    messages: int
    disk_megabytes: int
    start_seconds: float
    recorded_per_second: float
    peer_per_second: float | None
    check: Race
    check_cpu: Timing
    check_small: Timing
    check_http: Timing
    # The history was sent as events, or is known only from earlier calls.
    call: Race
    call_proxied: Race
    first_text: Timing
    first_text_late: int
    load: Load


class Crash(BaseModel):
    machine: str
    store: str
    rounds: int
    acknowledged: int
    unanswered: int
    lost: int
    half_stored: int
    unprotected: int

    @property
    def passed(self) -> bool:
        return not (self.lost or self.half_stored or self.unprotected)


class Results(BaseModel):
    speed: Speed | None = None
    # By store.
    crash: dict[str, Crash] = {}


def machine() -> str:
    cpu = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpu.read_text()) if cpu.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {named[1] if named else platform.machine()}, Python {platform.python_version()}"


def setting(speed: Speed) -> str:
    return (
        f"{speed.messages:,} messages in SQLite ({speed.disk_megabytes} MB), on {speed.machine}. "
        f"Reader {speed.reader}. Peer: {speed.peer}."
    )


def targets(speed: Speed) -> Table:
    def lead(name: str, times: float | None, least: float) -> list[str]:
        if times is None:
            return [name, NOT_RUN, f"{least:g} or more", NOT_RUN]
        return [name, f"{times:.2f}", f"{least:g} or more", _met(times >= least)]

    growth, memory = speed.check.guard.p50 / speed.check_small.p50, speed.load.megabytes
    recording = speed.recorded_per_second / speed.peer_per_second if speed.peer_per_second else None
    # The caches, which are bounded, are still filling at first.
    warm, streams, late = memory[len(memory) // 3], speed.first_text.count, speed.first_text_late
    rows = [
        lead("Check of an unseen reply, times the peer's speed", speed.check.lead, 1.5),
        [
            f"Time of that check at {speed.messages:,} messages, against {speed.messages // 10:,}",
            f"{growth:.2f}", "1.3 or less", _met(growth <= 1.3),
        ],
        lead("Call with 200 messages sent as events, times the peer's speed", speed.call.lead, 20),
        lead("The same, with a history known only from earlier calls", speed.call_proxied.lead, 20),
        lead("Recording in bulk, times the peer's rate", recording, 1),
        [
            "Streams whose first sentence came before the second was written",
            f"{streams - late} of {streams}", "all", _met(not late),
        ],
        ["Memory at its highest", f"{max(memory)} MB", "under 1,000 MB", _met(max(memory) < 1000)],
        [
            f"Memory over the last 70% of {speed.load.latency.count:,} checks of unique text",
            f"{warm} to {memory[-1]} MB", f"within {_FLAT:.0%}", _met(memory[-1] <= warm * (1 + _FLAT)),
        ],
    ]  # fmt: skip
    return Table(["Measure", "Result", "Target", "Met"], rows)


def timings(speed: Speed) -> Table:
    listed = {
        "Check, in process": speed.check.guard,
        "The CPU time in that, over all cores": speed.check_cpu,
        f"Check, in process, at {speed.messages // 10:,} messages": speed.check_small,
        "Peer, on the same replies": speed.check.peer,
        "Check, over HTTP": speed.check_http,
        f"Check of a chat line, over HTTP, {speed.load.clients} clients at once": speed.load.latency,
        "Call with 200 messages sent as events": speed.call.guard,
        "Peer, on those prompts and replies": speed.call.peer,
        "Call with 200 messages from earlier calls": speed.call_proxied.guard,
        "Peer, on those": speed.call_proxied.peer,
        "From a stream's first sentence to its release": speed.first_text,
    }
    rows = [
        [name, f"{one.count:,}", *(f"{ms:,.1f}" for ms in (one.p50, one.p95, one.p99))]
        if one
        else [name, NOT_RUN, "", "", ""]
        for name, one in listed.items()
    ]
    return Table(["Milliseconds", "Runs", "p50", "p95", "p99"], rows)


def rates(speed: Speed) -> Table:
    peer = f"{speed.peer_per_second:.0f}" if speed.peer_per_second else NOT_RUN
    rows = [
        ["Checks of a chat line a second, one process", f"{speed.load.per_second:.0f}"],
        ["Messages recorded a second", f"{speed.recorded_per_second:.0f}"],
        ["Messages that the peer analyses a second", peer],
        ["Seconds from start to listening", f"{speed.start_seconds:.1f}"],
    ]
    return Table(["Measure", "Result"], rows)


def crashes(runs: Sequence[Crash]) -> Table:
    header = ["Store", "Kills", "Events acknowledged", "Lost", "Calls cut off", "Half stored", "Unprotected"]
    counts = (
        (
            run.store,
            (run.rounds, run.acknowledged, run.lost, run.unanswered, run.half_stored, run.unprotected),
        )
        for run in runs
    )
    return Table(header, [[store, *(f"{number:,}" for number in numbers)] for store, numbers in counts])


def require_checkout() -> None:
    if not PAGE.exists():
        raise InvalidInput(f"--publish rewrites {PAGE}: run it at the top of a checkout")


def publish(result: Speed | Crash) -> None:
    """Keeps the result, and rewrites the page's figures from all that is kept."""
    kept = Results.model_validate_json(RESULTS.read_bytes()) if RESULTS.exists() else Results()
    if isinstance(result, Speed):
        kept.speed = result
    else:
        kept.crash[result.store] = result
    save(RESULTS, kept)
    blocks = {"crash": _markdown(crashes(list(kept.crash.values())))} if kept.crash else {}
    if speed := kept.speed:
        blocks["speed"] = "\n\n".join(
            [setting(speed), *(_markdown(t(speed)) for t in (targets, timings, rates))]
        )
    page = PAGE.read_text(encoding="utf-8")
    for name, text in blocks.items():
        before, opening, rest = page.partition(f"<!-- figures: {name} -->\n")
        if opening:
            page = f"{before}{opening}{text}\n{rest[rest.index('<!-- end -->') :]}"
    PAGE.write_text(page, encoding="utf-8")


def save(path: Path, result: BaseModel) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result.model_dump_json(indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise GuardError(f"cannot write {path}: {error.strerror}") from None


def _markdown(table: Table) -> str:
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [table.header, ["---"] * len(table.header), *table.rows]
    )


def _met(is_met: bool) -> str:
    return "yes" if is_met else "no"
