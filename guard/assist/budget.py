"""The tokens spent today, by every replica and workspace together. A day starts at midnight UTC."""

from dataclasses import dataclass, field

from guard.ledger.ledger import Ledger
from guard.ledger.records import Note

_TOPIC, _NAME, _DAY = "assist", "tokens", 86_400


@dataclass(slots=True)
class Budget:
    ledger: Ledger
    # The workspace that holds what belongs to the whole deployment.
    workspace: str
    daily_tokens: int
    _last_seen: Note | None = field(default=None, init=False)

    def spent(self, now: float) -> int:
        """As of this process's last call, so that metrics do not depend on the store."""
        return _spent(self._last_seen, now)

    def reserve(self, tokens: int, now: float) -> bool:
        with self.ledger.writing(self.workspace, durable=False) as view:
            total = _spent(view.note(_TOPIC, _NAME), now) + tokens
            if total <= self.daily_tokens:
                view.put(Note(_TOPIC, _NAME, str(total), now))
            self._last_seen = view.note(_TOPIC, _NAME)
        return total <= self.daily_tokens

    def settle(self, reserved: int, used: int, now: float) -> None:
        with self.ledger.writing(self.workspace, durable=False) as view:
            total = max(_spent(view.note(_TOPIC, _NAME), now) - reserved, 0) + used
            self._last_seen = Note(_TOPIC, _NAME, str(total), now)
            view.put(self._last_seen)


def _spent(note: Note | None, now: float) -> int:
    return int(note.value) if note and note.at // _DAY >= now // _DAY else 0
