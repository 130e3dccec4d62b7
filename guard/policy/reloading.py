"""Puts changed policies into a running guard. A broken file never replaces a good policy."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from guard.core.errors import GuardError, failing_closed
from guard.policy.binding import PolicySet
from guard.policy.files import read_folder
from guard.policy.lint import warnings_in
from guard.policy.loading import load_files
from guard.policy.problems import PolicyError

__all__ = ["reload_policies", "watch_policies"]

INTERVAL = 0.4
_log = logging.getLogger("guard.policy")


class Governed(Protocol):
    """A `Guard`, as far as this layer knows one."""

    def use_policies(self, policies: PolicySet) -> bool: ...


def reload_policies(guard: Governed, folder: str | Path) -> str:
    """Loads the folder now, and returns its revision. If it raises, the old policies stay in force."""
    return _use(guard, read_folder(Path(folder)))


@contextmanager
def watch_policies(guard: Governed, folder: str | Path, *, interval: float = INTERVAL) -> Iterator["Watcher"]:
    """Follows the folder on a thread, until the block ends. Failures are logged to `guard.policy`."""
    watcher, stop = Watcher(guard, Path(folder)), threading.Event()

    def follow() -> None:
        while not stop.wait(interval):
            watcher.poll()

    thread = threading.Thread(target=follow, name="guard-policies", daemon=True)
    thread.start()
    try:
        yield watcher
    finally:
        stop.set()
        thread.join()


class Watcher:
    """Compares contents, since times and notifications miss changes on mounted and network folders."""

    def __init__(self, guard: Governed, folder: Path) -> None:
        self._guard, self._folder = guard, folder
        # What the folder held, or why it could not be read: at the last look, and at the last load.
        self._seen: Mapping[str, bytes] | str | None = None
        self._settled: Mapping[str, bytes] | str | None = None
        # Why the folder is not what is in force; None when it is.
        self.error: str | None = None

    def poll(self) -> None:
        found: Mapping[str, bytes] | str
        try:
            found = read_folder(self._folder)
        except PolicyError as error:
            found = str(error)
        # Half of a file that is being saved can be a valid policy, so wait for two looks to agree.
        steady, self._seen = found == self._seen, found
        if not steady or found == self._settled:
            return
        before, self.error = self.error, found if isinstance(found, str) else self._failure_of(found)
        if self.error is None or isinstance(found, str):
            self._settled = found
        if self.error not in (None, before):
            _log.error("the policies were not reloaded, and the old ones stay in force:\n%s", self.error)

    def _failure_of(self, contents: Mapping[str, bytes]) -> str | None:
        try:
            _use(self._guard, contents)
        except GuardError as error:
            # Only a mistake in the files would fail again; anything else is tried at the next look.
            if isinstance(error, PolicyError):
                self._settled = contents
            return str(error)
        return None


def _use(guard: Governed, contents: Mapping[str, bytes]) -> str:
    with failing_closed():
        loaded = load_files(contents)
        revision = loaded.policies.revision
        for warning in warnings_in(loaded):
            _log.warning("%s", warning)
        if guard.use_policies(loaded.policies):
            _log.warning("policies reloaded: revision %s is in force", revision)
    return revision
