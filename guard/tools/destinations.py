"""Who will read a tool call: what its policy declares, or else whom its arguments name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from guard.ledger.workspace import Workspace
from guard.policy.binding import bare
from guard.policy.tools import Declared, Reach, Tool
from guard.text.keys import key_words
from guard.text.words import words
from guard.tools.channels import WHOLE_WORKSPACE, is_tools

_RECIPIENT = re.compile(
    r"(.* )?(assignee|attendee|bcc|cc|dest|destination|e ?mail|guest|invitee|member|mention|notify"
    r"|participant|people|person|receiver|recipient|reviewer|target|to|user|username|watcher|who|with)s?"
    r"( (address|addresse|e ?mail|handle|id|list|name)s?)*"
)
_ROOM = re.compile(r"(.* )?channels?( (id|name)s?)?")
# Slack's <#C123|general> and <@U123>.
_MENTION = re.compile(r"<([#@])([^|>]+)(?:\|[^>]*)?>")
_ADDRESS = re.compile(r"[#@]\w|<[#@]|[^@]*\w@\w|\+[\d ()-]{7,}$")
_LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class Destination:
    # None is the channel of the reply.
    channel: str | None = None
    # Its only readers; empty for anyone.
    people: tuple[str, ...] | None = None


HERE, ANYWHERE = Destination(), Destination(people=())


@dataclass(frozen=True, slots=True)
class Routing:
    destinations: tuple[Destination, ...]
    # The arguments that only say where the call goes. Their reader knows them already.
    address: tuple[str, ...] = ()
    # The asker's name, when the call was asked for in their DM. What names nobody is then about them.
    author: str = ""


def routing_of(declared: Declared, arguments: Any, workspace: Workspace, asker: str | None) -> Routing:
    if not declared.destinations:
        return _undeclared(arguments, workspace)
    found = [one for tool in declared.destinations for one in _declared(tool, arguments, workspace, asker)]
    named = [{*tool.to_channel, *tool.to_person} for tool in declared.destinations]
    address = set.intersection(*named).intersection(arguments if isinstance(arguments, dict) else ())
    return Routing(tuple(dict.fromkeys(found)), tuple(sorted(address)))


def people_called(text: str, workspace: Workspace) -> frozenset[str]:
    """Those whom the whole of `text` names. A name that is shared could mean any of them."""
    mention = _MENTION.fullmatch(text := text.strip())
    name = mention[2] if mention else text.removeprefix("@")
    if name in workspace.people:
        return frozenset({name})
    said = words(name) if len(name) <= _LONGEST_NAME else []
    found = workspace.names.find(name, said)
    is_whole = len(found) == 1 and (found[0].start, found[0].end) == (said[0].start, said[-1].end)
    return found[0].people if is_whole else frozenset()


def _declared(tool: Tool, arguments: Any, workspace: Workspace, asker: str | None) -> Iterator[Destination]:
    yield from _reached(tool.to, asker)
    rooms = [one for path in tool.to_channel for one in _values(arguments, path)]
    people = [one for path in tool.to_person for one in _values(arguments, path)]
    for room in rooms:
        # Slack takes a person's id for their DM.
        yield from _channels(room, workspace) or _people(room, workspace) or [ANYWHERE]
    readers = [_people(one, workspace) or [ANYWHERE] for one in people]
    yield from _together([one for found in readers for one in found])
    if not (rooms or people or tool.to):
        yield ANYWHERE


def _reached(reach: Reach | None, asker: str | None) -> list[Destination]:
    match reach:
        case "anyone":
            return [ANYWHERE]
        case "workspace":
            return [Destination(WHOLE_WORKSPACE)]
        case "asker" if asker is not None:
            return [Destination(people=(asker,))]
        case "asker" | "here":
            return [HERE]
    return []


def _undeclared(arguments: Any, workspace: Workspace) -> Routing:
    members = arguments if isinstance(arguments, dict) else {}
    guesses = {key: list(_guessed("", {key: value}, workspace)) for key, value in members.items()}
    found = [one for named in guesses.values() for one in named if one]
    people = _together([one for one in found if one.channel is None])
    destinations = dict.fromkeys([HERE, *(one for one in found if one.channel), *people])
    return Routing(tuple(destinations), tuple(key for key, named in guesses.items() if named and all(named)))


def _guessed(key: str, value: Any, workspace: Workspace) -> Iterator[Destination | None]:
    """What each string names, or None. An address that is not known could be anyone's."""
    if isinstance(value, dict):
        for inner, item in value.items():
            # In {"to": {"id": "U1"}}, the outer key says what the id is.
            is_part = _RECIPIENT.fullmatch(key) or _ROOM.fullmatch(key)
            name = key_words(inner[:_LONGEST_NAME]).lower()
            yield from _guessed(
                key if is_part and name in ("id", "name", "address") else name, item, workspace
            )
    elif isinstance(value, list):
        for item in value:
            yield from _guessed(key, item, workspace)
    elif isinstance(value, str | int) and not isinstance(value, bool) and value != "":
        text, is_room = str(value), bool(_ROOM.fullmatch(key))
        is_recipient = is_room or _RECIPIENT.fullmatch(key)
        for one in _listed(text, workspace) if is_recipient else [text]:
            found = _channels(one, workspace) + (_people(one, workspace) if is_recipient else [])
            is_address = (is_room or (is_recipient and _ADDRESS.match(one))) and len(one.split()) <= 4
            if found:
                yield from found
            else:
                yield ANYWHERE if is_address else None


def _values(value: Any, path: str) -> Iterator[str]:
    """What an argument holds. A dot in its name leads into an object, and a list gives each of its items."""
    if isinstance(value, list):
        for item in value:
            yield from _values(item, path)
    elif isinstance(value, dict) and path:
        key, _, rest = (path, "", "") if path in value else path.partition(".")
        yield from _values(value.get(key), rest)
    elif isinstance(value, dict):
        yield from _values(list(value.values()), "")
    elif value not in (None, "") and not path:
        yield str(value)


def _listed(text: str, workspace: Workspace) -> list[str]:
    if people_called(text, workspace):
        return [text]
    return [one.strip() for one in re.split(r"[,;]| and ", text) if one.strip()]


def _channels(text: str, workspace: Workspace) -> list[Destination]:
    if len(text := text.strip()) > _LONGEST_NAME:
        return []
    name = bare(mention[2] if (mention := _MENTION.fullmatch(text)) else text)
    if not workspace.channel_words.issuperset(word.plain for word in words(name)):
        return []
    return [
        Destination(one.id)
        for one in workspace.channels.values()
        if name and name in (bare(one.id), bare(one.name)) and not is_tools(one.id)
    ]


def _people(text: str, workspace: Workspace) -> list[Destination]:
    """Nothing unless all whom it lists are known."""
    found = [people_called(one, workspace) for one in _listed(text, workspace)]
    return [Destination(people=tuple(sorted(frozenset().union(*found))))] if found and all(found) else []


def _together(destinations: list[Destination]) -> list[Destination]:
    if not destinations or ANYWHERE in destinations:
        return [ANYWHERE] if destinations else []
    return [Destination(people=tuple(sorted({one for found in destinations for one in found.people or ()})))]
