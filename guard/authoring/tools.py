"""Tries a tool's call or result as the proxy would, and says in plain words what policies declare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from guard import Decision, Guard, InvalidInput, Passage
from guard.authoring.plain import describe_tool, reason
from guard.authoring.staging import Scene
from guard.policy.story import SPEAKER
from guard.tools.channels import WHOLE_WORKSPACE
from guard.tools.destinations import HERE, Destination
from guard.wire.deliveries import Deliveries
from guard.wire.documents import parse_text
from guard.wire.editor import encode
from guard.wire.later import OMIT, settle
from guard.wire.prompt import Prompt
from guard.wire.reply import Reply


@dataclass(frozen=True, slots=True)
class Trial:
    # What would get through; None for a call that would not run.
    left: str | None
    # Each text that was judged, with its decision.
    judged: Sequence[tuple[str, Decision]]

    @property
    def decision(self) -> Decision:
        """Its text is what is left, so its findings cover none of that."""
        findings = tuple(replace(one, start=0, end=0) for _, made in self.judged for one in made.findings)
        return Decision("redact" if findings else "allow", self.left or "", "", findings)


def staged_call(guard: Guard, tool: str, text: str, scene: Scene) -> tuple[dict[str, Any], Scene]:
    """Arguments that send `text` to a story's audience, and where the call is asked for.

    That is the speaker's own DM, unless the tool is declared to answer where it was asked.
    """
    with guard.inspector.reading(scene.workspace) as view:
        readers = sorted(view.channel(scene.channel).members)
    declared = guard.inspector.policies.tool(tool).destinations
    arguments: dict[str, Any] = {} if declared else {"channel": scene.channel}
    for one in declared:
        arguments |= dict.fromkeys(one.to_person, readers) | dict.fromkeys(one.to_channel, scene.channel)
    if not any(one.to in ("here", "asker") for one in declared):
        scene = Scene(scene.workspace, "the speaker's DM", SPEAKER)
        dm: dict[str, object] = {"type": "channel", "id": scene.channel, "kind": "dm", "members": [SPEAKER]}
        guard.record([dm], workspace=scene.workspace)
    return arguments | {"text": text}, scene


def try_call(guard: Guard, tool: str, arguments: Any, scene: Scene) -> Trial:
    """`scene` is where the call was asked for."""
    turn = guard.turn(channel=scene.channel, speaker=scene.asker, workspace=scene.workspace)
    deliveries = Deliveries(guard, scene.workspace, scene.channel, scene.asker, turn)
    reply = Reply(turn, Prompt(tools={tool: {}}), {}, deliveries.naming, deliveries.of)
    left = reply.call(tool, arguments)
    return Trial(None if left is OMIT else encode(left), reply.objections)


def try_result(guard: Guard, tool: str, result: str, scene: Scene) -> Trial:
    """A declared tool's result is recorded, so `guard` must be a scratch one."""
    prompt = Prompt()
    editor = prompt.editor(lambda texts: guard.tools.naming(texts, workspace=scene.workspace))
    walked = editor.returned_by(tool).text(result)
    passages: list[Passage] = list(prompt.passages)
    decisions = guard.filter(passages, channel=scene.channel, speaker=scene.asker, workspace=scene.workspace)
    prompt.passages.update(zip(passages, (one.text for one in decisions), strict=True))
    return Trial(settle(walked), [(one.text, made) for one, made in zip(passages, decisions, strict=True)])


def arguments_in(text: str) -> dict[str, Any]:
    try:
        arguments = parse_text(text)
    except InvalidInput:
        arguments = None
    if not isinstance(arguments, dict):
        raise InvalidInput(
            """give the call's arguments in JSON, such as '{"channel": "general", "text": "Hi"}'"""
        )
    return arguments


def explain_call(guard: Guard, tool: str, arguments: Any, scene: Scene) -> list[str]:
    routing = guard.tools.routing(
        tool, arguments, channel=scene.channel, asker=scene.asker, workspace=scene.workspace
    )
    trial = try_call(guard, tool, arguments, scene)
    return [
        *_declarations(guard, tool),
        f"Readers:  {'; '.join(_readers(one, scene) for one in routing.destinations) or 'nobody'}",
        f"Call:     {trial.left or 'it does not run'}",
        *_reasons(guard, trial),
    ]


def explain_result(guard: Guard, tool: str, result: str, scene: Scene) -> list[str]:
    trial = try_result(guard, tool, result, scene)
    return [*_declarations(guard, tool), f"Prompt:   {trial.left}", *_reasons(guard, trial)]


def _declarations(guard: Guard, name: str) -> list[str]:
    declared = guard.inspector.policies.tool(name)
    lines = dict.fromkeys(describe_tool(name, one) for one in (*declared.destinations, *declared.results))
    return [f"Tool:     {line}" for line in lines or [f"No policy declares {name}."]]


def _readers(destination: Destination, scene: Scene) -> str:
    if destination.people is not None:
        return ", ".join(destination.people) or "anyone"
    if destination.channel == WHOLE_WORKSPACE:
        return "every member of the workspace"
    return f"those of {scene.channel if destination == HERE else destination.channel}"


def _reasons(guard: Guard, trial: Trial) -> Iterator[str]:
    policies = guard.inspector.policies.policies.values()
    for text, decision in trial.judged:
        for one in decision.findings:
            yield from ("", f"{one.effect}: “{text[one.start : one.end]}”")
            yield f"  what:   {one.category}{f', about {one.subject}' if one.subject else ''}"
            yield f"  origin: {one.shared_in or 'none that is known'}"
            yield f"  rule:   {one.rule}: {reason(one.rule, policies)}"
