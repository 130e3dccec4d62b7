"""Gets events to the guard in order, keeping them while it is down."""

from collections import deque
from dataclasses import dataclass, field

from guard.chat.failures import log, report
from guard.client import Client
from guard.core.errors import InvalidInput

Event = dict[str, object]

_MOST_WAITING = 50_000
_BATCH = 500
# Platforms repeat events, and report changes to messages older than the guard.
_EXPECTED = ("duplicate_message", "unknown_message")
LOST_DECLARATIONS = ("unknown_channel", "unknown_person")


@dataclass(frozen=True, slots=True)
class _Entry:
    event: Event = field(repr=False)
    # Sent instead if the guard refuses the event.
    otherwise: Event | None = field(repr=False)


class Journal:
    """Use it from one thread."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._waiting: deque[_Entry] = deque()
        self._people: dict[object, Event] = {}
        self._channels: dict[object, Event] = {}

    def add(self, event: Event, otherwise: Event | None = None) -> None:
        if event["type"] == "person":
            known = self._people.get(event["id"])
            if known is not None and known | event == known:
                return
            self._people[event["id"]] = (known or {}) | event
        elif event["type"] == "channel":
            self._channels[event["id"]] = (otherwise or {}) | self._channels.get(event["id"], {}) | event
        elif len(self._waiting) >= _MOST_WAITING:
            log.error("the guard has been down for %d events; this message is not recorded", _MOST_WAITING)
            return
        self._waiting.append(_Entry(event, otherwise))

    def flush(self) -> None:
        """Raises `Unavailable` unless all that was added has reached the guard."""
        while self._waiting:
            batch = [self._waiting[position] for position in range(min(_BATCH, len(self._waiting)))]
            try:
                self._client.record([entry.event for entry in batch])
            except InvalidInput:
                for entry in batch:
                    self._send_alone(entry)
                    self._waiting.popleft()
            else:
                for _ in batch:
                    self._waiting.popleft()

    def redeclare(self) -> None:
        """For a guard that has come back with an empty ledger."""
        events = [*self._people.values(), *self._channels.values()]
        for start in range(0, len(events), _BATCH):
            self._client.record(events[start : start + _BATCH])

    def _send_alone(self, entry: _Entry) -> None:
        try:
            try:
                self._client.record([entry.event])
            except InvalidInput as error:
                if error.code in LOST_DECLARATIONS:
                    self.redeclare()
                elif entry.otherwise is None:
                    raise
                self._client.record([entry.otherwise or entry.event])
        except InvalidInput as error:
            if error.code not in _EXPECTED:
                report("the guard refused an event", error)
