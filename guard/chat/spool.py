"""Keeps events on disk, encrypted, while they wait for the guard."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guard.chat.failures import log
from guard.core.errors import GuardError
from guard.ledger.keys import Seal, key_in, parse_key, sync_folder

SUFFIX = ".waiting"


def default_folder(data_dir: Path | None = None) -> Path:
    data_dir = data_dir or Path(os.environ.get("GUARD_DATA_DIR") or "guard-data")
    return Path(os.environ.get("GUARD_JOURNAL_DIR") or data_dir / "journal")


class Spool:
    """One file for each write, never changed, so that several processes of a bot can share a folder."""

    def __init__(self, folder: Path, owner: str) -> None:
        self._folder, self._owner = folder, hashlib.sha256(owner.encode()).hexdigest()[:16]
        self._stamp = 0

    def files(self) -> list[Path]:
        """Oldest first."""
        return sorted(self._folder.glob(f"{self._owner}-*{SUFFIX}"))

    def read(self) -> Iterator[tuple[Path, Any]]:
        for path in self.files():
            try:
                yield path, json.loads(self._seal(create=False).open(path.read_bytes(), path.name))
            except FileNotFoundError:
                continue
            except (GuardError, OSError):
                log.error(
                    "%s holds waiting events but cannot be opened: restore the key it was written with", path
                )

    def write(self, value: Any) -> Path | None:
        """None if it could not be kept."""
        self._stamp = max(self._stamp + 1, time.time_ns())
        path = self._folder / f"{self._owner}-{self._stamp:020}-{secrets.token_hex(4)}{SUFFIX}"
        draft = path.with_suffix(".draft")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(self._seal(create=True).close(json.dumps(value).encode(), path.name))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            sync_folder(self._folder)
        except (GuardError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            log.error("waiting events are in memory only, as %s cannot be written: %s", self._folder, cause)
            return None
        return path

    def remove(self, path: Path) -> None:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            log.error("%s was recorded but cannot be deleted: %s", path, error.strerror)

    def _seal(self, *, create: bool) -> Seal:
        given = os.environ.get("GUARD_JOURNAL_KEY") or os.environ.get("GUARD_KEY")
        return Seal(parse_key(given) if given else key_in(self._folder, create=create))
