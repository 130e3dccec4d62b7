"""A view of a guard that changes nothing, for this package's own server and tools."""

from collections.abc import Collection
from contextlib import AbstractContextManager

from guard.admin import OWN_WORKSPACE
from guard.assist.service import Status
from guard.core.results import AuditRecord
from guard.engine import Engine
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.reader import Reader
from guard.rights import trail
from guard.tracing.verdicts import Verdicts


class Inspector:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def policies(self) -> PolicySet:
        return self._engine.rules.policies

    @property
    def reader(self) -> Reader:
        return self._engine.reader

    @property
    def keep_withheld(self) -> float:
        return self._engine.keep_withheld

    def assist_status(self) -> Status | None:
        """None when no model assists."""
        return self._engine.assist.status() if self._engine.assist else None

    def now(self) -> float:
        return self._engine.clock()

    def workspaces(self) -> list[str]:
        return [name for name in self._engine.ledger.store.workspaces() if name != OWN_WORKSPACE]

    def reading(self, workspace: str) -> AbstractContextManager[Workspace]:
        """The workspace's records, valid only inside the block."""
        return self._engine.ledger.reading(workspace)

    def verdicts(
        self, view: Workspace, channel: str, asker: str, only: Collection[str] | None = None
    ) -> Verdicts:
        """What may be said in that channel now. `only` names the only readers of a reply."""
        rules = self._engine.rules
        return Verdicts(view, rules.policies, rules.categories, channel, asker, only, self.now())

    def decision(self, workspace: str, decision: str) -> list[AuditRecord]:
        """The audit records of one turn, its reply's first."""
        return trail.of_decision(self._engine, workspace, decision)
