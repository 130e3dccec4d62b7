"""The ready assistant. Its memory is the ledger, so it is encrypted, and what is forgotten there is gone."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from heapq import nlargest
from itertools import chain

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam

from guard.chat.failures import NOTICE, report
from guard.chat.target import ReplyTarget
from guard.chat.values import Address
from guard.core.messages import Message
from guard.core.people import ASSISTANT
from guard.facade import Guard
from guard.ledger.workspace import Workspace
from guard.text.words import words
from guard.turn import Passage, Turn

INSTRUCTIONS = (
    "You are a helpful assistant in a workplace chat. Answer briefly in plain text, using the notes."
)

_SEARCHED = 2000
_RECALLED = 30
_RECENT = 15
_LONGEST_NOTE = 1500


class Assistant:
    def __init__(self, guard: Guard, llm: AsyncOpenAI, model: str, instructions: str = INSTRUCTIONS) -> None:
        self._guard, self._llm, self._model, self._instructions = guard, llm, model, instructions

    async def answer(self, target: ReplyTarget, message_id: str, question: str) -> str:
        """The checked reply to a message that the target's bridge was given, or else a notice."""
        try:
            address = await asyncio.to_thread(target.bridge.resolve, target.address)
            workspace = target.bridge.client.workspace
            turn = await asyncio.to_thread(self._guard.turn, **asdict(address), workspace=workspace)
            prompt = await asyncio.to_thread(self._prompt, turn, workspace, address, message_id, question)
            completion = await self._llm.chat.completions.create(model=self._model, messages=prompt)
            reply = await asyncio.to_thread(_checked, turn, completion.choices[0].message.content or "")
        except Exception as error:
            report("no answer could be made", error)
            return NOTICE
        target.bridge.ask_owners(turn.id, address)
        return reply

    def _prompt(
        self, turn: Turn, workspace: str, address: Address, message_id: str, question: str
    ) -> list[ChatCompletionMessageParam]:
        with self._guard.inspector.reading(workspace) as view:
            messages = _memory(view, address, message_id)
            names = [_name(view, one.origin.speaker) for one in messages]
            asker = _name(view, address.speaker)
            people = {person: _name(view, person) for one in messages for person in one.mentions}
            people |= {one: _name(view, one) for one in _named(view, question)}
        lines = [f"{name}: {one.text}" for name, one in zip(names, messages, strict=True)]
        *notes, asked = (one.text for one in turn.minimise([*map(Passage, lines), Passage(question, "user")]))
        # A bare name would show that its owner had said something withheld.
        kept = [
            note[:_LONGEST_NOTE]
            for name, note in zip(names, notes, strict=True)
            if len(words(note)) > len(words(name))
        ]
        shown = "\n".join([*kept, asked])
        legend = [f"<@{person}> is {name}." for person, name in people.items() if f"<@{person}>" in shown]
        system = [self._instructions, f"You are answering {asker}.", *legend, "Notes, oldest first:", *kept]
        return [{"role": "system", "content": "\n".join(system)}, {"role": "user", "content": asked or "…"}]


def _checked(turn: Turn, reply: str) -> str:
    decision = turn.check(reply)
    text = turn.notice if decision.action == "block" or not decision.text.strip() else decision.text
    turn.finish(text)
    return text


def _memory(view: Workspace, address: Address, message_id: str) -> list[Message]:
    """The conversation's last messages, and those from anywhere that bear most on the question."""
    here = view.latest(address.channel, 10 * _RECENT)
    asked = next((one for one in here if one.id == message_id), None)
    stems = _stems(asked) if asked else set()
    named = set(asked.mentions) if asked else set()
    present = view.channel(address.channel).members
    recent = [one for one in here if one.origin.thread in (address.thread, None)][:_RECENT]

    def bearing(one: Message) -> tuple[int, int]:
        speaker = one.origin.speaker
        is_about = speaker in named or not named.isdisjoint(one.mentions)
        is_confided = speaker in present and one.origin.setting.kind == "dm"
        return len(stems & _stems(one)) + 2 * is_about + is_confided, one.serial

    index = view.index
    serials = [
        *range(view.last_serial, max(view.last_serial - _SEARCHED, 0), -1),
        *chain(*index.with_stems(stems, guarded=True), *index.with_stems(stems, guarded=False)),
        *(one for person in named for one in index.secrets_of(person, _RECALLED)),
    ]
    told = (one for one in view.numbered(serials) if one.source == "told")
    recalled = nlargest(_RECALLED, (one for one in told if one.text), key=bearing)
    chosen = {one.key: one for one in (*recent, *recalled) if one.text and one is not asked}
    return sorted(chosen.values(), key=lambda one: one.serial)


def _stems(message: Message) -> set[int]:
    return {stem for clause in message.clauses for stem in clause.stems}


def _named(view: Workspace, text: str) -> Sequence[str]:
    return [person for mention in view.names.find(text, words(text)) for person in mention.people]


def _name(view: Workspace, person: str) -> str:
    return "assistant" if person == ASSISTANT else view.person(person).name or person
