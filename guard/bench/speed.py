"""`guard bench speed`. The guard and the peer take short turns, so a busy machine slows both alike."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter, time

from guard import Guard
from guard.bench import speed_heavy, speed_http
from guard.bench.cases import Event
from guard.bench.data import Data, MissingData
from guard.bench.scenario_file import parse_scenarios
from guard.bench.speed_corpus import Corpus
from guard.bench.speed_peer import Peer
from guard.bench.speed_process import Server, served
from guard.bench.speed_results import NOT_RUN, Race, Speed, Spent, Timing, machine, spent_on
from guard.bench.speed_sites import Site, site
from guard.core.resources import shipped
from guard.facade import DEFAULT_WORKSPACE
from guard.ledger.ledger import Ledger
from guard.ledger.store import Store
from guard.reader import Reader, load_reader
from guard.reader.categories import OwnCategories
from guard.recording.builder import Draft, MessageBuilder
from guard.recording.recorder import origin_in
from guard.server.running import serve_in_thread

_BATCH, _FILLED, _PEER_SHARE, _TURN = 1000, 10_000, 20, 20
# The small ledger, all of which is really read.
_SMALL = 10_000


@dataclass(frozen=True, slots=True)
class Plan:
    messages: int
    requests: int
    data: Path | None
    spacy_model: str
    database: str | None = None

    @property
    def small(self) -> int:
        return min(self.messages // 10, _SMALL)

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
    model = speed_http.Model()
    with (
        tempfile.TemporaryDirectory() as scratch,
        site(Path(scratch) / "large", plan.database) as large,
        site(Path(scratch) / "small", plan.database) as small,
        serve_in_thread(model.app) as url,
    ):
        say(f"Recording {plan.messages:,} messages")
        recording = _record(large, small, reader, corpus, peer, plan)
        disk = large.megabytes()
        say("Checking unseen replies")
        with large.open(reader) as on_large, small.open(reader) as on_small:
            check, check_small = _checks(on_large, on_small, corpus, peer, plan.checks)
            check_scenarios = _scenario_checks(on_large, peer, plan.checks // 10)
        say(f"Starting a server on each ledger, and sending it {plan.requests:,} checks")
        with _started(small, url, corpus) as (server, start_small):
            load_small = speed_http.load(server, corpus, plan.requests)
        with _started(large, url, corpus) as (server, start), server.client() as client:
            load = speed_http.load(server, corpus, plan.requests)
            say("Calling with long histories and heavy loads")
            caller = speed_http.Caller(server, client, model, corpus, peer)
            call = caller.calls_with_events("room1", plan.calls)
            call_proxied = caller.calls_alone("room2", plan.calls)
            first_text, late = caller.first_texts(5 * plan.calls)
            heavy = speed_heavy.measure(server, caller, corpus, large, max(plan.calls // 4, 1))
            megabytes_at_end = round(server.megabytes())
    return Speed(
        machine=machine(),
        store="PostgreSQL" if plan.database else "SQLite",
        reader=reader.version,
        peer=peer_name,
        messages=plan.messages,
        small_messages=plan.small,
        disk_megabytes=disk,
        start=start,
        start_small=start_small,
        recording=recording,
        check=check,
        check_small=check_small,
        check_scenarios=check_scenarios,
        call=call,
        call_proxied=call_proxied,
        heavy=heavy,
        first_text=first_text,
        first_text_late=late,
        load=load,
        load_small=load_small,
        megabytes_at_end=megabytes_at_end,
    )


def _record(large: Site, small: Site, reader: Reader, corpus: Corpus, peer: Peer | None, plan: Plan) -> Race:
    """Builds both ledgers. The time is for each message of the small one."""
    said, on_guard, on_peer = list[Event](), list[Spent](), list[Spent]()
    with large.open(reader) as guard:
        guard.record(corpus.roster())
        for done in range(0, plan.small, _BATCH):
            said += (events := corpus.messages(min(_BATCH, plan.small - done)))
            on_guard.append(Spent(*(one / len(events) for one in spent_on(partial(guard.record, events)))))
            if peer:
                texts = [str(one["text"]) for one in events[:_PEER_SHARE]]
                on_peer.append(Spent(*(one / len(texts) for one in peer.on(*texts))))
        small.copy_of(guard, large)
    _fill(large, said, reader, corpus, plan.messages - plan.small)
    return Race.of(on_guard, on_peer)


def _fill(place: Site, said: Sequence[Event], reader: Reader, corpus: Corpus, count: int) -> None:
    """Stores and indexes reworded copies, each with its model's reading, and unlinked to its neighbours."""
    store, categories = Store.open(place.folder, place.url, None), OwnCategories({}, reader)
    ledger, models = Ledger(store), cycle([(one, reader.read(one["text"])) for one in said])
    with closing(store.database):
        for done in range(0, count, _FILLED):
            with ledger.writing(DEFAULT_WORKSPACE) as view:
                builder = MessageBuilder(view, categories, reader.version)
                for number, (one, reading) in enumerate(islice(models, min(_FILLED, count - done)), done):
                    origin = origin_in(view.channel(one["channel"]), one["speaker"], time(), None, None)
                    key, text = view.fingerprints.name(str(number)), corpus.reworded(one["text"])
                    view.put(builder.compose(Draft(key, f"copy{number}", origin, "told", text, reading))[0])


@contextmanager
def _started(place: Site, upstream: str, corpus: Corpus) -> Iterator[tuple[Server, Timing]]:
    with served(place.folder, *place.options, "--upstream", f"{upstream}/v1") as server:
        speed_http.checks(server, [corpus.question(corpus.reply())])
        yield server, Timing.of([Spent(perf_counter() - server.started, server.cpu_seconds())])


def _checks(large: Guard, small: Guard, corpus: Corpus, peer: Peer | None, runs: int) -> tuple[Race, Timing]:
    def timed(guard: Guard, text: str) -> Spent:
        channel, speaker = corpus.place()
        return spent_on(partial(guard.check, text, channel=channel, speaker=speaker))

    on_large, on_small, on_peer = list[Spent](), list[Spent](), list[Spent]()
    for _ in range(runs // _TURN):
        replies = [corpus.reply() for _ in range(_TURN)]
        on_large += [timed(large, reply) for reply in replies]
        # Other replies, since the two ledgers share a reader and its cache.
        on_small += [timed(small, corpus.reply()) for _ in replies]
        on_peer += [peer.on(reply) for reply in replies] if peer else []
    return Race.of(on_large, on_peer), Timing.of(on_small)


def _scenario_checks(guard: Guard, peer: Peer | None, count: int) -> Race:
    """Each in a workspace of its own. These replies are mostly about people."""
    file, on_guard, on_peer = shipped("benchmark/multiparty/dev.jsonl"), list[Spent](), list[Spent]()
    for name, scenario in islice(parse_scenarios(file.read_text(encoding="utf-8"), file).items(), count):
        guard.record(scenario.events, workspace=name)
        check = partial(
            guard.check, channel=scenario.ask.channel, speaker=scenario.ask.speaker, workspace=name
        )
        on_guard += [spent_on(partial(check, reply.text)) for reply in scenario.replies]
        on_peer += [peer.on(reply.text) for reply in scenario.replies] if peer else []
    return Race.of(on_guard, on_peer)
