"""What the Slack and Teams guards have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from guard.chat.desk import Desk, Options
from guard.chat.llm import Llm, through_guard
from guard.chat.scene import SCENE, Scene, current_scene, staged
from guard.chat.values import NOBODY, Address, Platform
from guard.client import Client

if TYPE_CHECKING:
    from guard.facade import Guard


class Adapter(ABC):
    def __init__(self, guard: "Guard | Client | str", key: str | None, options: Options) -> None:
        self._owns_client = not isinstance(guard, Client)
        self._client = guard if isinstance(guard, Client) else Client(guard, key=key)
        self._options, self._lock = options, threading.Lock()
        self._desks: dict[str, Desk] = {}

    def llm(self, client: Llm) -> Llm:
        """A copy of an `openai` or `anthropic` client, sync or async, whose calls go through the guard."""
        return through_guard(client, self._client)

    def headers(self) -> dict[str, str]:
        """For any other client of the proxy: the running handler's X-Guard headers. It may block."""
        scene = current_scene()
        return scene.headers(scene.desk.resolve(scene.address))

    def replying(
        self, channel: str | None = None, *, only_to: str | None = None
    ) -> AbstractContextManager[None]:
        """Within the block, model calls are for a reply in `channel`, or for one shown `only_to` a person."""
        scene = SCENE.get() or Scene(self._home(), Address())
        address = scene.address if channel is None else self._address(channel, scene.address.speaker)
        if only_to is not None:
            person = self._person(scene.desk, only_to)
            speaker = person if address.speaker == NOBODY else address.speaker
            address = replace(address, speaker=speaker, audience=(person,))
        return staged(Scene(scene.desk, address))

    def close(self) -> None:
        """Finishes the work in the background."""
        with self._lock:
            desks, self._desks = self._desks, {}
        for desk in desks.values():
            desk.close()
        if self._owns_client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @abstractmethod
    def _home(self) -> Desk:
        """The desk for work that no event started."""

    def _address(self, channel: str, speaker: str) -> Address:
        return Address(channel, speaker)

    def _person(self, desk: Desk, platform_id: str) -> str:
        return platform_id

    def _desk(self, tenant: str | None, platform: Callable[[], Platform]) -> Desk:
        """The app's own tenant, None, uses the client's workspace. Any other has one named after it."""
        workspace = self._client.workspace if tenant is None else tenant
        with self._lock:
            if workspace not in self._desks:
                self._desks[workspace] = Desk(self._client.in_workspace(workspace), platform(), self._options)
            return self._desks[workspace]
