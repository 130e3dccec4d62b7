"""What the Slack and Teams guards have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from guard.chat.bridge import Options, WorkspaceBridge
from guard.chat.failures import report
from guard.chat.llm import Llm, through_guard
from guard.chat.spool import Spool, default_folder
from guard.chat.target import TARGET, ReplyTarget, current_target, targeting
from guard.chat.values import NOBODY, Address, Platform
from guard.client import Client

if TYPE_CHECKING:
    from guard.facade import Guard


class Adapter(ABC):
    _PLATFORM: str

    def __init__(
        self, guard: "Guard | Client | str", key: str | None, options: Options, journal: str | Path | None
    ) -> None:
        self._owns_client = not isinstance(guard, Client)
        self._client = guard if isinstance(guard, Client) else Client(guard, key=key)
        self._options, self._lock = options, threading.Lock()
        self._bridges: dict[str, WorkspaceBridge] = {}
        # A guard in this process may live in memory, and must not be handed another's events.
        self._journal = Path(journal) if journal else default_folder() if self._client.is_remote else None
        self._recovery: threading.Thread | None = None

    def llm(self, client: Llm, *, transport: Any = None) -> Llm:
        """A copy of an `openai` or `anthropic` client, sync or async, whose calls go through the guard.

        `transport` is an httpx2 transport to reach the guard with, such as one that has a client certificate.
        """
        return through_guard(client, self._client, transport)

    def headers(self) -> dict[str, str]:
        """For any other client of the proxy: the running handler's X-Guard headers. It may block."""
        target = current_target()
        return target.headers(target.bridge.resolve(target.address))

    def replying(
        self, channel: str | None = None, *, only_to: str | None = None
    ) -> AbstractContextManager[None]:
        """Within the block, model calls are for a reply in `channel`, or for one shown `only_to` a person."""
        target = TARGET.get() or ReplyTarget(self._home(), Address())
        address = target.address if channel is None else self._address(channel, target.address.speaker)
        if only_to is not None:
            person = self._person(target.bridge, only_to)
            speaker = person if address.speaker == NOBODY else address.speaker
            address = replace(address, speaker=speaker, audience=(person,))
        return targeting(ReplyTarget(target.bridge, address))

    def close(self) -> None:
        """Finishes the work in the background."""
        if self._recovery:
            self._recovery.join()
        with self._lock:
            bridges, self._bridges = self._bridges, {}
        for bridge in bridges.values():
            bridge.close()
        if self._owns_client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @abstractmethod
    def _home(self) -> WorkspaceBridge:
        """The bridge for work that no event started."""

    def _recover(self) -> None:
        """Sends the events that the last run left waiting, without waiting for a new one."""

        def open_home() -> None:
            try:
                self._home()
            except Exception as error:
                report("waiting events will be sent with the next one", error)

        if (spool := self._spool(self._client.workspace)) and spool.files():
            self._recovery = threading.Thread(target=open_home, name="guard-recovery", daemon=True)
            self._recovery.start()

    def _spool(self, workspace: str) -> Spool | None:
        return Spool(self._journal, f"{self._PLATFORM} {workspace}") if self._journal else None

    def _address(self, channel: str, speaker: str) -> Address:
        return Address(channel, speaker)

    def _person(self, bridge: WorkspaceBridge, platform_id: str) -> str:
        return platform_id

    def _bridge(self, tenant: str | None, platform: Callable[[], Platform]) -> WorkspaceBridge:
        """The app's own tenant, None, uses the client's workspace. Any other has one named after it."""
        workspace = self._client.workspace if tenant is None else tenant
        with self._lock:
            if workspace not in self._bridges:
                self._bridges[workspace] = WorkspaceBridge(
                    self._client.in_workspace(workspace), platform(), self._options, self._spool(workspace)
                )
            return self._bridges[workspace]
