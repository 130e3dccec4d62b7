"""What the proxy itself sees: a user's message, and state that a provider keeps."""

import json
import re
from collections.abc import Collection, Iterator

from guard.core.audience import Audience, covers
from guard.core.beliefs import LIKELY
from guard.core.messages import Origin, Source
from guard.core.people import ASSISTANT
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.text.sentences import sentences
from guard.tracing.prompt import trace
from guard.tracing.verbatim import is_distinctive, is_look_up, is_own_story

# Several lines, or a label, suggest that the bot pasted something into the user's message.
_PASTED = re.compile(r"\n|\w:\s|[\[{<](?![@#])")
_MENTIONS_ALONE = re.compile(r"(?:<?[@#]\w++|\W)*+")
_STATE = "state"


def newly_heard(text: str, workspace: Workspace, channel: str, speaker: str) -> tuple[str, Source]:
    """A user's message without the recorded messages pasted into it, and how far to trust it."""
    traced = trace(text, workspace)
    # Anyone may say "I'm pregnant", whoever said it before.
    is_whole = not traced.rest and len(traced.quotes) == 1
    is_own = is_whole and (is_own_story(traced.words) or is_look_up(traced.quotes[0][0]))
    # A phrase in common with some earlier message is no paste, unless it is protected or is this message.
    if len(traced.quotes) > 2 or any(
        (message.origin.channel, message.origin.speaker) == (channel, speaker)
        or (not is_own and any(clause.personal >= LIKELY or clause.terms for clause in clauses))
        or (bool(traced.rest) and is_distinctive(quote.words))
        for quote, _ in traced.quotes
        for message, clauses in quote.origins
    ):
        fresh = (text[one.start : one.end] for one in traced.rest)
        return "\n".join(one for one in fresh if not _MENTIONS_ALONE.fullmatch(one)), "relayed"
    return text, "relayed" if _PASTED.search(text) else "asked"


def pieces(text: str, longest: int) -> Iterator[str]:
    """All of the text, cut at sentence ends. Only a piece of one sentence can be over `longest`."""
    first = 0
    for start, end in sentences(text) if len(text) > longest else ():
        if end - first > longest and start > first:
            yield text[first:start]
            first = start
    yield text[first:]


def state_note(state_id: str, channel: str, epoch: int, only: Collection[str] | None, now: float) -> Note:
    return Note(_STATE, state_id, json.dumps([channel, epoch, None if only is None else sorted(only)]), now)


def state_covers(state_id: str, workspace: Workspace, audience: Audience, speaker: str) -> bool:
    note = workspace.note(_STATE, state_id)
    if note is None:
        return False
    channel_id, epoch, only = json.loads(note.value)
    channel = workspace.channels[channel_id]
    is_open = only is None and channel.is_open_at(epoch)
    # A joiner can read a channel's past, but never what was in its prompts.
    then = frozenset(channel.members_at(epoch) if only is None else only)
    origin = Origin(channel_id, ASSISTANT, epoch, channel.setting, note.at, readers=None if is_open else then)
    outsiders = {one.id for one in audience.people.values() if one.is_outsider}
    same_norms = channel_id == audience.channel or audience.is_within((speaker,))
    return same_norms and outsiders <= then and covers(origin, channel, audience)
