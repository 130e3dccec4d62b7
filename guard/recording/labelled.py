"""Memory that a bot reworded, and labelled with its origin."""

from guard.core.messages import Message, Origin, Terms
from guard.core.people import ASSISTANT
from guard.reader.reading import Reading
from guard.recording import terms
from guard.recording.builder import Draft, MessageBuilder


def as_message(
    text: str, reading: Reading, channel_id: str, speaker: str | None, builder: MessageBuilder, now: float
) -> Message:
    """The passage as if it had been said there. It is not stored."""
    workspace = builder.workspace
    channel = workspace.channel(channel_id)
    speaker = ASSISTANT if speaker in (None, ASSISTANT) else workspace.person(speaker or "").id
    origin = Origin(channel.id, speaker, channel.first_epoch, channel.setting, now)
    key = workspace.fingerprints.name("label", channel.id, speaker, text)
    message, _ = builder.compose(Draft(key, key, origin, "asked", text, reading))
    (message,) = terms.with_neighbours(message, (), builder.like(message))
    is_hushed = any(clause.request == "hush" for clause in message.clauses)
    return terms.confided(message, Terms(confidence=True)) if is_hushed else message
