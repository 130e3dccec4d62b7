"""The conversation that the running handler is answering."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from guard.chat.desk import Desk
from guard.chat.values import Address
from guard.core.errors import InvalidInput


@dataclass(slots=True)
class Scene:
    desk: Desk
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
        return self.desk.client.headers | headers

    def apologise(self) -> None:
        if self.is_awaited:
            self.is_awaited = False
            self.desk.apologise(self.address)


SCENE: ContextVar[Scene | None] = ContextVar("guard_scene", default=None)


def current_scene() -> Scene:
    scene = SCENE.get()
    if scene is None:
        raise InvalidInput(
            "no handler is running, so the reply's readers are unknown: use `with guard.replying(channel):`"
        )
    return scene


@contextmanager
def staged(scene: Scene | None) -> Iterator[None]:
    token = SCENE.set(scene)
    try:
        yield
    finally:
        SCENE.reset(token)
