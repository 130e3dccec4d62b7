"""Why something was withheld, in sentences that name the people and the places."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from guard.authoring.plain import is_default, reason
from guard.core.audience import Audience, can_read
from guard.core.people import ASSISTANT
from guard.core.results import Finding
from guard.ledger.workspace import Workspace
from guard.policy.schema import Policy
from guard.rights.directory import Directory
from guard.rights.holdings import Held, find
from guard.rights.purging import PURGED

_MOST_NAMED = 4


@dataclass(frozen=True, slots=True)
class Reasons:
    """For one audience. It reads the workspace, so use it only while that is open."""

    view: Workspace
    names: Directory
    policies: Collection[Policy]
    channel: str
    readers: Sequence[str]
    reach: Literal["listed", "workspace", "anyone"]

    @classmethod
    def for_audience(cls, view: Workspace, policies: Collection[Policy], audience: Audience) -> "Reasons":
        readers, names = sorted(audience.people), Directory.of(view)
        if audience.is_listed:
            return cls(view, names, policies, audience.channel, readers, "listed")
        return cls(
            view, names, policies, audience.channel, readers, "anyone" if audience.anyone else "workspace"
        )

    def of(self, finding: Finding) -> str:
        if finding.rule == PURGED:
            return "The person has since been purged."
        rule = reason(finding.rule, self.policies)
        if finding.shared_in is None:
            about = f" about {self.names.person(finding.subject)}" if finding.subject else ""
            here = self.names.channel(self.channel)
            unsourced = (
                f"This reads as personal information{about}, and nothing that {here} has heard says so."
            )
            return unsourced if finding.rule.endswith("/unattributed") else f"{unsourced} {rule}"
        held = find(self.view, finding.disclosure) if finding.disclosure else None
        causes = list(self._causes(held)) if held else []
        needs_rule = not (causes and is_default(finding.rule, self.policies))
        return " ".join((self.said(finding.shared_by, finding.shared_in), *causes, *[rule] * needs_rule))

    def said(self, speaker: str | None, channel_id: str) -> str:
        who = (
            "The assistant" if speaker == ASSISTANT else self.names.person(speaker) if speaker else "Someone"
        )
        channel = self.view.channels.get(channel_id)
        is_their_dm = (
            channel is not None and channel.setting.kind == "dm" and set(channel.stints) == {speaker}
        )
        return f"{who} said this in {'their DM' if is_their_dm else self.names.channel(channel_id)}."

    def _causes(self, held: Held) -> Iterator[str]:
        origin, here = held.message.origin, self.names.channel(self.channel)
        there = self.view.channels[origin.channel]
        readers = (self.view.people[one] for one in self.readers if one in self.view.people)
        if unseen := [one.id for one in readers if not can_read(one, origin, there)]:
            verb = "is" if len(unseen) == 1 else "are"
            yield f"{listed(map(self.names.person, unseen))} {verb} in {here} and did not see it."
        if self.reach == "anyone":
            yield f"The members of {here} are not known, so anyone might read it."
        elif self.reach == "workspace" and not there.is_open_at(origin.epoch):
            yield f"Anyone in the workspace can read {here}."
        terms = [one.terms for one in held.clauses if one.terms]
        if kept_from := sorted({person for one in terms for person in one.kept_from}):
            yield f"It was to be kept from {listed(map(self.names.person, kept_from))}."
        elif any(one.confidence for one in terms):
            yield "It was said in confidence."


def listed(names: Iterable[str]) -> str:
    *others, last = names
    if len(others) > _MOST_NAMED:
        others, last = others[:_MOST_NAMED], f"{len(others) + 1 - _MOST_NAMED} others"
    return f"{', '.join(others)} and {last}" if others else last
