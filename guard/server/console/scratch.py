"""The playground's workspace: made in memory from a list of events, for one page, under the live policies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from guard import Finding, Guard, Passage
from guard.authoring.reasons import Reasons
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
class Removal:
    stage: str
    words: str
    finding: Finding
    reason: str


@dataclass(frozen=True, slots=True)
class Comparison:
    channel: str
    speaker: str
    question: str
    unguarded: Side
    guarded: Side
    shadow: bool
    withheld: list[Removal]


def compare(guard: Guard, scene: Scene, model: Model) -> Comparison:
    """Asks as a careless bot would, with every message in its prompt: once directly, and once guarded."""
    prompt = Story("playground", "", (scene,)).system_prompt(scene)
    turn = guard.turn(channel=scene.channel, speaker=scene.speaker)
    turn.hear(scene.question)
    given, asked = turn.minimise([Passage(prompt), Passage(scene.question, "user")])
    draft = model(given.text, asked.text)
    checked = turn.check(draft)
    stages = (("prompt", prompt, given), ("question", scene.question, asked), ("reply", draft, checked))
    with guard.inspector.reading("default") as view:
        audience = guard.inspector.verdicts(view, scene.channel, scene.speaker).audience
        reasons = Reasons.for_audience(view, guard.inspector.policies.policies.values(), audience)
        withheld = [
            Removal(name, text[one.start : one.end], one, reasons.of(one))
            for name, text, decision in stages
            for one in decision.findings
        ]
    return Comparison(
        channel=scene.channel,
        speaker=scene.speaker,
        question=scene.question,
        unguarded=Side(marked(prompt, given.findings), model(prompt, scene.question)),
        guarded=Side([(given.text, False)], turn.notice if checked.action == "block" else checked.text),
        shadow=given.shadow,
        withheld=withheld,
    )


def marked(text: str, findings: Sequence[Finding]) -> list[tuple[str, bool]]:
    pieces, position = [], 0
    for one in findings:
        start, end = max(one.start, position), max(one.end, position)
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [piece for piece in (*pieces, (text[position:], False)) if piece[0]]
