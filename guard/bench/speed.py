"""`guard bench speed`. The guard and the peer take short turns, so a busy machine slows both alike."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, process_time

from guard import Guard
from guard.bench import speed_http
from guard.bench.data import Data, MissingData
from guard.bench.speed_corpus import Corpus
from guard.bench.speed_peer import Peer
from guard.bench.speed_process import served
from guard.bench.speed_results import NOT_RUN, Race, Speed, Timing, machine
from guard.ledger.keys import KEY_FILE
from guard.reader import load_reader
from guard.server.running import serve_in_thread

_BATCH, _PEER_SHARE, _TURN = 1000, 20, 20


@dataclass(frozen=True, slots=True)
class Plan:
    messages: int
    requests: int
    data: Path | None
    spacy_model: str

    @property
    def checks(self) -> int:
        return max(min(self.messages // 10, 1000), _TURN)

    @property
    def calls(self) -> int:
        return max(min(self.messages // 500, 20), 2)


def run(plan: Plan, say: Callable[[str], None]) -> Speed:
    corpus, reader = Corpus(Data(plan.data)), load_reader()
    try:
        peer = Peer(plan.spacy_model)
        peer_name = peer.name
    except MissingData as missing:
        peer, peer_name = None, f"{NOT_RUN} ({missing})"
        say(f"Peer: {peer_name}")
    with tempfile.TemporaryDirectory() as scratch:
        folder, early = Path(scratch) / "large", Path(scratch) / "small.db"
        with Guard.open(folder, reader=reader) as large:
            say(f"Recording {plan.messages:,} messages")
            large.record(corpus.roster())
            spent = _record(large, corpus, peer, plan.messages // 10)
            large.back_up(early)
            spent += _record(large, corpus, peer, plan.messages - plan.messages // 10)
            say("Checking unseen replies")
            key = (folder / KEY_FILE).read_text()
            with Guard.open(database=f"sqlite:///{early}", key=key, reader=reader) as small:
                check, check_cpu, check_small = _checks(large, small, corpus, peer, plan.checks)
        del large, small
        disk = round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)

        say("Starting a server on that ledger")
        model = speed_http.Model()
        with serve_in_thread(model.app) as url, served(folder, "--upstream", f"{url}/v1") as server:
            questions = [corpus.question(corpus.reply()) for _ in range(plan.checks)]
            check_http = Timing.of(speed_http.checks(server, questions))
            with server.client() as client:
                caller = speed_http.Caller(client, model, corpus, peer)
                call = caller.calls_with_events("room1", plan.calls)
                call_proxied = caller.calls_alone("room2", plan.calls)
                first_text, late = caller.first_texts(5 * plan.calls)
            say(f"Sending {plan.requests:,} checks of unique text")
            load = speed_http.load(server, corpus, plan.requests)
    peer_seconds = [one for _, sample in spent for one in sample]
    return Speed(
        machine=machine(),
        reader=reader.version,
        peer=peer_name,
        messages=plan.messages,
        disk_megabytes=disk,
        start_seconds=round(server.start_seconds, 1),
        recorded_per_second=round(plan.messages / sum(seconds for seconds, _ in spent), 1),
        peer_per_second=round(len(peer_seconds) / sum(peer_seconds), 1) if peer else None,
        check=check,
        check_cpu=check_cpu,
        check_small=check_small,
        check_http=check_http,
        call=call,
        call_proxied=call_proxied,
        first_text=first_text,
        first_text_late=late,
        load=load,
    )


def _record(guard: Guard, corpus: Corpus, peer: Peer | None, size: int) -> list[tuple[float, list[float]]]:
    """For each batch, the guard's seconds for all of it, and the peer's for each text of a sample."""
    spent = []
    for done in range(0, size, _BATCH):
        events = corpus.messages(min(_BATCH, size - done))
        started = perf_counter()
        guard.record(events)
        seconds = perf_counter() - started
        spent.append(
            (seconds, [peer.seconds(str(one["text"])) for one in events[:_PEER_SHARE]] if peer else [])
        )
    return spent


def _checks(
    large: Guard, small: Guard, corpus: Corpus, peer: Peer | None, runs: int
) -> tuple[Race, Timing, Timing]:
    def timed(guard: Guard, text: str) -> tuple[float, float]:
        channel, speaker = corpus.place()
        started, used = perf_counter(), process_time()
        guard.check(text, channel=channel, speaker=speaker)
        return perf_counter() - started, process_time() - used

    on_large, on_small, on_peer = list[tuple[float, float]](), list[float](), list[float]()
    for _ in range(runs // _TURN):
        replies = [corpus.reply() for _ in range(_TURN)]
        on_large += [timed(large, reply) for reply in replies]
        # Other replies, since the two ledgers share a reader and its cache.
        on_small += [timed(small, corpus.reply())[0] for _ in replies]
        on_peer += [peer.seconds(reply) for reply in replies] if peer else []
    elapsed, cpu = zip(*on_large, strict=True)
    return Race.of(elapsed, on_peer), Timing.of(cpu), Timing.of(on_small)
