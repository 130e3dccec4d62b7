"""What each of the playground's buttons does."""

from collections.abc import Mapping
from dataclasses import dataclass

from guard.core.errors import InvalidInput
from guard.ledger.workspace import Workspace
from guard.rights.directory import Directory, id_for
from guard.server.console.scratch import Event

LONGEST_TEXT = 2000
_LONGEST_NAME = 80


@dataclass(frozen=True, slots=True)
class Step:
    events: list[Event]
    # Who and where are selected afterwards: whatever was just made.
    speaker: str
    channel: str
    outcome: str = ""


def step_for(fields: Mapping[str, str], view: Workspace, number: int) -> Step:
    speaker, channel = view.person(fields.get("speaker", "")).id, view.channel(fields.get("channel", "")).id
    names, action = Directory.of(view), fields.get("do")
    who, where, members = names.person(speaker), names.channel(channel), view.channels[channel].members
    match action:
        case "say" | "ask":
            if not 0 < len(text := typed(fields)) <= LONGEST_TEXT:
                raise InvalidInput(f"type a message of up to {LONGEST_TEXT} characters")
            if action == "ask":
                return Step([], speaker, channel)
            said = {
                "type": "message",
                "id": f"p{number}",
                "channel": channel,
                "speaker": speaker,
                "text": text,
            }
            return Step([said], speaker, channel, f"{who} wrote in {where}.")
        case "join" | "leave":
            if (speaker in members) == (action == "join"):
                raise InvalidInput(f"{who} is {'already' if action == 'join' else 'not'} in {where}")
            outcome = f"{who} {'joined' if action == 'join' else 'left'} {where}."
            return Step([{"type": action, "channel": channel, "person": speaker}], speaker, channel, outcome)
        case "policy":
            policy = fields.get("policy") or None
            outcome = f"{where} now uses {f'the policy {policy}' if policy else 'its default policy'}."
            return Step([{"type": "channel", "id": channel, "policy": policy}], speaker, channel, outcome)
        case "dm":
            return _open_dm(view, speaker, who, number)
        case "person":
            name = _new_name(fields, names.people, "person")
            person = "-".join(name.casefold().split())
            roles = fields.get("roles", "").replace(",", " ").split()
            added = {"type": "person", "id": person, "name": name, "roles": roles}
            return Step([added], person, channel, f"Added {name}, who is in no channel yet.")
        case "channel":
            name = _new_name(fields, names.channels, "channel")
            added = {"type": "channel", "id": name, "kind": fields.get("kind", ""), "members": [speaker]}
            return Step([added], speaker, name, f"Added #{name}, with {who} in it.")
    raise InvalidInput("press one of the buttons")


def typed(fields: Mapping[str, str]) -> str:
    return fields.get("text", "").replace("\r\n", "\n").strip()


def _open_dm(view: Workspace, speaker: str, who: str, number: int) -> Step:
    outcome = f"You are now typing in {who}’s DM."
    for one in view.channels.values():
        if one.setting.kind == "dm" and one.members == {speaker}:
            return Step([], speaker, one.id, outcome)
    name = f"dm-{speaker}" + f"-{number}" * (f"dm-{speaker}" in view.channels)
    return Step([{"type": "channel", "id": name, "kind": "dm", "members": [speaker]}], speaker, name, outcome)


def _new_name(fields: Mapping[str, str], taken: Mapping[str, str], thing: str) -> str:
    name = " ".join(fields.get("name", "").strip().lstrip("#@").split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InvalidInput(f"give the new {thing} a name of up to {_LONGEST_NAME} characters")
    if any(id_for(form, taken) in taken for form in (name, name.replace(" ", "-"))):
        raise InvalidInput(f"there is already a {thing} called {name}: choose another name")
    return name
