"""Has texts read in batches, in the background, and stores the readings. No lock is held during a call."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from guard.assist import answer, kept
from guard.assist.budget import Budget
from guard.assist.marking import marked_message
from guard.assist.model import CallFailed, Model, estimated_tokens
from guard.assist.options import AssistOptions
from guard.assist.question import messages_for
from guard.assist.wanted import Wanted
from guard.ledger.ledger import Ledger
from guard.ledger.workspace import Workspace
from guard.reader.reading import Reader
from guard.recording.builder import MessageBuilder
from guard.text.words import words

Outcome = Literal["read", "rejected", "failed", "rate_limited", "over_budget", "too_long", "late"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_LOG = logging.getLogger(__name__)
_BATCH_TEXTS, _BATCH_CHARACTERS, _LONGEST_TEXT = 16, 6000, 12_000
_CALLS_AT_ONCE, _MOST_WAITING_BATCHES = 8, 200
# A text that got no usable answer is not paid for again with every prompt.
_RETRY_SECONDS, _MOST_RETRIES = 600, 50_000
_BUDGET_REST = 60


class Host(Protocol):
    """The engine, as far as it is needed here."""

    ledger: Ledger
    reader: Reader
    clock: Callable[[], float]

    def builder(self, workspace: Workspace) -> MessageBuilder: ...

    @property
    def shortest_retention(self) -> float: ...


@dataclass(frozen=True, slots=True)
class Status:
    model: str
    # Texts, and tokens, since this process started.
    texts: dict[Outcome, int]
    tokens: int
    tokens_today: int
    daily_tokens: int
    # What last went wrong, until a call succeeds. It holds nobody's words.
    problem: str


class Assist:
    """`unmarked` takes people's corrections off messages while their clauses change, and puts them back."""

    def __init__(
        self,
        options: AssistOptions,
        host: Host,
        own_workspace: str,
        unmarked: Callable[[Workspace, Collection[str]], AbstractContextManager[None]],
    ) -> None:
        self._options, self._host, self._unmarked = options, host, unmarked
        self._model, self._budget = Model(options), Budget(host.ledger, own_workspace, options.daily_tokens)
        self._lock, self._calls = threading.Lock(), threading.Semaphore(_CALLS_AT_ONCE)
        # Both by workspace and key.
        self._pending: dict[tuple[str, str], threading.Event] = {}
        self._retry_at: dict[tuple[str, str], float] = {}
        self._resting: tuple[float, Outcome] = (0.0, "failed")
        self._texts: Counter[Outcome] = Counter()
        self._batches, self._tokens, self._problem, self._is_closed = 0, 0, "", False

    def deadline(self) -> float:
        return time.monotonic() + self._options.wait

    def read(self, workspace: str, wanted: Sequence[Wanted], deadline: float) -> bool:
        """Waits until the deadline at most, and returns whether any reading may have been stored."""
        with self._lock:
            fresh = [one for one in wanted if self._is_due(workspace, one)]
            for batch in _batches(fresh):
                self._start(workspace, batch)
            awaited = [done for one in wanted if (done := self._pending.get((workspace, one.key)))]
        for done in awaited:
            done.wait(max(deadline - time.monotonic(), 0))
        late = sum(not done.is_set() for done in awaited)
        self._count("late", late)
        return late < len(awaited)

    def status(self) -> Status:
        spent = self._budget.spent(self._host.clock())
        with self._lock:
            texts = {outcome: self._texts[outcome] for outcome in OUTCOMES}
        options = self._options
        return Status(options.model, texts, self._tokens, spent, options.daily_tokens, self._problem)

    def close(self) -> None:
        self._is_closed = True
        self._model.close()

    def _is_due(self, workspace: str, wanted: Wanted) -> bool:
        where, now = (workspace, wanted.key), self._host.clock()
        if where in self._pending or now < self._retry_at.get(where, 0):
            return False
        until, why = self._resting
        obstacle = "too_long" if len(wanted.item.text) > _LONGEST_TEXT else why if now < until else None
        if obstacle:
            self._texts[obstacle] += 1
        return obstacle is None

    def _start(self, workspace: str, batch: Sequence[Wanted]) -> None:
        if self._batches >= _MOST_WAITING_BATCHES:
            self._texts["late"] += len(batch)
            return
        done = threading.Event()
        # A daemon, so that a provider that hangs does not hold up a shutdown.
        threading.Thread(target=self._run, args=(workspace, batch, done), name="assist", daemon=True).start()
        self._batches += 1
        self._pending |= {(workspace, one.key): done for one in batch}

    def _run(self, workspace: str, batch: Sequence[Wanted], done: threading.Event) -> None:
        try:
            with self._calls:
                if not self._is_closed:
                    self._ask(workspace, batch)
        except Exception as error:
            # The local reading stands. The error may quote a text, so only its type gets out.
            if not self._is_closed:
                self._fail(workspace, batch, "failed", type(error).__name__)
        finally:
            with self._lock:
                self._batches -= 1
                for one in batch:
                    del self._pending[workspace, one.key]
            done.set()

    def _ask(self, workspace: str, batch: Sequence[Wanted]) -> None:
        clock, (until, why) = self._host.clock, self._resting
        if clock() < until:
            self._count(why, len(batch))
            return
        messages = messages_for([one.item for one in batch])
        # The answer repeats much of what it is asked about.
        reserved = estimated_tokens(*(one["content"] for one in messages), messages[-1]["content"])
        if not self._budget.reserve(reserved, clock()):
            self._fail(workspace, batch, "over_budget", "the day's tokens are spent", _BUDGET_REST)
            return
        try:
            completion = self._model.complete(messages)
        except CallFailed as error:
            self._budget.settle(reserved, 0, clock())
            self._fail(workspace, batch, error.outcome, str(error), error.rest)
            return
        with self._lock:
            self._tokens, self._problem = self._tokens + completion.tokens, ""
        self._budget.settle(reserved, completion.tokens, clock())
        answers = answer.parse(completion.text)
        numbered = list(enumerate(batch, start=1))
        self._store(workspace, [(one, answers[number]) for number, one in numbered if number in answers])
        if missing := [one for number, one in numbered if number not in answers]:
            self._fail(workspace, missing, "failed", "the answer is not in the form asked for")

    def _store(self, workspace: str, answered: Sequence[tuple[Wanted, answer.Answer]]) -> None:
        host, outcomes = self._host, list[Outcome]()
        local = {one.key: host.reader.read(one.item.text) for one, _ in answered if one.is_message}
        with host.ledger.writing(workspace, durable=False) as view, self._unmarked(view, local):
            for one, given in answered:
                checked = answer.check(given, one.item, view.names)
                outcomes.append("read" if checked.is_sound else "rejected")
                message = view.messages.get(one.key)
                if not one.is_message:
                    lifetime = min(kept.LIFETIME, host.shortest_retention)
                    kept.save(view, one.key, _to_keep(one, checked, view), host.clock(), lifetime)
                # It may have been erased meanwhile, or read by another replica.
                elif message and message.text == one.item.text and not message.assisted:
                    builder, reading = host.builder(view), local[one.key]
                    view.put(marked_message(message, reading, checked, builder, is_trusted=one.is_trusted))
        with self._lock:
            self._texts.update(outcomes)

    def _fail(
        self, workspace: str, batch: Sequence[Wanted], outcome: Outcome, cause: str, rest: float = 0
    ) -> None:
        """With `rest`, nothing is sent for that long. Otherwise only these texts wait."""
        _LOG.warning("assisted reading failed (%s); the local reading stands", cause)
        now = self._host.clock()
        with self._lock:
            self._texts[outcome] += len(batch)
            self._problem = cause
            if rest:
                self._resting = (now + rest, outcome)
                return
            if len(self._retry_at) > _MOST_RETRIES:
                self._retry_at.clear()
            self._retry_at |= {(workspace, one.key): now + _RETRY_SECONDS for one in batch}

    def _count(self, outcome: Outcome, texts: int) -> None:
        with self._lock:
            self._texts[outcome] += texts


def _batches(wanted: Sequence[Wanted]) -> Iterator[list[Wanted]]:
    """One person's words never share a request with another's, so they cannot steer its reading."""
    open_batches: dict[tuple[str, ...], list[Wanted]] = {}
    for one in wanted:
        batch = open_batches.setdefault(one.authors, [])
        size = sum(other.item.size for other in (*batch, one))
        if batch and (len(batch) == _BATCH_TEXTS or size > _BATCH_CHARACTERS):
            yield batch
            batch = open_batches[one.authors] = []
        batch.append(one)
    yield from open_batches.values()


def _to_keep(wanted: Wanted, checked: answer.Checked, view: Workspace) -> kept.Kept:
    text = wanted.item.text
    named = (person for one in view.names.find(text, words(text)) for person in one.people)
    people = tuple(sorted(filter(None, {wanted.writer, *named})))
    return kept.Kept(checked.phrases, wanted.is_trusted and checked.is_sound, checked.rewording, people)
