"""What the proxy and the authoring commands ask about a workspace's tools."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from guard.core.errors import failing_closed
from guard.core.people import ASSISTANT
from guard.engine import Engine
from guard.ledger.records import Note
from guard.policy.tools import Declared
from guard.text.words import words
from guard.tools.channels import WHOLE_WORKSPACE, with_readers
from guard.tools.destinations import Routing, people_called, routing_of

_SEEN, _CALLS, _NOT_RUN = "tool", "tool-call", "calls-not-run"
# Any caller can make up names.
_MOST_SEEN, _LONGEST_NAME = 1000, 128


@dataclass(frozen=True, slots=True)
class SeenTool:
    name: str
    first_seen: float
    declared: Declared


class Tools:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def routing(self, name: str, arguments: Any, *, channel: str, asker: str, workspace: str) -> Routing:
        """Who would read a call."""
        ledger, declared = self._engine.ledger, self._engine.rules.policies.tool(name)
        with failing_closed():
            with ledger.reading(workspace) as view:
                routing = routing_of(declared, arguments, view, None if asker == ASSISTANT else asker)
                if view.channel(channel).members == {asker}:
                    routing = replace(routing, author=view.person(asker).name or asker)
            if any(one.channel == WHOLE_WORKSPACE for one in routing.destinations):
                with ledger.writing(workspace, durable=False) as view:
                    members = (one.id for one in view.people.values() if not one.is_outsider)
                    view.put(with_readers(view, WHOLE_WORKSPACE, "public", members))
        return routing

    def naming(self, texts: Collection[str], *, workspace: str) -> set[str]:
        """Those of the strings that are a known person's name or id."""
        if not any(map(words, texts)):
            return set()
        with failing_closed(), self._engine.ledger.reading(workspace) as view:
            return {text for text in texts if people_called(text, view)}

    def note_seen(self, names: Iterable[str], *, workspace: str) -> None:
        ledger, now = self._engine.ledger, self._engine.clock()
        names = [name for name in names if 0 < len(name) <= _LONGEST_NAME]
        if not names:
            return
        with failing_closed():
            with ledger.reading(workspace) as view:
                seen = view.notes.get(_SEEN, {})
                new = [name for name in names if name not in seen][: max(0, _MOST_SEEN - len(seen))]
            if new:
                with ledger.writing(workspace, durable=False) as view:
                    for name in new:
                        view.put(Note(_SEEN, name, at=now))

    def seen(self, *, workspace: str) -> list[SeenTool]:
        """The tools that requests have offered, with what today's policies declare of each."""
        with self._engine.ledger.reading(workspace) as view:
            notes = sorted(view.notes.get(_SEEN, {}).values(), key=lambda note: note.name)
        return [SeenTool(one.name, one.at, self._engine.rules.policies.tool(one.name)) for one in notes]

    def note_calls(self, calls: Mapping[str, str], *, workspace: str) -> None:
        """For calls that the provider holds, whose results will come back with only the call's id."""
        declared = {
            call: name for call, name in calls.items() if self._engine.rules.policies.tool(name).results
        }
        if declared:
            with failing_closed(), self._engine.ledger.writing(workspace) as view:
                for call, name in declared.items():
                    view.put(Note(_CALLS, call, name, self._engine.clock()))

    def earlier_call(self, call: str, *, workspace: str) -> str | None:
        with failing_closed(), self._engine.ledger.reading(workspace) as view:
            note = view.note(_CALLS, call)
            return note.value if note else None

    def note_not_run(self, response: str, calls: Mapping[str, str], *, workspace: str) -> None:
        """The withheld calls of a response that the provider holds: the kind of each, by its id."""
        with failing_closed(), self._engine.ledger.writing(workspace) as view:
            view.put(Note(_NOT_RUN, response, json.dumps(calls), self._engine.clock()))

    def not_run(self, response: str, *, workspace: str) -> dict[str, str]:
        with failing_closed(), self._engine.ledger.reading(workspace) as view:
            note = view.note(_NOT_RUN, response)
            return json.loads(note.value) if note else {}
