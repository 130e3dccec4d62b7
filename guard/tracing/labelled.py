"""Decides on a passage by the origin that the bot stated for it."""

from dataclasses import replace

from guard.core.messages import Message
from guard.core.results import Finding
from guard.tracing.verdicts import Verdicts, finding


def by_label(message: Message, verdicts: Verdicts) -> list[Finding]:
    """A label gives no time, so its readers are those who could read the channel both first and last."""
    epoch = verdicts.workspace.channels[message.origin.channel].epoch
    latest = replace(message, origin=replace(message.origin, epoch=epoch))
    findings = []
    for clause in message.clauses:
        both = (verdicts.fresh_verdict(version, clause) for version in (message, latest))
        if denied := next((verdict for verdict in both if not verdict.allows), None):
            findings.append(
                replace(finding(clause.start, clause.end, denied, clause, message), disclosure=None)
            )
    return findings
