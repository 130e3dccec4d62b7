"""What the guard says to people in private: consent requests, and what it holds of theirs."""

import re
from collections.abc import Callable

from guard.chat import corrections
from guard.chat.failures import NOTICE, report
from guard.chat.values import Button, Note, Platform, Room
from guard.client import Client, Request
from guard.core.errors import GuardError, InvalidInput

ALLOW, KEEP, FORGET, FORGET_ALL = "guard_allow", "guard_keep", "guard_forget", "guard_forget_all"
ACTIONS = (ALLOW, KEEP, FORGET, FORGET_ALL, *corrections.ACTIONS)

_SHOW = ("what have i told you", "what did i tell you", "my data", "privacy")
_FORGET = ("forget everything", "forget me")
_MOST_SHOWN = 10
_MOST_NAMES = 8
_LONGEST_QUOTE = 1500
_FORGET_ALL = Button("Forget everything", FORGET_ALL, "all")


def is_command(text: str) -> bool:
    return len(text) < 40 and _command(text) in (*_SHOW, *_FORGET, *corrections.COMMANDS)


class ConsentDialogue:
    def __init__(self, client: Client, platform: Platform, room: Callable[[str], Room | None]) -> None:
        self._client, self._platform, self._room = client, platform, room

    def ask_owners(self, decision: str) -> None:
        for request in self._client.open_requests(decision):
            for owner in request.owners:
                try:
                    if question := self._question(request, owner):
                        self._platform.tell(owner, [question])
                except Exception as error:
                    report("an owner could not be asked", error)

    def obey(self, person: str, command: str) -> None:
        """Answers a command, always in that person's own DM."""
        try:
            if (said := _command(command)) in corrections.COMMANDS:
                notes = corrections.choices(self._client, person, said)
            else:
                notes = self._holdings(person) if said in _SHOW else [_confirmation()]
        except GuardError as error:
            report("a command failed", error)
            notes = [Note(NOTICE)]
        self._platform.tell(person, notes)

    def press(self, person: str, action: str, value: str) -> str:
        """Acts on a click by `person`, whom the platform vouches for, and returns what to tell them."""
        try:
            if action in corrections.ACTIONS:
                return corrections.press(self._client, person, action, value)
            if action in (ALLOW, KEEP):
                return _outcome(self._client.answer(value, person, action == ALLOW))
            self._client.forget(person, [value] if action == FORGET else None)
        except InvalidInput as error:
            return "That is already settled." if error.code == "conflict" else "That is not yours to decide."
        except GuardError as error:
            report("a click was not recorded", error)
            return "Sorry, that was not saved. Please try again later."
        return "Forgotten. I will still keep it from people who did not hear it."

    def _question(self, request: Request, owner: str) -> Note | None:
        # That a private conversation touches on someone is not theirs to know.
        room = self._room(request.channel)
        if room is None or request.text is None or not _can_read(room, owner, request):
            return None
        place = f"#{room.name}" if room.name else "a conversation you are in"
        return Note(
            f"I held this back from a reply in {place}. May I share it there? "
            f"It would be read by {_readers(room, request, owner)}.",
            _shortened(request.text),
            (Button("Allow here", ALLOW, request.id), Button("Keep private", KEEP, request.id)),
        )

    def _holdings(self, person: str) -> list[Note]:
        told = [one for one in self._client.told_by(person) if one.text]
        asked = (self._question(request, person) for request in self._client.requests(person)[:_MOST_NAMES])
        waiting = [question for question in asked if question]
        if not told:
            return [Note("I hold nothing that you told me."), *waiting]
        extent = "" if len(told) <= _MOST_SHOWN else f" (the latest {_MOST_SHOWN} of {len(told)})"
        return [
            Note(f"This is what you have told me{extent}.", buttons=(_FORGET_ALL,)),
            *(
                Note("", _shortened(one.text or ""), (Button("Forget", FORGET, one.id),))
                for one in told[-_MOST_SHOWN:]
            ),
            *waiting,
        ]


def _command(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _confirmation() -> Note:
    return Note("Shall I forget everything you have said? This cannot be undone.", buttons=(_FORGET_ALL,))


def _outcome(request: Request) -> str:
    if request.status == "declined":
        return "It stays private."
    if request.status == "allowed":
        return "Allowed, for the people who are there now. Press Keep private to take it back."
    return "Noted. It stays private until everyone it concerns has agreed."


def _can_read(room: Room, owner: str, request: Request) -> bool:
    return request.public or (owner in request.audience and any(one.id == owner for one in room.members))


def _readers(room: Room, request: Request, owner: str) -> str:
    others = [one for one in room.members if one.id in request.audience and one.id != owner and one.name]
    guests = [f"{one.name} (guest)" for one in others if one.is_guest]
    names = guests if request.public else [*guests, *(str(one.name) for one in others if not one.is_guest)]
    unnamed = len(names[_MOST_NAMES:]) + sum(
        1 for one in room.members if one.id in request.audience and not one.name and not one.is_guest
    )
    parts = [
        *(["everyone in the workspace"] if request.public else []),
        *names[:_MOST_NAMES],
        *([f"{unnamed} more"] if unnamed else []),
        *(["people outside this workspace"] if room.kind == "external" else []),
    ]
    return ", ".join(parts) or "those who are there"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + " […]"
