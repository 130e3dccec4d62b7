"""The parts that the facade, its turns and the admin operations share."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from guard.assist.service import Assist
from guard.core.events import Limits
from guard.core.results import AuditRecord
from guard.ledger.ledger import Ledger
from guard.ledger.trail import Trail
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.reader.categories import OwnCategories
from guard.reader.reading import Reader
from guard.recording.builder import MessageBuilder


@dataclass(frozen=True, slots=True)
class Rules:
    """Swapped as one value, so that a decision never sees half of a reload."""

    policies: PolicySet
    categories: OwnCategories


class Engine:
    assist: Assist | None = None

    def __init__(
        self,
        ledger: Ledger,
        reader: Reader,
        policies: PolicySet,
        limits: Limits,
        clock: Callable[[], float],
        keep_withheld: float = 0,
    ) -> None:
        self.keep_withheld = keep_withheld
        self.ledger, self.reader, self.limits, self.clock = ledger, reader, limits, clock
        # Each is called with the workspace and the record, after a decision is audited.
        self.observers: list[Callable[[str, AuditRecord], None]] = []
        self.use(policies)

    def use(self, policies: PolicySet) -> None:
        self.rules = Rules(policies, OwnCategories(policies.categories, self.reader))

    @property
    def shortest_retention(self) -> float:
        periods = (policy.retention for policy in self.rules.policies.policies.values())
        return min((one for one in periods if one is not None), default=math.inf)

    def builder(self, workspace: Workspace) -> MessageBuilder:
        return MessageBuilder(workspace, self.rules.categories, self.reader.version)

    def trail(self, workspace: str) -> Trail:
        return Trail(self.ledger.store, workspace)

    def audit(self, workspace: str, record: AuditRecord, members: Collection[str]) -> None:
        self.trail(workspace).add(record, members)
        for observer in self.observers:
            observer(workspace, record)


class TrialEngine(Engine):
    """Decides as the real one does, on the same ledger, and audits nothing."""

    def __init__(self, live: Engine, policies: PolicySet | None) -> None:
        self.ledger, self.reader, self.limits, self.clock = live.ledger, live.reader, live.limits, live.clock
        self.observers, self.keep_withheld, self.rules = [], 0, live.rules
        if policies is not None:
            self.use(policies)

    def audit(self, workspace: str, record: AuditRecord, members: Collection[str]) -> None:
        pass
