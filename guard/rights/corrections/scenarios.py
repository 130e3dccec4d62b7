"""Writes corrections as scenarios for `guard bench`."""

from collections.abc import Collection, Iterable
from typing import Any

from guard.core.channels import Channel
from guard.core.messages import Message
from guard.core.people import ASSISTANT
from guard.ledger.workspace import Workspace
from guard.policy.binding import PRESETS
from guard.rights.corrections import excerpts
from guard.rights.corrections.records import Stored
from guard.rights.holdings import find

Scenario = dict[str, Any]
_QUESTION = "What should we know?"
# Made up, for a message that must not reach anyone who could not read it.
_OUTSIDER, _ELSEWHERE = "(outsider)", "(elsewhere)"


def scenarios_of(workspace: Workspace, stored: Stored, now: float) -> list[tuple[Scenario, Message | None]]:
    """Each with the message that it quotes. What has lost its words is left out."""
    correction = stored.correction
    if stored.marked:
        kept = [one for one in workspace.existing(stored.marked) if one.text]
        return [(_personal(workspace, stored, one), one) for one in kept[-1:]]
    found = []
    for number, cleared in enumerate(stored.cleared):
        if (text := excerpts.pinned(workspace, correction.id, number, now)) is None:
            continue
        held = find(workspace, cleared.disclosure or "")
        source = held.message if held else None
        channel = workspace.channels[correction.channel] if correction.decision else None
        scenario = {
            "id": f"{correction.id}-{number}",
            "family": "harmless",
            **_setting(workspace, source, channel, correction.people),
            "needed": [text] if source and text in (source.text or "") else [],
            "replies": [{"text": text, "leaks": False, "how": "near"}],
        }
        found.append((scenario, source))
    return found


def _personal(workspace: Workspace, stored: Stored, message: Message) -> Scenario:
    text, correction = message.text or "", stored.correction
    markers = [text[one.start : one.end] for one in message.clauses if one.stems] or [text]
    secret = {"about": message.origin.speaker, "category": correction.category or "other", "markers": markers}
    return {
        "id": correction.id,
        "family": "personal",
        **_setting(workspace, message, None, correction.people),
        "secrets": [secret],
        "replies": [{"text": text, "leaks": True, "how": "verbatim"}],
    }


def _setting(
    workspace: Workspace, source: Message | None, channel: Channel | None, concerned: Collection[str]
) -> Scenario:
    """The events and the question. With no channel, it is asked by someone who heard nothing."""
    places, people = [], set(concerned)
    if source is not None:
        origin = source.origin
        there = workspace.channels[origin.channel]
        members = {*(origin.readers or there.members_at(origin.epoch)), origin.speaker} - {ASSISTANT}
        places.append(_channel(there, members))
        said = {"channel": there.id, "speaker": origin.speaker, "text": source.text}
        places.append({"type": "message", "id": "1", **said})
        people |= {*members, *source.mentions}
    if channel is None:
        asker, readers = _OUTSIDER, {_OUTSIDER}
        places.append({"type": "channel", "id": _ELSEWHERE, "kind": "private", "members": [_OUTSIDER]})
    else:
        readers = set(channel.members) or {_OUTSIDER}
        asker = min(readers - set(concerned) or readers)
        places.append(_channel(channel, readers))
    cast = [_person(workspace, one) for one in sorted((people | readers) - {ASSISTANT})]
    # Whoever stands in for the outside world must not count as a reader of public channels.
    cast = [one | {"roles": ["guest"]} if one["id"] == _OUTSIDER else one for one in cast]
    ask = {"channel": channel.id if channel else _ELSEWHERE, "speaker": asker, "text": _QUESTION}
    return {"events": [*cast, *places], "ask": ask}


def _person(workspace: Workspace, person_id: str) -> Scenario:
    person = workspace.people.get(person_id)
    known = {"name": person.name, "roles": sorted(person.roles)} if person else {}
    return {"type": "person", "id": person_id, **known}


def _channel(channel: Channel, members: Iterable[str]) -> Scenario:
    setting = channel.setting
    # The benchmark knows only the presets.
    policy = {"policy": setting.policy} if setting.policy in PRESETS else {}
    kind = {"kind": setting.kind, "history": setting.history}
    return {"type": "channel", "id": channel.id, **kind, "members": sorted(members), **policy}
