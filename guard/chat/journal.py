"""Gets events to the guard in order, keeping them while it is down."""

import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from guard.chat.failures import log, report
from guard.chat.spool import Spool
from guard.client import Client
from guard.core.errors import InvalidInput

Event = dict[str, object]

_MOST_WAITING = 50_000
_BATCH = 500
# Platforms repeat events, and report changes to messages older than the guard.
_EXPECTED = ("duplicate_message", "unknown_message")
LOST_DECLARATIONS = ("unknown_channel", "unknown_person")


@dataclass(slots=True)
class _Entry:
    event: Event = field(repr=False)
    # Sent instead if the guard refuses the event.
    otherwise: Event | None = field(repr=False)
    added: float = field(default_factory=time.time)
    file: Path | None = None

    def stamp(self) -> None:
        """It may now arrive late, or twice: another process of the bot may find the file too."""
        at = datetime.fromtimestamp(self.added, UTC).isoformat()
        stamp = {"event_id": self.event.get("event_id") or uuid.uuid4().hex, "at": self.event.get("at") or at}
        self.event, self.otherwise = self.event | stamp, self.otherwise and self.otherwise | stamp


class Journal:
    """Use it from one thread."""

    def __init__(self, client: Client, spool: Spool | None = None) -> None:
        self._client, self._spool = client, spool
        self._waiting: deque[_Entry] = deque()
        self._people: dict[object, Event] = {}
        self._channels: dict[object, Event] = {}

    def recover(self) -> None:
        """Takes up the events that an earlier process left waiting."""
        for file, entries in self._spool.read() if self._spool else ():
            for event, otherwise in entries:
                self._remember(event, otherwise)
                self._waiting.append(_Entry(event, otherwise, file=file))

    def keep(self) -> None:
        """Writes to disk whatever is waiting."""
        unkept = list(takewhile(lambda entry: entry.file is None, reversed(self._waiting)))[::-1]
        if self._spool and unkept:
            for entry in unkept:
                entry.stamp()
            file = self._spool.write([(entry.event, entry.otherwise) for entry in unkept])
            for entry in unkept:
                entry.file = file

    def add(self, event: Event, otherwise: Event | None = None) -> None:
        if event["type"] == "person":
            known = self._people.get(event["id"])
            if known is not None and known | event == known:
                return
        elif event["type"] != "channel" and len(self._waiting) >= _MOST_WAITING:
            log.error("the guard has been down for %d events; this message is not recorded", _MOST_WAITING)
            return
        self._remember(event, otherwise)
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
                    self._drop_first()
            else:
                for _ in batch:
                    self._drop_first()

    def redeclare(self) -> None:
        """For a guard that has come back with an empty ledger."""
        events = [*self._people.values(), *self._channels.values()]
        for start in range(0, len(events), _BATCH):
            self._client.record(events[start : start + _BATCH])

    def _remember(self, event: Event, otherwise: Event | None) -> None:
        if event["type"] in ("person", "channel"):
            known = self._people if event["type"] == "person" else self._channels
            declared = (otherwise or {}) | known.get(event["id"], {}) | event
            known[event["id"]] = {k: v for k, v in declared.items() if k not in ("event_id", "at")}

    def _drop_first(self) -> None:
        file = self._waiting.popleft().file
        if self._spool and file and not (self._waiting and self._waiting[0].file == file):
            self._spool.remove(file)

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
