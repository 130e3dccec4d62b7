"""Gives each tool call the turns that check it: one for each audience that will read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from guard import Guard, Turn
from guard.core.people import ASSISTANT
from guard.tools.destinations import HERE, Destination


@dataclass(frozen=True, slots=True)
class Delivery:
    # None at all for a look-up, which nobody reads.
    turns: Sequence[Turn]
    # The arguments that only say where the call goes.
    address: Sequence[str] = ()
    # Whom other audiences will take it to be about, unless it names someone.
    author: str = ""


@dataclass(frozen=True, slots=True)
class Deliveries:
    guard: Guard
    workspace: str
    channel: str
    asker: str
    # The turn of the reply itself.
    turn: Turn

    def of(self, tool: str, arguments: Any) -> Delivery:
        routing = self.guard.tools.routing(
            tool, arguments, channel=self.channel, asker=self.asker, workspace=self.workspace
        )
        return Delivery(
            [self._turn_for(one) for one in routing.destinations], routing.address, routing.author
        )

    def naming(self, texts: Collection[str]) -> Collection[str]:
        return self.guard.tools.naming(texts, workspace=self.workspace)

    def _turn_for(self, destination: Destination) -> Turn:
        if destination == HERE:
            return self.turn
        # The prompt was minimised for other readers, so this turn knows nothing of it, and compares widely.
        return self.guard.turn(
            channel=destination.channel or self.channel,
            speaker=ASSISTANT,
            workspace=self.workspace,
            audience=destination.people,
        )
