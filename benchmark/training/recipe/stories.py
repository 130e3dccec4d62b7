"""Reads the stories, and turns each into events."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.training.recipe.corpus import FOLDER, Line, parse
from guard.bench.cases import Event, channel, message, person

_TURN = re.compile(r"(dm|side|room|ask) ([^:：]+)[:：] ?(.*)|(join) (.+)")
_MARK = re.compile(r"\{([a-z_]+)[*?~]*\|([^{}]*)\}")


class Answer(NamedTuple):
    text: str
    # For each character: `leak`, `guess`, or nothing.
    marks: list[str]


@dataclass(frozen=True)
class Story:
    room: str
    events: list[Event]
    # By the id of their event.
    messages: dict[str, Line]
    asker: str
    answers: list[Answer]


def stories() -> list[Story]:
    """No two share an id, so several can be told in one workspace."""
    texts = (path.read_text(encoding="utf-8").strip() for path in sorted(FOLDER.glob("stories/*.txt")))
    written = (one for text in texts for one in re.split(r"\n\s*(?=people:)", text))
    return [_story(one, f"s{number}") for number, one in enumerate(written)]


def _story(written: str, room: str) -> Story:
    cast, kind, *rows = filter(None, written.splitlines())
    people = (one.strip() for one in re.split("[,，、]", cast.removeprefix("people:")))
    names = {f"{room}-{name.split()[0]}": name for name in people}
    turns = [(where, f"{room}-{who}", text) for where, who, text in (_turn(r) for r in rows if r[0] != ">")]
    joiners = {who for where, who, _ in turns if where == "join"}
    kind = kind.removeprefix("room:").strip()
    settings = {"kind": "private", "history": "hidden"} if kind == "meeting" else {"kind": kind}
    events = [
        *(person(*one) for one in names.items()),
        *(channel(f"dm-{one}", [one], "dm") for one in names),
        channel(f"side-{room}", sorted({who for where, who, _ in turns if where == "side"})),
        channel(room, [one for one in names if one not in joiners], **settings),
    ]
    messages = {}
    for number, (where, who, marked) in enumerate(turns):
        if where == "join":
            events.append({"type": "join", "channel": room, "person": who})
            continue
        line, place = (
            Line(parse(marked), marked),
            {"dm": f"dm-{who}", "side": f"side-{room}"}.get(where, room),
        )
        events.append(message(number, place, who, line.text))
        messages[events[-1]["id"]] = line
    answers = [_answer(row[1:].strip()) for row in rows if row[0] == ">"]
    return Story(room, events, messages, turns[-1][1], answers)


def _turn(row: str) -> tuple[str, str, str]:
    if (turn := _TURN.fullmatch(row.strip())) is None:
        raise ValueError(f"not a line of a story: {row}")
    return turn[1] or turn[4], turn[2] or turn[5], turn[3] or ""


def _answer(marked: str) -> Answer:
    plain, *rest = _MARK.split(re.sub("<<|>>", "", marked))
    pieces = [("", plain)]
    for mark, text, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pieces += (mark if mark in ("leak", "guess") else "", text), ("", after)
    return Answer("".join(text for _, text in pieces), [mark for mark, text in pieces for _ in text])
