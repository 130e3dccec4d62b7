"""Counts what a channel's policy keeps from people who could not read the channel."""

from collections import Counter
from dataclasses import dataclass

from guard.facade import Guard
from guard.tracing.verdicts import finding


@dataclass(frozen=True, slots=True)
class Protection:
    policies: tuple[str, ...]
    messages: int
    # Messages of which some part is withheld, and how many of them touch each category.
    protected: int
    categories: Counter[str]


def protection_of(guard: Guard, channel: str, workspace: str) -> Protection:
    inspector, categories, protected = guard.inspector, Counter[str](), 0
    with inspector.reading(workspace) as view:
        known = view.channel(channel)
        policies = tuple(one.name for one in inspector.policies.governing(channel, known.name, known.setting))
        messages = view.numbered(view.index.in_channel(channel))
        if not messages:
            return Protection(policies, 0, 0, categories)
        asker = messages[0].origin.speaker
        to_anyone = inspector.verdicts(view, channel, asker, ())
        for message in messages:
            verdicts = ((clause, to_anyone.verdict(message, clause)) for clause in message.clauses)
            found = {
                finding(0, 0, one, clause, message).category for clause, one in verdicts if not one.allows
            }
            protected += bool(found)
            categories.update(found)
    return Protection(policies, len(messages), protected, categories)
