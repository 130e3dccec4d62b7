"""Other people's data sets: read from a folder, or fetched at a pinned commit and checked."""

import hashlib
import json
import os
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from guard.core.errors import GuardError, InvalidInput

_SOURCES = json.loads(Path(__file__).with_name("sources.json").read_text(encoding="utf-8"))
_ORIGIN = "https://raw.githubusercontent.com"


class MissingData(GuardError):
    """The parts that need this data are reported as not run."""

    code = "missing_data"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chat-privacy-guard" / "bench"


class Data:
    """Notes the SHA-256 of all it reads, for the report. A folder you name is taken as it is."""

    def __init__(self, folder: Path | None = None, *, origin: str = _ORIGIN) -> None:
        if folder is not None and not folder.is_dir():
            raise InvalidInput(f"--data: {folder} is not a folder")
        self.folder = folder
        self.hashes: dict[str, str] = {}
        self._origin = origin

    def names(self, source: str, pattern: str) -> list[str]:
        known = _SOURCES[source]["files"]
        if self.folder is not None:
            root = self.folder / source
            known = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
        if not (found := sorted(name for name in known if fnmatchcase(name, pattern))):
            raise MissingData(f"the data folder has no {source}/{pattern}")
        return found

    def read(self, source: str, name: str) -> str:
        path = self._fetched(source, name) if self.folder is None else self.folder / source / name
        if not path.is_file():
            raise MissingData(f"the data folder has no {source}/{name}")
        return self.read_file(path, f"{source}/{name}")

    def rows(self, source: str, name: str) -> list[Any]:
        """Of a JSON Lines file."""
        return [json.loads(line) for line in self.read(source, name).split("\n") if line.strip()]

    def read_file(self, path: Path, label: str) -> str:
        try:
            content = path.read_bytes()
            text = content.decode("utf-8-sig")
        except OSError as error:
            raise InvalidInput(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InvalidInput(f"{path}:{line}: not valid UTF-8") from None
        self.hashes[label] = hashlib.sha256(content).hexdigest()
        return text.replace("\r\n", "\n")

    def _fetched(self, source: str, name: str) -> Path:
        pinned = _SOURCES[source]
        path = cache_folder() / "data" / source / name
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == pinned["files"][name]:
            return path
        url = f"{self._origin}/{pinned['repository']}/{pinned['commit']}/{quote(pinned['under'] + name)}"
        try:
            content = httpx.get(url, follow_redirects=True, timeout=30).raise_for_status().content
        except httpx.HTTPError as error:
            raise MissingData(
                f"{source} could not be fetched from {pinned['repository']} ({type(error).__name__}); "
                "give a copy with --data DIR"
            ) from None
        if hashlib.sha256(content).hexdigest() != pinned["files"][name]:
            raise GuardError(
                f"{url} does not have the pinned SHA-256, so it was not used", code="bad_checksum"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(content)
        return Path(partial.name).replace(path)
