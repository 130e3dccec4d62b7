"""What the speed and crash benchmarks measure, as data and as tables."""

import os
import platform
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from guard.bench.tables import Table
from guard.core.errors import GuardError, InvalidInput

RESULTS, PAGE = Path("benchmark/results/speed.json"), Path("docs/speed.md")
NOT_RUN = "not run"


class Spent(NamedTuple):
    """In seconds. CPU time is over all cores."""

    wall: float
    cpu: float


def spent_on(work: Callable[[], object], cpu_clock: Callable[[], float] = process_time) -> Spent:
    used, started = cpu_clock(), perf_counter()
    work()
    return Spent(perf_counter() - started, cpu_clock() - used)


class Timing(BaseModel):
    """In milliseconds. The CPU time is a mean, since a server's is counted in ticks."""

    count: int
    p50: float
    p95: float
    cpu: float

    @classmethod
    def of(cls, runs: Sequence[Spent]) -> "Timing":
        wall, cpu = np.array(runs).T * 1000
        p50, p95 = np.percentile(wall, [50, 95]).round(2)
        return cls(count=len(runs), p50=p50, p95=p95, cpu=cpu.mean().round(2))


class Race(BaseModel):
    guard: Timing
    peer: Timing | None

    @classmethod
    def of(cls, guard: Sequence[Spent], peer: Sequence[Spent]) -> "Race":
        return cls(guard=Timing.of(guard), peer=Timing.of(peer) if peer else None)


class Heavy(BaseModel):
    prompt: Race
    prompt_again: Timing
    log: Race
    members: int
    before_join: Timing
    after_join: Timing
    audit_bytes: int
    idle: Timing
    # A small check, by what runs meanwhile.
    beside: dict[str, Timing]


class Load(BaseModel):
    latency: Timing
    clients: int
    # The server's resident memory at the start, and after each tenth of the requests.
    megabytes: list[int]


class Speed(BaseModel):
    machine: str
    store: str = "SQLite"
    reader: str
    peer: str
    messages: int
    small_messages: int
    disk_megabytes: int
    # From starting a server to its first answer.
    start: Timing
    start_small: Timing
    recording: Race
    check: Race
    check_small: Timing
    check_scenarios: Race
    # The history was sent as events, or is known only from earlier calls.
    call: Race
    call_proxied: Race
    heavy: Heavy
    first_text: Timing
    first_text_late: int
    load: Load
    load_small: Load
    megabytes_at_end: int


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
    speed_postgres: Speed | None = None
    # By store.
    crash: dict[str, Crash] = {}


def machine() -> str:
    cpu = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpu.read_text()) if cpu.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {named[1] if named else platform.machine()}, Python {platform.python_version()}"


def setting(speed: Speed) -> str:
    return (
        f"{speed.messages:,} messages in {speed.store} ({speed.disk_megabytes} MB), on {speed.machine}. "
        f"Reader {speed.reader}. Peer: {speed.peer}."
    )


def targets(speed: Speed) -> Table:
    def ratios(one: Timing | None, other: Timing) -> tuple[float, float] | None:
        return (one.p50 / other.p50, one.cpu / max(other.cpu, 0.01)) if one else None

    def times(
        name: str, found: tuple[float, float] | None, bar: float, *, at_most: bool = False
    ) -> list[str]:
        target = f"{bar:g} or {'less' if at_most else 'more'}"
        if found is None:
            return [name, NOT_RUN, NOT_RUN, target, NOT_RUN]
        is_met = max(found) <= bar if at_most else min(found) >= bar
        return [name, *(f"{one:.2f}" for one in found), target, _met(is_met)]

    def lead(name: str, race: Race, least: float) -> list[str]:
        return times(f"{name}, times the peer's speed", ratios(race.peer, race.guard), least)

    def under(name: str, found: float, most: float) -> list[str]:
        return [name, f"{round(found, 2):,g}", "", f"{most:,} or less", _met(found <= most)]

    heavy, against = speed.heavy, f"at {speed.messages:,} messages, against {speed.small_messages:,}"
    large, small = max(speed.load.megabytes), max(speed.load_small.megabytes)
    further = round((large - small) * 1e6 / (speed.messages - speed.small_messages))
    rows = [
        times(f"Start-up {against}", ratios(speed.start, speed.start_small), 1.5, at_most=True),
        times(f"A check {against}", ratios(speed.check.guard, speed.check_small), 1.5, at_most=True),
        under("Megabytes of memory under checks", large, 1000),
        under("Megabytes after all the heavy loads below", speed.megabytes_at_end, 1000),
        under("Bytes of memory for each further message", further, 300),
        lead("Check of an unseen reply", speed.check, 1.5),
        lead("Check of a scenario's reply", speed.check_scenarios, 1),
        lead("Call with a new 32 KB prompt", heavy.prompt, 2),
        times("That prompt again, times cheaper", ratios(heavy.prompt.guard, heavy.prompt_again), 20),
        lead("Call with a pasted 50 KB log", heavy.log, 5),
        lead("Call with 200 messages sent as events", speed.call, 20),
        lead("Call with 200 messages from earlier calls", speed.call_proxied, 20),
        lead("Recording in bulk", speed.recording, 1),
        times(
            f"That history in a channel of {heavy.members:,} after a join, against before",
            ratios(heavy.after_join, heavy.before_join), 1.5, at_most=True,
        ),
        under("Audit bytes for a check in that channel", heavy.audit_bytes, 2000),
        *(
            under(f"A small check's p95 during {name}, against idle", one.p95 / heavy.idle.p95, 3)
            for name, one in heavy.beside.items()
        ),
        under("Streams whose first sentence waited for the second", speed.first_text_late, 0),
    ]  # fmt: skip
    return Table(["Measure", "Result", "In CPU time", "Target", "Met"], rows)


def timings(speed: Speed) -> Table:
    heavy = speed.heavy
    listed: dict[str, Race | Timing] = {
        "Start-up, to the first answer": speed.start,
        "Check of an unseen reply, in process": speed.check,
        "Check of a scenario's reply, in process": speed.check_scenarios,
        "Small check over HTTP": heavy.idle,
        f"Check over HTTP, {speed.load.clients} clients at once": speed.load.latency,
        "Recording, for each message": speed.recording,
        "Call with a new 32 KB prompt": heavy.prompt,
        "That prompt again": heavy.prompt_again,
        "Call with a pasted 50 KB log": heavy.log,
        "Call with 200 messages sent as events": speed.call,
        "Call with 200 messages from earlier calls": speed.call_proxied,
        "Call with 200 messages, just after a join in the large channel": heavy.after_join,
        "From a stream's first sentence to its release": speed.first_text,
    }
    rows = []
    for name, one in listed.items():
        guard, peer = (one.guard, one.peer) if isinstance(one, Race) else (one, None)
        figures = (guard.p50, guard.p95, guard.cpu, peer and peer.p50)
        rows.append([name, f"{guard.count:,}", *(f"{ms:,.1f}" if ms else "" for ms in figures)])
    return Table(["Milliseconds", "Runs", "p50", "p95", "CPU", "Peer's p50"], rows)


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
    if isinstance(result, Crash):
        kept.crash[result.store] = result
    elif result.store == "SQLite":
        kept.speed = result
    else:
        kept.speed_postgres = result
    save(RESULTS, kept)
    blocks = {"crash": _markdown(crashes(list(kept.crash.values())))} if kept.crash else {}
    if speed := kept.speed:
        blocks["speed"] = "\n\n".join([setting(speed), *(_markdown(t(speed)) for t in (targets, timings))])
    if speed := kept.speed_postgres:
        blocks["postgres"] = "\n\n".join([setting(speed), _markdown(targets(speed))])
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
