"""Reads a Slack export. Nothing is unpacked to disk, and nothing is trusted."""

import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from guard.chat.payloads import Json
from guard.chat.slack.messages import kind_of, member_of, objects
from guard.chat.values import Member
from guard.core.channels import Kind
from guard.core.errors import InvalidInput

_LISTS: dict[str, Kind] = {
    "channels.json": "public", "groups.json": "private", "mpims.json": "dm", "dms.json": "dm",
}  # fmt: skip
_DAY = re.compile(r"(.+)/\d{4}-\d\d-\d\d\.json")
_STAMP = re.compile(r"\d{1,11}(?:\.\d{1,9})?")
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_MIB = 2**20
_LARGEST_FILE = 128 * _MIB
_MOST_FILES = 2_000_000
# Chat packs about tenfold. Small files of anything can pack far better.
_MOST_PACKING = 200


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    name: str
    kind: Kind
    members: tuple[str, ...]
    days: tuple[zipfile.ZipInfo, ...]


class Export:
    def __init__(self, path: Path, most_bytes: int) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not a ZIP archive"
            raise InvalidInput(f"cannot read {path.name}: {reason}") from None
        try:
            self._files = _files(self._zip.infolist(), most_bytes)
            self.people = self._people()
            self.conversations = list(self._conversations())
        except BaseException:
            self.close()
            raise

    def messages(self, day: zipfile.ZipInfo) -> list[Json]:
        """In time order."""
        stamped = (
            one for one in self._read(day) if isinstance(one.get("ts"), str) and _STAMP.fullmatch(one["ts"])
        )
        return sorted(stamped, key=lambda one: float(one["ts"]))

    def close(self) -> None:
        self._zip.close()

    def _people(self) -> list[Member]:
        users = [one for one in self._read(self._files["users.json"]) if is_id(one.get("id"))]
        try:
            home = Counter(one.get("team_id") for one in users).most_common(1)
            return [member_of(user, home[0][0]) for user in users]
        except (AttributeError, TypeError):
            raise InvalidInput("users.json is not in Slack's format") from None

    def _conversations(self) -> Iterator[Conversation]:
        days: dict[str, list[zipfile.ZipInfo]] = {}
        for name in sorted(self._files):
            if day := _DAY.fullmatch(name):
                days.setdefault(day[1], []).append(self._files[name])
        folders = set()
        for listing, kind in _LISTS.items():
            for one in self._read(self._files[listing]) if listing in self._files else ():
                folder, members = one.get("name") or one.get("id", ""), one.get("members") or []
                if not isinstance(members, list) or not all(map(is_id, (one.get("id"), folder, *members))):
                    raise InvalidInput(f"{listing} is not in Slack's format")
                # A DM's messages must not pass for those of a public channel with the same name.
                if folder in folders:
                    raise InvalidInput(f"{listing} names a conversation that is listed already")
                folders.add(folder)
                flagged = kind_of(one)
                conversation = Conversation(
                    one["id"],
                    "" if kind == "dm" else folder,
                    kind,
                    tuple(members),
                    tuple(days.get(folder, ())),
                )
                yield (
                    conversation
                    if flagged == "public" or kind == "dm"
                    else replace(conversation, kind=flagged)
                )

    def _read(self, file: zipfile.ZipInfo) -> list[Json]:
        try:
            with self._zip.open(file) as packed:
                # The size in the header may be a lie, so no more than that is unpacked.
                document = json.loads(packed.read(file.file_size + 1))
        except (ValueError, RecursionError):
            raise InvalidInput(f"{_shown(file)} is not valid JSON") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError):
            raise InvalidInput(f"{_shown(file)} is damaged") from None
        if not isinstance(document, list):
            raise InvalidInput(f"{_shown(file)} is not in Slack's format")
        return objects(document)


def _files(entries: list[zipfile.ZipInfo], most_bytes: int) -> dict[str, zipfile.ZipInfo]:
    """The JSON files, by their path from the export's top folder."""
    if len(entries) > _MOST_FILES:
        raise InvalidInput(f"the archive holds more than {_MOST_FILES} files", code="too_large")
    files: dict[str, zipfile.ZipInfo] = {}
    for entry in entries:
        name = _name(entry)
        if name.startswith("/") or ".." in name.split("/") or name in files:
            raise InvalidInput(f"the archive has an unsafe or repeated path, {_shown(entry)}")
        if name.endswith(".json") and not name.startswith("__MACOSX/"):
            _require_plain(entry)
            files[name] = entry
    if sum(entry.file_size for entry in files.values()) > most_bytes:
        raise InvalidInput(
            f"the archive unpacks to more than {most_bytes // _MIB} MiB: raise --max-mib if it is genuine",
            code="too_large",
        )
    # Unpacking and packing it again adds a folder.
    tops = [name.removesuffix("users.json") for name in files if name.rpartition("/")[2] == "users.json"]
    top = min(tops, key=len, default=None)
    if top is None or not any(top + listing in files for listing in _LISTS):
        raise InvalidInput("this is not a Slack export: it needs users.json and channels.json")
    return {name.removeprefix(top): entry for name, entry in files.items() if name.startswith(top)}


def _require_plain(entry: zipfile.ZipInfo) -> None:
    # Python cannot bound what the other methods unpack in one step.
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput(f"{_shown(entry)} is encrypted, or packed in a way that Slack does not use")
    if entry.file_size > min(_LARGEST_FILE, max(_MIB, _MOST_PACKING * entry.compress_size)):
        raise InvalidInput(
            f"{_shown(entry)} unpacks to {entry.file_size // _MIB} MiB, which is too large for what it is: "
            f"the limits are {_LARGEST_FILE // _MIB} MiB a file and {_MOST_PACKING} times its packed size",
            code="too_large",
        )


def _name(entry: zipfile.ZipInfo) -> str:
    """Slack writes names in UTF-8 without saying so."""
    name = entry.filename.replace("\\", "/")
    return name if entry.flag_bits & _UTF8_NAMES else name.encode("cp437", "replace").decode(errors="replace")


def _shown(entry: zipfile.ZipInfo) -> str:
    return repr(_name(entry)[:100])


def is_id(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and 0 < len(value) <= 255 and value.isprintable() and value != "assistant"
