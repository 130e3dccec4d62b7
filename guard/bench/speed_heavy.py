"""The speed benchmark's heavy loads: long prompts, a very large channel, and checks beside an import."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from guard.bench.cases import person
from guard.bench.speed_corpus import Corpus
from guard.bench.speed_http import Caller, checks
from guard.bench.speed_process import Server
from guard.bench.speed_results import Heavy, Race, Spent, Timing
from guard.bench.speed_sites import Site


class Sizes(NamedTuple):
    prompt: int
    log: int
    members: int
    imported: int


SIZES = Sizes(prompt=32_000, log=50_000, members=10_000, imported=3000)
_CROWD, _ELSEWHERE = "everyone", "elsewhere"
_AT_ONCE = 2000


def measure(server: Server, caller: Caller, corpus: Corpus, ledger: Site, runs: int) -> Heavy:
    new, again, peer, pasted, peer_on_log = (list[Spent]() for _ in range(5))
    for _ in range(runs):
        place, system = corpus.place(), {"role": "system", "content": corpus.prompt(SIZES.prompt)}
        new.append(caller.call(*place, [system, _asked(corpus.line())]))
        peer += caller.peer_on([system])
        again += [caller.call(*place, [system, _asked(corpus.line())]) for _ in range(4)]
        paste = [_asked(f"What went wrong here?\n{corpus.log(SIZES.log)}")]
        pasted.append(caller.call(*place, paste))
        peer_on_log += caller.peer_on(paste)
    idle = checks(server, [corpus.question(corpus.reply()) for _ in range(40 * runs)])
    beside = {name: _meanwhile(work, server, corpus) for name, work in _burdens(caller, corpus, runs)}
    before, after = _around_joins(caller, corpus, 2 * runs)
    checks(server, [{"channel": _CROWD, "speaker": corpus.place(_CROWD)[1], "text": corpus.sentence()}])
    return Heavy(
        prompt=Race.of(new, peer),
        prompt_again=Timing.of(again),
        log=Race.of(pasted, peer_on_log),
        members=SIZES.members,
        before_join=before,
        after_join=after,
        audit_bytes=ledger.last_audit_bytes(),
        idle=Timing.of(idle),
        beside=beside,
    )


def _around_joins(caller: Caller, corpus: Corpus, runs: int) -> tuple[Timing, Timing]:
    roster = corpus.crowd(_CROWD, SIZES.members)
    for start in range(0, len(roster), _AT_ONCE):
        caller.send(roster[start : start + _AT_ONCE])
    calls, before, after = caller.with_events(_CROWD), [], []
    next(calls)
    for number in range(runs):
        before.append(next(calls)[0])
        joiner = f"joiner{number}"
        caller.send([person(joiner, joiner.title()), {"type": "join", "channel": _CROWD, "person": joiner}])
        after.append(next(calls)[0])
    return Timing.of(before), Timing.of(after)


def _burdens(caller: Caller, corpus: Corpus, runs: int) -> Iterator[tuple[str, Callable[[], None]]]:
    def paste(workspace: str) -> None:
        for log in [corpus.log(SIZES.log) for _ in range(min(runs, 2))]:
            caller.call("room0", corpus.rooms["room0"][0], [_asked(log)], workspace)

    caller.send(corpus.roster(), _ELSEWHERE)
    for workspace, where in (("default", "the same workspace"), (_ELSEWHERE, "another")):
        events = corpus.messages(SIZES.imported)
        yield f"an import of {SIZES.imported:,} events in {where}", partial(caller.send, events, workspace)
        yield f"50 KB pastes in {where}", partial(paste, workspace)


def _meanwhile(work: Callable[[], None], server: Server, corpus: Corpus) -> Timing:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)

        def questions() -> Iterator[dict[str, str]]:
            yield corpus.question(corpus.reply())
            while not running.done():
                yield corpus.question(corpus.reply())

        spent = checks(server, questions())
        running.result()
    return Timing.of(spent)


def _asked(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}
