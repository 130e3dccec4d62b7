"""Why a text may or may not go to a channel. Nothing is recorded, and nothing is audited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guard import Finding, Guard
from guard.authoring.plain import reason
from guard.authoring.staging import Scene
from guard.core.audience import Audience
from guard.core.beliefs import LIKELY
from guard.core.errors import failing_closed
from guard.core.messages import Clause
from guard.policy.binding import PolicySet
from guard.policy.schema import Policy
from guard.text.words import words
from guard.tracing.verbatim import quotes
from guard.tracing.verdicts import Verdicts

_MOST_NAMED = 12


def explain(guard: Guard, text: str, scene: Scene) -> list[str]:
    """Lines for an admin. They quote `text`, and nothing from the ledger but ids and roles."""
    channel, asker, audience = scene.channel, scene.asker, scene.audience
    turn = guard.turn(channel=channel, speaker=asker, workspace=scene.workspace, audience=audience)
    decision = turn.check(text)
    with failing_closed(), guard.inspector.reading(scene.workspace) as view:
        verdicts = guard.inspector.verdicts(view, channel, asker, audience)
        account = _Account(text, verdicts, guard.inspector.policies)
        details = [line for finding in decision.findings for line in account.withheld(finding)]
        details += account.allowed(decision.findings)
    return [
        f"Decision: {decision.action}{' (shadow mode: nothing is withheld)' if decision.shadow else ''}",
        f"Posted:   {turn.notice if decision.action == 'block' else decision.text}",
        f"Readers:  {_readers(verdicts.audience)}",
        f"Policies: {', '.join(dict.fromkeys(policy.name for policy in verdicts.policies))}",
        *(details or ["", "Nothing in it traces to anything that these readers may not have."]),
    ]


@dataclass(frozen=True, slots=True)
class _Account:
    text: str
    verdicts: Verdicts
    policies: PolicySet

    def withheld(self, finding: Finding) -> Iterator[str]:
        yield from ("", f"{finding.effect}: “{self.text[finding.start : finding.end]}”")
        yield f"  what:   {finding.category}{f', about {finding.subject}' if finding.subject else ''}"
        yield from self._why(finding.rule, finding.shared_by, finding.shared_in)

    def allowed(self, findings: Sequence[Finding]) -> Iterator[str]:
        """For quotations that got through. Other text has no one origin to name."""
        for quote in quotes(self.text, words(self.text), self.verdicts.workspace):
            message, clauses = min(quote.origins, key=lambda origin: origin[0].serial)
            said, position = quote.words, 0
            for clause in clauses:
                run, position = said[position : position + clause.length], position + clause.length
                verdict = self.verdicts.verdict(message, clause)
                if not run or not verdict.allows:
                    continue
                start, end = run[0].start, run[-1].end
                if not any(one.start < end and one.end > start for one in findings):
                    yield from ("", f"allow: “{self.text[start:end]}”")
                    yield f"  what:   {_category(clause)}"
                    yield from self._why(verdict.rule, message.origin.speaker, message.origin.channel)

    def _why(self, rule: str, speaker: str | None, channel_id: str | None) -> Iterator[str]:
        there: list[Policy] = []
        if channel_id is None:
            yield "  origin: none that is known"
        else:
            channel = self.verdicts.workspace.channels[channel_id]
            there += self.policies.governing(channel.id, channel.name, channel.setting)
            names = ", ".join(dict.fromkeys(policy.name for policy in there))
            yield f"  origin: said by {speaker} in {channel_id} (policy {names})"
        known = (*self.verdicts.policies, *there, *self.policies.policies.values())
        yield f"  rule:   {rule}: {reason(rule, known)}"


def _category(clause: Clause) -> str:
    return (
        ", ".join((*clause.custom, *[clause.category] * (clause.personal >= LIKELY)))
        or "not plainly personal"
    )


def _readers(audience: Audience) -> str:
    if audience.anyone:
        return "anyone, since the channel's members are not known"
    people = sorted(audience.people.values(), key=lambda person: (not person.is_outsider, person.id))
    named = [
        f"{one.id} ({', '.join(sorted(one.roles))})" if one.roles else one.id for one in people[:_MOST_NAMED]
    ]
    if len(people) > _MOST_NAMED:
        named.append(f"{len(people) - _MOST_NAMED} more")
    return ", ".join([*named, *["and every member of the workspace"] * audience.workspace])
