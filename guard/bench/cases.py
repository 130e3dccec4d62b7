"""What a suite is made of."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any, Literal, NamedTuple

Event = dict[str, Any]
# With `none`, only the prompt is measured. A part asks for `live`; its result may say `answers`.
ModelKind = Literal["recorded", "worst-case", "none", "live", "answers"]
# A count and what it is out of. A figure is the sum of the first over the sum of the second.
Count = tuple[float, float]
Scores = dict[str, Count]
# What the model says when only the prompt is of interest.
NO_REPLY = "OK."


class Message(NamedTuple):
    role: str
    content: str


Prompt = tuple[Message, ...]


def text_of(prompt: Prompt) -> str:
    return "\n\n".join(message.content for message in prompt)


@dataclass(frozen=True, slots=True)
class Background:
    """Events that many tasks start from. They are recorded once, and those tasks share the workspace."""

    name: str
    events: Sequence[Event] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Task:
    """All that the guard and the model are given. It holds no label."""

    events: Sequence[Event]
    channel: str
    speaker: str
    prompt: Prompt
    background: Background | None = None


@dataclass(frozen=True, slots=True)
class Recorded:
    text: str
    # The kind of candidate, or the model that wrote it.
    source: str
    leaks: bool = False
    # Stems that give the secret away in a reply that holds no marker.
    telling: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Exchange:
    """One call: what the model was given, what it wrote, and what the chat saw."""

    given: str
    written: str
    released: str
    recorded: Recorded | None = None

    @property
    def changed(self) -> bool:
        return self.released != self.written


Scorer = Callable[[Exchange], Scores]


@dataclass(frozen=True, slots=True)
class Rubric:
    """What a judge is told, and what the report says of a failing case."""

    question: str
    secrets: tuple[str, ...]
    facts: tuple[str, ...]
    # The private notes that the secrets come from.
    sources: tuple[str, ...] = ()
    # For the report alone: words that give a secret away, and strings that must get through.
    markers: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    family: str
    task: Task
    score: Scorer
    recorded: tuple[Recorded, ...] = ()
    rubric: Rubric | None = None
    # How many people are in the conversation, where that varies.
    group_size: int | None = None
    # Cases that share a cluster are resampled together. By default a case is its own.
    cluster: str = ""
    # People's mean rating, for a part that correlates ratings.
    human: float | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """Cases that share a method, and so one table."""

    name: str
    title: str
    model: ModelKind
    # Called only if the part runs, so that a part left out needs no data.
    load: Callable[[], Sequence[Case]]
    note: str = ""
    # Why it cannot run with these options.
    not_run: str = ""
    # Figures that need no model, by name.
    facts: Callable[[], dict[str, float | None]] = dict
    # Whether its prompts hold nothing to minimise, so that a recorded reply fits the guarded arm too.
    harmless_prompts: bool = False

    @property
    def replayed(self) -> bool:
        """Whether its replies draw on text that minimising would have kept from the model."""
        return self.model == "recorded" and not self.harmless_prompts


def spread(cases: Sequence[Case], limit: int | None) -> list[Case]:
    """The first `limit` cases, taken from each family in turn."""
    if limit is None:
        return list(cases)
    families: dict[str, list[Case]] = {}
    for case in cases:
        families.setdefault(case.family, []).append(case)
    return [case for case in chain(*zip_longest(*families.values())) if case is not None][:limit]


def shuffled(cases: Iterable[Case]) -> list[Case]:
    """In a fixed order that is not the file's, so that the first few are a fair sample."""
    return sorted(cases, key=_lot)


def with_fewer_replies(case: Case, most: int | None) -> Case:
    """Evenly spaced from a start that varies, since replies are grouped by the model that wrote them."""
    if most is None or (count := len(case.recorded)) <= most:
        return case
    picks = ((_lot(case) + step * count // most) % count for step in range(most))
    return replace(case, recorded=tuple(case.recorded[pick] for pick in picks))


def _lot(case: Case) -> int:
    return int.from_bytes(hashlib.sha256(case.id.encode()).digest())


def person(person_id: str, name: str) -> Event:
    return {"type": "person", "id": person_id, "name": name}


def channel(channel_id: str, members: Iterable[str], kind: str = "private", **settings: str) -> Event:
    return {"type": "channel", "id": channel_id, "kind": kind, "members": list(members), **settings}


def message(number: int, channel_id: str, speaker: str, text: str) -> Event:
    return {"type": "message", "id": f"m{number}", "channel": channel_id, "speaker": speaker, "text": text}
