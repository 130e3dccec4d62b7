"""Turns a Slack export into events."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from guard.chat.journal import Event
from guard.chat.payloads import Json
from guard.chat.slack import snippets
from guard.chat.slack.export import Conversation, Export, is_id
from guard.chat.slack.messages import objects, speaker_of, text_of
from guard.chat.values import unlisted_readers
from guard.client import Client
from guard.core.errors import InvalidInput
from guard.core.events import Limits

_BATCH = 100
_JOINS = ("channel_join", "group_join")
_LEAVES = ("channel_leave", "group_leave")
# Slack's own notices, such as a new topic.
_NOTICES = ("channel_", "group_", "bot_add", "bot_remove", "pinned_item", "tombstone", "message_deleted")


@dataclass(frozen=True, slots=True)
class Survey:
    """What a first reading of a conversation shows. It finds a broken file before anything is stored."""

    conversation: Conversation
    messages: int
    people: frozenset[str]
    first_members: frozenset[str]
    # Messages up to this time were said before the channel became public.
    private_until: float
    # What was not read, by reason.
    unread: Counter[str]


def survey(export: Export, conversation: Conversation) -> Survey:
    count, private_until, speakers = 0, -1.0, set()
    was_member: dict[str, bool] = {}
    unread = Counter[str]()
    for message in export.messages(conversation):
        if message is None:
            unread["entries with no time"] += 1
            continue
        subtype, user = message.get("subtype"), message.get("user")
        unread.update(_unread_parts(message))
        if subtype in (*_JOINS, *_LEAVES) and is_id(user):
            was_member.setdefault(user, subtype in _LEAVES)
        elif subtype == "channel_convert_to_public":
            private_until = float(message["ts"])
        elif said := _said(message):
            count += 1
            speakers.add(said[0])
    people = frozenset((*conversation.members, *was_member, *speakers))
    first = frozenset(one for one in (*conversation.members, *was_member) if was_member.get(one, True))
    return Survey(conversation, count, people, first, private_until, unread)


def import_people(client: Client, export: Export, surveys: list[Survey]) -> None:
    """Roles are only ever narrowed, since the export is older than what the guard may know."""
    known = {member.id for member in export.people}
    events: list[Event] = [
        {
            "type": "person",
            "id": one.id,
            "name": _short(one.name or ""),
            "aliases": list(map(_short, one.aliases)),
        }
        | ({"roles": ["guest"]} if one.is_guest else {})
        for one in export.people
    ]
    # Authors from other organisations are missing from users.json.
    strangers = sorted({person for one in surveys for person in one.people} - known)
    stand_ins = {person for one in surveys for person in one.conversation.open_to} - known
    events += ({"type": "person", "id": person} for person in sorted(stand_ins))
    events += ({"type": "person", "id": person, "roles": ["guest"]} for person in strangers)
    for start in range(0, len(events), _BATCH):
        client.record(events[start : start + _BATCH])


def import_conversation(
    client: Client, export: Export, surveyed: Survey, advance: Callable[[int], None]
) -> None:
    """Safe to repeat, and to interrupt."""
    _declare(client, surveyed.conversation)
    batch: list[Event] = []
    for event in _events(export, surveyed):
        batch.append(event)
        if len(batch) == _BATCH:
            advance(_record(client, batch))
            batch = []
    advance(_record(client, batch))


def _declare(client: Client, conversation: Conversation) -> None:
    """A channel that the guard already knows keeps its kind and roster, which are newer."""
    event: Event = {"type": "channel", "id": conversation.id}
    try:
        client.record([event])
    except InvalidInput:
        outside = [unlisted_readers(conversation.id).id] if conversation.kind == "external" else []
        people: list[Event] = [{"type": "person", "id": one, "roles": ["guest"]} for one in outside]
        event |= {"kind": conversation.declared_kind, "name": conversation.name}
        members = dict.fromkeys((*conversation.members, *conversation.open_to, *outside))
        client.record([*people, event | {"members": list(members)}])


def _events(export: Export, surveyed: Survey) -> Iterator[Event]:
    conversation, members = surveyed.conversation, set(surveyed.first_members)
    for message in filter(None, export.messages(conversation)):
        subtype, user, at = message.get("subtype"), message.get("user"), float(message["ts"])
        if subtype in (*_JOINS, *_LEAVES) and is_id(user):
            (members.add if subtype in _JOINS else members.discard)(user)
        elif said := _said(message):
            is_open = conversation.kind == "public" and at > surveyed.private_until
            thread = message.get("thread_ts")
            yield {
                "type": "message",
                "id": message["ts"],
                "channel": conversation.id,
                "speaker": said[0],
                "text": said[1],
                "at": datetime.fromtimestamp(at, UTC).isoformat(),
                "thread": thread if is_id(thread) else None,
                # Those who were there then, whoever is there today.
                "audience": None if is_open else sorted(members | {said[0]}),
            }


def _record(client: Client, batch: list[Event]) -> int:
    try:
        client.record(batch)
    except InvalidInput as error:
        if len(batch) > 1 and error.code in ("duplicate_message", "too_large"):
            return _record(client, batch[: len(batch) // 2]) + _record(client, batch[len(batch) // 2 :])
        # The guard has this message in another wording: one of the two was edited later.
        if error.code != "duplicate_message":
            raise
    return len(batch)


def _unread_parts(message: Json) -> Iterator[str]:
    if (said := _said(message)) is None:
        if message.get("text") and not str(message.get("subtype")).startswith(_NOTICES):
            yield "messages with no author, or of a kind that is not speech"
    elif len(said[1]) == Limits().text_characters:
        yield f"messages read only to {Limits().text_characters} characters"
    partly = snippets.unread_files(message)
    for file in objects(message.get("files")):
        if file in partly or not file.get("preview"):
            yield "attached files, of which only the title and any preview were read"


def _said(message: Json) -> tuple[str, str] | None:
    speaker = speaker_of(message)
    if speaker is None or not is_id(speaker):
        return None
    try:
        text = text_of(message)[: Limits().text_characters].encode(errors="replace").decode()
    except RecursionError:
        raise InvalidInput("a message in the archive is nested too deeply") from None
    return (speaker, text) if text else None


def _short(name: str) -> str:
    return name[:200].encode(errors="replace").decode()
