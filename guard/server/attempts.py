"""Slows the guessing of the admin key. Each replica counts for itself."""

import math
import threading
from collections.abc import Hashable

from guard.wire.failures import Failure

MOST_ATTEMPTS, WINDOW = 10, 300
_MOST_CLIENTS = 10_000


class Attempts:
    def __init__(self) -> None:
        self._failures: dict[str, dict[Hashable, float]] = {}
        self._lock = threading.Lock()

    def require_allowed(self, client: str, now: float) -> None:
        """Refuses the right key too, or the answer would still tell a guess from a hit."""
        with self._lock:
            recent = self._recent(client, now)
        if len(recent) >= MOST_ATTEMPTS:
            wait = math.ceil(min(recent.values()) + WINDOW - now)
            message = f"too many failed attempts from this address: try again in {wait} seconds"
            raise Failure(429, message, "too_many_attempts", headers={"retry-after": str(wait)})

    def note_failure(self, client: str, now: float, guess: Hashable | None = None) -> None:
        """The same `guess` counts once, so a script with a stale key does not lock its neighbours out."""
        with self._lock:
            recent = self._recent(client, now) | {object() if guess is None else guess: now}
            self._failures.pop(client, None)
            self._failures[client] = recent
            if len(self._failures) > _MOST_CLIENTS:
                del self._failures[next(iter(self._failures))]

    def _recent(self, client: str, now: float) -> dict[Hashable, float]:
        return {guess: at for guess, at in self._failures.get(client, {}).items() if at > now - WINDOW}
