"""What was worked out for one decision and still holds for the next. None of it is stored."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from guard.core.channels import Channel
from guard.core.coverage import Coverage
from guard.core.grants import Grant
from guard.core.messages import Message
from guard.core.people import Person
from guard.ledger.records import Note, Record
from guard.ledger.residents import FORMER_SETTING

K = TypeVar("K")
V = TypeVar("V")
_AUDIENCES = 64


class Memo(dict[K, V]):
    """Starts afresh when it is full. Threads share it, so read it with `get`."""

    def __init__(self, most: int = 20_000) -> None:
        self._most = most

    def keep(self, key: K, value: V) -> V:
        if len(self) >= self._most:
            self.clear()
        self[key] = value
        return value


@dataclass(frozen=True, slots=True)
class Shortcuts:
    # Clauses already weighed for their own channel.
    cleared: Memo[tuple[str, int, str], bool] = field(default_factory=Memo)
    # Sentences that the proxy has released, with their audience, and when.
    released: Memo[int, float] = field(default_factory=Memo)
    # By policy revision, whether any channel's setting withholds practical text.
    withholding: dict[str, bool] = field(default_factory=dict)
    # By channel and readers. Few are kept, since each lists its people.
    audiences: Memo[object, Coverage] = field(default_factory=lambda: Memo(_AUDIENCES))
    # Stands for the people, channels and grants as they are.
    roster: object = field(default_factory=object)

    def after(self, previous: Record | None, record: Record | None) -> "Shortcuts":
        """Those that outlast this change."""
        kept = self
        if isinstance(previous or record, Person | Channel | Grant):
            kept = replace(kept, audiences=Memo(_AUDIENCES), roster=object())
        if _settings(previous) != _settings(record):
            kept = replace(kept, withholding={})
        return kept.after_restriction() if _may_restrict(previous, record) else kept

    def after_restriction(self) -> "Shortcuts":
        return replace(self, cleared=Memo(), released=Memo())


def _settings(record: Record | None) -> object:
    if isinstance(record, Channel):
        stated = [one for one in record.timeline.changes if one.kind or one.history or one.policy is not None]
        return record.name, record.setting, stated
    return isinstance(record, Note) and record.topic == FORMER_SETTING


def _may_restrict(previous: Record | None, record: Record | None) -> bool:
    """Whether the change can take back what made some earlier words free to repeat."""
    if isinstance(previous, Message):
        return isinstance(record, Message) and (
            record.text != previous.text
            or (record.reader, record.assisted) != (previous.reader, previous.assisted)
            or [one.terms for one in record.clauses] != [one.terms for one in previous.clauses]
        )
    return isinstance(previous, Person | Channel | Grant)
