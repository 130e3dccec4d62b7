"""Picks what is worth asking an owner about.

A bot's whole memory is minimised on every turn, so most of what a prompt loses has nothing to do with the
question. Asking about all of it would bury owners in requests.
"""

from collections.abc import Iterable, Sequence

from guard.core.messages import Message
from guard.core.results import AuditRecord, Finding
from guard.ledger.workspace import Workspace
from guard.rights.holdings import Held, find

_RECENT = 8
_SHARED_WORDS = 2
_MOST_FROM_A_PROMPT = 3


def disclosures_of(workspace: Workspace, findings: Iterable[Finding]) -> list[Held]:
    names = dict.fromkeys(one.disclosure for one in findings if one.disclosure)
    found = filter(None, (find(workspace, name) for name in names))
    return [held for held in found if held.message.text is not None and held.message.source != "reply"]


def relevant(workspace: Workspace, records: Sequence[AuditRecord]) -> list[Held]:
    """All that the reply lost, then what the prompt lost that the question or the reply points to."""
    in_reply, in_prompt = (
        disclosures_of(workspace, (f for one in records if one.stage == stage for f in one.findings))
        for stage in ("reply", "prompt")
    )
    exchange = _exchange(workspace, records[0])
    if not exchange:
        # With no question on record, a lone disclosure is what the caller wanted to use.
        return in_reply + (in_prompt if len(in_prompt) == 1 else [])
    named = {person for message in exchange for person in message.mentions}
    stems = {stem for message in exchange for clause in message.clauses for stem in clause.stems}

    def shared_words(held: Held) -> int:
        return len(stems.intersection(stem for clause in held.message.clauses for stem in clause.stems))

    wanted = [
        one for one in in_prompt if named.intersection(one.subjects) or shared_words(one) >= _SHARED_WORDS
    ]
    wanted.sort(key=lambda one: (-shared_words(one), -one.message.serial))
    return in_reply + wanted[:_MOST_FROM_A_PROMPT]


def _exchange(workspace: Workspace, record: AuditRecord) -> list[Message]:
    """The speaker's last message in the channel, and the assistant's replies since."""
    latest = workspace.latest(record.channel, _RECENT)
    for position, message in enumerate(latest):
        if message.origin.speaker == record.speaker:
            return [message, *(one for one in latest[:position] if one.source == "reply")]
    return []
