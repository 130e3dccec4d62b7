"""Lets people say, in their own DM, that something they said was harmless or was personal."""

from guard.chat.values import Button, Note
from guard.client import Client
from guard.core.errors import InvalidInput

HARMLESS, PERSONAL = ACTIONS = ("guard_harmless", "guard_personal")
_BUTTONS = {"harmless": ("This was harmless", HARMLESS), "personal": ("This was personal", PERSONAL)}
COMMANDS = {f"{what} was {verdict}": verdict for verdict in _BUTTONS for what in ("that", "this")}
_MOST_SHOWN, _LONGEST_QUOTE = 5, 1500


def choices(client: Client, person: str, command: str) -> list[Note]:
    """Their latest messages. Nothing changes until they pick one, since "that" could be any of them."""
    verdict = COMMANDS[command]
    told = client.told_by(person, everything=verdict == "personal")[-_MOST_SHOWN:]
    if not told:
        return [Note("I hold nothing that you said.")]
    offers = (
        Note("", (one.text or "")[:_LONGEST_QUOTE], (Button(*_BUTTONS[verdict], one.id),)) for one in told
    )
    return [Note(f"Which of these was {verdict}?"), *offers]


def press(client: Client, person: str, action: str, disclosure: str) -> str:
    try:
        client.correct_own(person, disclosure, "harmless" if action == HARMLESS else "personal")
    except InvalidInput as error:
        if error.code != "conflict":
            raise
        return "I cannot change that: it concerns someone else too, or it was deleted."
    if action == PERSONAL:
        return "Noted. From now on I will keep it from anyone who did not hear it."
    return (
        "Noted. I may now repeat those words anywhere, unless your organisation's rules forbid it. "
        "To take this back, say “that was personal”."
    )
