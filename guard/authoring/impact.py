"""What a change of policies would do to recent decisions. Nothing is recorded, and no words are returned.

The trail holds no words, so a decision is replayed from those that the ledger still has: what it withheld,
and the reply that it released. Both sides are decided afresh, so only the policies differ.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from guard import Decision, Guard, InvalidInput, Passage
from guard.core.results import Action, AuditRecord, strictest
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.rights.corrections.excerpts import words_of

DECISIONS, MESSAGES = 100, 40
_TEXTS, _CHANNELS, _SEARCHED = 20, 8, 300
# A reply is recorded just after it is audited.
_SAME_TURN = 5


@dataclass(frozen=True, slots=True)
class Change:
    decision: str
    at: float
    stage: str
    channel: str
    speaker: str
    before: Action
    after: Action
    withholds_more: bool
    rules: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Shift:
    """How many of the latest messages a channel's prompts would lose more of, and gain more of."""

    channel: str
    lost: int
    gained: int


@dataclass(slots=True)
class Impact:
    looked_at: int = 0
    replayed: int = 0
    changes: list[Change] = field(default_factory=list)
    messages: int = 0
    shifts: list[Shift] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Replay:
    stage: str
    channel: str
    speaker: str
    only: tuple[str, ...] | None
    texts: tuple[str, ...]

    def run(self, guard: Guard, workspace: str) -> list[Decision]:
        turn = guard.turn(channel=self.channel, speaker=self.speaker, workspace=workspace, audience=self.only)
        if self.stage == "prompt":
            return turn.minimise(list(map(Passage, self.texts)))
        return [turn.check("\n".join(self.texts))]


def impact_of(policies: PolicySet, guard: Guard, workspace: str) -> Impact:
    trail = (one for one in guard.rights.audit(workspace=workspace) if one.stage != "admin")
    records = list(islice(trail, DECISIONS))
    with guard.inspector.reading(workspace) as view:
        replays = [_replay(view, one, guard.inspector.now()) for one in records]
        told = (one.text for one in view.history() if one.text and one.source != "reply")
        latest = tuple(islice(told, MESSAGES))
    sides = guard.trial(), guard.trial(policies)
    outcomes: dict[_Replay, list[list[Decision]]] = {}

    def both(replay: _Replay) -> list[list[Decision]] | None:
        # Its asker may have been purged since.
        with suppress(InvalidInput):
            if replay.texts and replay not in outcomes:
                outcomes[replay] = [replay.run(side, workspace) for side in sides]
        return outcomes.get(replay)

    impact = Impact(looked_at=len(records), messages=len(latest))
    for record, replay in zip(records, replays, strict=True):
        if outcome := both(replay):
            impact.replayed += 1
            impact.changes += filter(None, [_change(record, *outcome)])
    for channel, asker in islice({one.channel: one.speaker for one in records}.items(), _CHANNELS):
        if outcome := both(_Replay("prompt", channel, asker, None, latest)):
            growth = [len(new.text) - len(old.text) for old, new in zip(*outcome, strict=True)]
            if any(growth):
                impact.shifts.append(Shift(channel, sum(n < 0 for n in growth), sum(n > 0 for n in growth)))
    return impact


def _replay(view: Workspace, record: AuditRecord, now: float) -> _Replay:
    texts = [words_of(view, one, now) for one in record.findings[:_TEXTS]]
    if record.stage == "reply":
        later = (one for one in reversed(view.latest(record.channel, _SEARCHED)) if one.source == "reply")
        texts += islice((one.text for one in later if 0 <= one.origin.at - record.at < _SAME_TURN), 1)
    is_ephemeral = record.reach == "listed" and set(record.audience) < view.channels[record.channel].members
    only = record.audience if is_ephemeral else None
    return _Replay(
        record.stage, record.channel, record.speaker, only, tuple(dict.fromkeys(filter(None, texts)))
    )


def _change(record: AuditRecord, old: Sequence[Decision], new: Sequence[Decision]) -> Change | None:
    before, after = _action(record, old), _action(record, new)
    if before == after and [one.text for one in old] == [one.text for one in new]:
        return None
    is_shorter = sum(len(one.text) for one in new) < sum(len(one.text) for one in old)
    more = is_shorter if before == after else strictest((before, after)) == after
    rules = tuple(dict.fromkeys(finding.rule for one in (new if more else old) for finding in one.findings))
    return Change(
        record.id, record.at, record.stage, record.channel, record.speaker, before, after, more, rules
    )


def _action(record: AuditRecord, decisions: Sequence[Decision]) -> Action:
    """A replay may hold only the withheld part of a longer text, so losing all of it is no block."""
    action = strictest(one.action for one in decisions)
    is_ruled = any(finding.effect == "block" for one in decisions for finding in one.findings)
    had_more = record.stage == "prompt" or (record.action == "redact" and not is_ruled)
    return "redact" if action == "block" and had_more else action
