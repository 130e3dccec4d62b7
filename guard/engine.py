"""The parts that the facade, its turns and the admin operations share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from guard.errors import GuardError, Unavailable
from guard.events import Limits
from guard.ledger.ledger import Ledger
from guard.ledger.messages import Scribe
from guard.ledger.workspace import Workspace
from guard.policy.binding import PolicySet
from guard.reader.categories import OwnCategories
from guard.reader.reading import Reader
from guard.results import AuditRecord


@dataclass(frozen=True, slots=True)
class Rules:
    """Swapped as one value, so that a decision never sees half of a reload."""

    policies: PolicySet
    categories: OwnCategories


class Engine:
    def __init__(
        self, ledger: Ledger, reader: Reader, policies: PolicySet, limits: Limits, clock: Callable[[], float]
    ) -> None:
        self.ledger, self.reader, self.limits, self.clock = ledger, reader, limits, clock
        # Each is called with the workspace and the record, after a decision is audited.
        self.observers: list[Callable[[str, AuditRecord], None]] = []
        self.use(policies)

    def use(self, policies: PolicySet) -> None:
        self.rules = Rules(policies, OwnCategories(policies.categories, self.reader))

    def scribe(self, workspace: Workspace) -> Scribe:
        return Scribe(workspace, self.rules.categories, self.reader.version)

    def audit(self, workspace: str, record: AuditRecord) -> None:
        self.ledger.store.add_audit(workspace, record)
        for observer in self.observers:
            observer(workspace, record)


@contextmanager
def failing_closed() -> Iterator[None]:
    """Any other error may quote the text it failed on, so only its type gets out."""
    try:
        yield
    except GuardError:
        raise
    except Exception as error:
        failure = Unavailable(f"the guard failed ({type(error).__name__}), so no text was released")
        raise failure.with_traceback(error.__traceback__) from None
