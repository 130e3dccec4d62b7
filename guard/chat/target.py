"""The conversation that the running handler is answering."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from guard.chat.bridge import WorkspaceBridge
from guard.chat.values import Address
from guard.core.errors import InvalidInput


@dataclass(slots=True)
class ReplyTarget:
    bridge: WorkspaceBridge
    address: Address
    # Whether a person is waiting for an answer, and so should hear that none will come.
    is_awaited: bool = False

    def headers(self, resolved: Address) -> dict[str, str]:
        headers = {"X-Guard-Channel": resolved.channel, "X-Guard-Speaker": resolved.speaker}
        if resolved.thread:
            headers["X-Guard-Thread"] = resolved.thread
        if resolved.audience is not None:
            # Gateways drop an empty header, so the empty list is written as a comma.
            headers["X-Guard-Audience"] = ",".join(resolved.audience) or ","
        return self.bridge.client.headers | headers

    def apologise(self) -> None:
        if self.is_awaited:
            self.is_awaited = False
            self.bridge.apologise(self.address)


TARGET: ContextVar[ReplyTarget | None] = ContextVar("guard_target", default=None)


def current_target() -> ReplyTarget:
    target = TARGET.get()
    if target is None:
        raise InvalidInput(
            "no handler is running, so the reply's readers are unknown: use `with guard.replying(channel):`"
        )
    return target


@contextmanager
def targeting(target: ReplyTarget | None) -> Iterator[None]:
    token = TARGET.set(target)
    try:
        yield
    finally:
        TARGET.reset(token)
