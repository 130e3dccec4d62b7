"""Which of a prompt's texts the model reads. That depends on who could read them, not on how they look."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from guard.assist import kept
from guard.assist.question import Item
from guard.core.audience import covers
from guard.core.messages import Message, Origin
from guard.core.people import ASSISTANT
from guard.ledger.workspace import Workspace
from guard.tracing.prompt import Stretch, Traced
from guard.tracing.verbatim import Quote
from guard.tracing.verdicts import Verdicts

_BEFORE, _AFTER, _NEIGHBOUR_CHARACTERS = 4, 2, 300
# In words: "yes, 12 weeks" says nothing without the question that it answers.
_SHORT_ANSWER = 5
_MOST_ORIGINS = 4


class Passage(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def role(self) -> str: ...

    @property
    def channel(self) -> str | None: ...

    @property
    def speaker(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Wanted:
    # A message's key, or the name under which the reading is kept.
    key: str
    item: Item
    # Whose words the item holds, and where they were said. Only items that agree in this share a request.
    authors: tuple[str, ...]
    # Nobody but its writer can have steered the answer, so it may clear as well as catch.
    is_trusted: bool
    is_message: bool = False
    writer: str | None = None


def wanted_in(passages: Sequence[Passage], traces: Sequence[Traced], verdicts: Verdicts) -> list[Wanted]:
    found: dict[str, Wanted] = {}
    for passage, traced in zip(passages, traces, strict=True):
        for quote, _ in traced.quotes:
            found |= {one.key: _message(one, verdicts) for one in _unread_origins(quote, verdicts)}
        for one in _memory(passage, traced, verdicts):
            if kept.load(verdicts.workspace, one.key, verdicts.now) is None:
                found[one.key] = one
    return list(found.values())


def name_of_stretch(stretch: Stretch, workspace: Workspace) -> str:
    return kept.name_of(workspace, stretch.view.text, None, stretch.writer)


def _unread_origins(quote: Quote, verdicts: Verdicts) -> list[Message]:
    origins = sorted((one for one, _ in quote.origins), key=lambda one: one.serial)
    restricted = [one for one in origins if _is_restricted(one, verdicts)][:_MOST_ORIGINS]
    current = verdicts.workspace.existing(one.key for one in restricted)
    return [one for one in current if one.text and not one.assisted]


def _is_restricted(message: Message, verdicts: Verdicts) -> bool:
    origin = message.origin
    if verdicts.audience.is_within((origin.speaker,)) or not message.clauses:
        return False
    # A declared tool's stored result is cut by its fields, which a new reading would undo.
    if origin.speaker == ASSISTANT and message.source == "told":
        return False
    if not verdicts.is_covered(message):
        return True
    # A policy may keep personal matters even from those who could read them, as between two customers.
    if_personal = replace(message.clauses[0], personal=1.0, risk=1.0, category="health", custom=())
    return origin.speaker not in (verdicts.asker.id, ASSISTANT) and verdicts.is_ruled_out(
        message, if_personal
    )


def _message(message: Message, verdicts: Verdicts) -> Wanted:
    workspace, origin = verdicts.workspace, message.origin
    item = Item(message.text or "", _name(origin.speaker, workspace))
    authors: tuple[str, ...] = (origin.channel, origin.speaker)
    if message.source == "reply":
        # Whoever it answered can have put words in its mouth.
        return Wanted(message.key, item, authors, origin.setting.kind == "dm", is_message=True)
    if not _is_first_hand(message):
        return Wanted(message.key, item, (message.key,), False, is_message=True)
    before, after = _neighbours(message, verdicts)

    def own(messages: Sequence[Message]) -> tuple[str, ...]:
        return tuple(_short(one) for one in messages if one.origin.speaker == origin.speaker)

    item = replace(item, before=own(before), after=own(after))
    if before and before[-1].origin.speaker != origin.speaker and message.length <= _SHORT_ANSWER:
        item, authors = replace(item, in_reply_to=_short(before[-1])), (message.key,)
    return Wanted(message.key, item, authors, not item.in_reply_to, is_message=True)


def _neighbours(message: Message, verdicts: Verdicts) -> tuple[list[Message], list[Message]]:
    """Only what this audience could not read, which the asker's question never is."""
    workspace = verdicts.workspace
    serials = workspace.index.in_channel(message.origin.channel)
    place = bisect_left(serials, message.serial)
    before, after = (
        [
            one
            for one in workspace.numbered(side)
            if one.text
            and one.origin.thread == message.origin.thread
            and (_is_first_hand(one) or one.source == "reply")
            and not verdicts.is_covered(one)
        ]
        for side in (serials[max(place - _BEFORE, 0) : place], serials[place + 1 : place + 1 + _AFTER])
    )
    return before, after


def _memory(passage: Passage, traced: Traced, verdicts: Verdicts) -> Iterator[Wanted]:
    workspace = verdicts.workspace
    if passage.channel is not None:
        channel = workspace.channel(passage.channel)
        speaker = passage.speaker or ASSISTANT
        origin = Origin(channel.id, speaker, channel.first_epoch, channel.setting, verdicts.now)
        ends = (origin, replace(origin, epoch=channel.epoch))
        if traced.rest and not all(covers(one, channel, verdicts.audience) for one in ends):
            key = kept.name_of(workspace, passage.text, channel.id, passage.speaker)
            item = Item(passage.text, _name(passage.speaker, workspace))
            is_trusted = speaker != ASSISTANT or channel.setting.kind == "dm"
            yield Wanted(key, item, (channel.id, speaker), is_trusted, writer=passage.speaker)
    # A user's message may be the question. And one person alone is no wider audience.
    elif passage.role in ("system", "tool") and not verdicts.audience.is_within((verdicts.asker.id,)):
        for stretch in traced.rest:
            item = Item(stretch.view.text, _name(stretch.writer, workspace))
            authors = (passage.role, stretch.writer or "", "")
            yield Wanted(name_of_stretch(stretch, workspace), item, authors, False, writer=stretch.writer)


def _is_first_hand(message: Message) -> bool:
    return message.source in ("told", "asked") and not any(one.copied for one in message.clauses)


def _short(message: Message) -> str:
    return (message.text or "")[:_NEIGHBOUR_CHARACTERS]


def _name(person: str | None, workspace: Workspace) -> str:
    known = workspace.people.get(person or "")
    return known.name if known and known.name else person or ""
