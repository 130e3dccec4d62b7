"""Memory that a bot reworded, and labelled with its origin."""

from dataclasses import replace

from guard.disclosures import Message, Origin, Terms
from guard.ledger.messages import Draft, Scribe
from guard.people import ASSISTANT
from guard.reader import terms
from guard.reader.reading import Reading
from guard.results import Finding
from guard.tracing.assessor import Assessor, finding


def as_message(
    text: str, reading: Reading, channel_id: str, speaker: str | None, scribe: Scribe, now: float
) -> Message:
    """The passage as if it had been said there. It is not stored."""
    workspace = scribe.workspace
    channel = workspace.channel(channel_id)
    speaker = ASSISTANT if speaker in (None, ASSISTANT) else workspace.person(speaker or "").id
    origin = Origin(channel.id, speaker, channel.first_epoch, channel.setting, now)
    key = workspace.fingerprints.name("label", channel.id, speaker, text)
    message, _ = scribe.compose(Draft(key, key, origin, "asked", text, reading))
    (message,) = terms.with_neighbours(message, ())
    is_hushed = any(clause.request == "hush" for clause in message.clauses)
    return terms.confided(message, Terms(confidence=True)) if is_hushed else message


def by_label(message: Message, assessor: Assessor) -> list[Finding]:
    """A label gives no time, so its readers are those who could read the channel both first and last."""
    epoch = assessor.workspace.channels[message.origin.channel].epoch
    latest = replace(message, origin=replace(message.origin, epoch=epoch))
    findings = []
    for clause in message.clauses:
        verdicts = (assessor.fresh_verdict(version, clause) for version in (message, latest))
        if denied := next((verdict for verdict in verdicts if not verdict.allows), None):
            findings.append(
                replace(finding(clause.start, clause.end, denied, clause, message), disclosure=None)
            )
    return findings
