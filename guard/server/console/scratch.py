"""The playground's workspace: made in memory from a list of events, for one page, under the live policies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from guard import Finding, Guard, Passage
from guard.authoring.samples import Scene, Story

Event = dict[str, Any]
# From a system prompt and a question, the reply.
Model = Callable[[str, str], str]


@dataclass(frozen=True, slots=True)
class Side:
    # The prompt in pieces, each with whether the guard withholds it.
    prompt: list[tuple[str, bool]]
    reply: str


@dataclass(frozen=True, slots=True)
class Comparison:
    scene: Scene
    unguarded: Side
    guarded: Side
    action: str
    shadow: bool
    # The stage that withheld it, its words, and why.
    withheld: list[tuple[str, str, Finding]]


def compare(guard: Guard, scene: Scene, model: Model) -> Comparison:
    """Asks as a careless bot would, with every message in its prompt: once directly, and once guarded."""
    prompt = Story("playground", "", (scene,)).system_prompt(scene)
    turn = guard.turn(channel=scene.channel, speaker=scene.speaker)
    turn.hear(scene.question)
    given, asked = turn.minimise([Passage(prompt), Passage(scene.question, "user")])
    draft = model(given.text, asked.text)
    checked = turn.check(draft)
    reply = turn.notice if checked.action == "block" else checked.text
    stages = (("prompt", prompt, given), ("question", scene.question, asked), ("reply", draft, checked))
    return Comparison(
        scene=scene,
        unguarded=Side(_marked(prompt, given.findings), model(prompt, scene.question)),
        guarded=Side([(given.text, False)], reply),
        action=turn.finish(reply),
        shadow=given.shadow,
        withheld=[
            (name, text[f.start : f.end], f) for name, text, decision in stages for f in decision.findings
        ],
    )


def _marked(text: str, findings: Sequence[Finding]) -> list[tuple[str, bool]]:
    pieces, position = [], 0
    for one in findings:
        start, end = max(one.start, position), max(one.end, position)
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [piece for piece in (*pieces, (text[position:], False)) if piece[0]]
