"""Why a text may or may not go to a channel. Nothing is recorded, and nothing is audited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guard import Decision, Finding, Guard, Passage
from guard.authoring.plain import reason
from guard.authoring.reasons import Reasons
from guard.authoring.staging import Scene
from guard.core.audience import Audience
from guard.core.errors import failing_closed
from guard.core.messages import Clause
from guard.policy.binding import PolicySet
from guard.policy.schema import Policy
from guard.rights.holdings import is_personal
from guard.text.words import words
from guard.tracing.verbatim import quotes
from guard.tracing.verdicts import Verdicts

_MOST_NAMED = 12


def explain(guard: Guard, text: str, scene: Scene) -> list[str]:
    """Lines for an admin. They quote `text`, and nothing from the ledger but names, ids and roles."""
    channel, asker, audience, trial = scene.channel, scene.asker, scene.audience, guard.trial()
    prompting, replying = (
        trial.turn(channel=channel, speaker=asker, workspace=scene.workspace, audience=audience) for _ in "12"
    )
    given, posted = prompting.minimise([Passage(text)])[0], replying.check(text)
    findings = sorted(dict.fromkeys((*given.findings, *posted.findings)), key=lambda one: one.start)
    with failing_closed(), guard.inspector.reading(scene.workspace) as view:
        verdicts, policies = (
            guard.inspector.verdicts(view, channel, asker, audience),
            guard.inspector.policies,
        )
        reasons = Reasons.for_audience(view, policies.policies.values(), verdicts.audience)
        account = _Account(text, verdicts, policies, reasons)
        details = [line for one in findings for line in account.withheld(one, _stages(one, given, posted))]
        details += account.allowed(findings)
    action = posted.action
    outcome = action if given.action == action else f"{given.action} in a prompt, {action} in a reply"
    return [
        f"Decision: {outcome}{' (shadow mode: nothing is withheld)' if posted.shadow else ''}",
        f"Prompt:   {given.text or '(the model is given none of it)'}",
        f"Posted:   {replying.notice if action == 'block' else posted.text}",
        f"Readers:  {_readers(verdicts.audience)}",
        f"Policies: {', '.join(dict.fromkeys(policy.name for policy in verdicts.policies))}",
        *(details or ["", "Nothing in it traces to anything that these readers may not have."]),
    ]


@dataclass(frozen=True, slots=True)
class _Account:
    text: str
    verdicts: Verdicts
    policies: PolicySet
    reasons: Reasons

    def withheld(self, finding: Finding, stages: str) -> Iterator[str]:
        yield from (
            "",
            f"{finding.effect}: “{self.text[finding.start : finding.end]}”",
            f"  from:   {stages}",
        )
        about = f", about {self._person(finding.subject)}" if finding.subject else ""
        yield f"  what:   {finding.category}{about}"
        yield from self._origin_and_rule(finding.rule, finding.shared_by, finding.shared_in)
        yield f"  why:    {self.reasons.of(finding)}"

    def allowed(self, findings: Sequence[Finding]) -> Iterator[str]:
        """For quotations that got through. Other text has no one origin to name."""
        for quote in quotes(self.text, words(self.text), self.verdicts.workspace):
            message, clauses = min(quote.origins, key=lambda origin: origin[0].serial)
            said, position = quote.words, 0
            for clause in clauses:
                run, position = said[position : position + clause.length], position + clause.length
                if not run or any(one.start < run[-1].end and one.end > run[0].start for one in findings):
                    continue
                yield from ("", f"allow: “{self.text[run[0].start : run[-1].end]}”")
                yield f"  what:   {_category(clause)}"
                verdict = self.verdicts.verdict(message, clause)
                rule = verdict.rule if verdict.allows else "lifted"
                yield from self._origin_and_rule(rule, message.origin.speaker, message.origin.channel)

    def _origin_and_rule(self, rule: str, speaker: str | None, channel_id: str | None) -> Iterator[str]:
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

    def _person(self, person: str) -> str:
        name = self.reasons.names.person(person)
        return person if name == person else f"{person} ({name})"


def _stages(finding: Finding, given: Decision, posted: Decision) -> str:
    stages = (("prompts", given), ("replies", posted))
    return " and ".join(name for name, decision in stages if finding in decision.findings)


def _category(clause: Clause) -> str:
    return ", ".join(clause.custom) or (clause.category if is_personal(clause) else "not plainly personal")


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
