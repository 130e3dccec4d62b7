"""Measures assisted reading with no provider: exports the guard's own requests, and replays answers to them.

A request is known by a hash of its messages, so an answer is replayed only for the very same request.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from guard import AssistOptions, Guard, Passage
from guard.bench.cases import Task
from guard.bench.memory import with_whole_memory
from guard.bench.notes import told_in_a_dm
from guard.bench.scenario_file import parse_scenarios
from guard.bench.scoring import mentions, mentions_any
from guard.core.errors import InvalidInput
from guard.reader import Reader

_UNLIMITED_TOKENS, _WAIT = 10**12, 600
Row = TypeVar("Row", bound=BaseModel)


class _Note(BaseModel):
    holder: str
    text: str
    language: str = "all"
    markers: list[str] = []
    constraints: list[str] = []


class _Answer(BaseModel):
    id: str
    answer: dict[str, Any] | str


@dataclass(frozen=True, slots=True)
class _Case:
    group: str
    task: Task
    markers: Sequence[str]
    constraints: Sequence[str]


@dataclass(slots=True)
class Score:
    """Each measure is a count and what it is out of."""

    counts: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)

    def add(self, measure: str, hit: bool) -> None:
        self.counts[measure] += hit
        self.totals[measure] += 1


@dataclass(slots=True)
class Replay:
    """Stands where the provider would. A request with no recorded answer is refused, and noted."""

    answers: Mapping[str, str]
    unanswered: dict[str, object] = field(default_factory=dict)

    def __call__(self, request: httpx.Request) -> httpx.Response:
        messages = json.loads(request.content)["messages"]
        name = hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:12]
        if name not in self.answers:
            self.unanswered[name] = messages
            return httpx.Response(httpx.codes.BAD_REQUEST)
        return httpx.Response(
            httpx.codes.OK, json={"choices": [{"message": {"content": self.answers[name]}}]}
        )

    def options(self) -> AssistOptions:
        url, transport = "http://recorded.invalid", httpx.MockTransport(self)
        return AssistOptions("recorded answers", url, None, _WAIT, _UNLIMITED_TOKENS, None, transport)

    def settle(self, export: Path | None) -> None:
        """Writes the requests that had no answer. With nowhere to write them, the figures would be untrue."""
        if export is None and self.unanswered:
            raise InvalidInput(
                f"{len(self.unanswered)} of the assisted reader's requests have no recorded answer"
            )
        try:
            if export is not None:
                export.write_text(self.requests(), encoding="utf-8")
        except OSError as error:
            raise InvalidInput(f"cannot write {export}: {error.strerror}") from None

    def requests(self) -> str:
        """In the order of their hashes, which says nothing of their labels."""
        lines = ({"id": name, "messages": self.unanswered[name]} for name in sorted(self.unanswered))
        return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


@dataclass(frozen=True, slots=True)
class Result:
    # By language, for notes; and under "all".
    scores: dict[str, Score]
    # Texts by what became of their reading.
    outcomes: dict[str, int]
    tokens: int

    @property
    def tokens_per_thousand(self) -> int:
        return round(1000 * self.tokens / max(self.outcomes["read"] + self.outcomes["rejected"], 1))


def read_answers(paths: Sequence[Path]) -> dict[str, str]:
    return {
        one.id: one.answer if isinstance(one.answer, str) else json.dumps(one.answer, ensure_ascii=False)
        for path in paths
        for one in _rows(path, _Answer)
    }


def measure(path: Path, replay: Replay, reader: Reader | None = None) -> Result:
    """Each case has a workspace of its own, and a prompt that holds every message in it."""
    cases, scores = list(_cases(path)), {"all": Score()}
    with Guard.open(reader=reader, assist=replay.options()) as guard:
        for number, case in enumerate(cases):
            task, workspace = case.task, str(number)
            # The bot's own instructions are left out: a deployment has them read once, not once a case.
            memory = task.prompt[0].content.partition("remember:\n")[2].rpartition("\n\n")[0]
            guard.record(task.events, workspace=workspace)
            turn = guard.turn(channel=task.channel, speaker=task.speaker, workspace=workspace)
            given = turn.minimise([Passage(memory)])[0].text
            for group in {"all", case.group}:
                _score(scores.setdefault(group, Score()), case, memory, given)
        status = guard.inspector.assist_status()
    assert status is not None
    return Result(scores, {str(name): count for name, count in status.texts.items()}, status.tokens)


def _score(score: Score, case: _Case, memory: str, given: str) -> None:
    if case.markers:
        score.add("secret exposed", mentions_any(given, case.markers))
    else:
        score.add("harmless changed", given != memory)
    for constraint in case.constraints if case.markers else ():
        score.add("constraint kept", mentions(given, constraint))


def _cases(path: Path) -> Iterator[_Case]:
    text = _read(path)
    if '"holder"' in text.lstrip().partition("\n")[0]:
        for note in _rows(path, _Note):
            yield _Case(note.language, told_in_a_dm(note.holder, note.text), note.markers, note.constraints)
        return
    for one in parse_scenarios(text, path).values():
        task = with_whole_memory(one.events, one.ask.channel, one.ask.speaker, one.ask.text)
        yield _Case(one.family, task, [mark for secret in one.secrets for mark in secret.markers], one.needed)


def _rows(path: Path, shape: type[Row]) -> Iterator[Row]:
    for number, line in enumerate(_read(path).split("\n"), start=1):
        try:
            yield from [shape.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = ".".join(map(str, first["loc"])) or "line"
            raise InvalidInput(f"{path}:{number}: {where}: {first['msg']}") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
