"""The JSON files in an export's ZIP. Nothing is unpacked to disk, and nothing is trusted."""

import json
import re
import unicodedata
import zipfile
import zlib
from pathlib import Path

from guard.chat.payloads import Json
from guard.chat.slack.messages import objects
from guard.core.errors import InvalidInput

_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1
_MIB = 2**20
_LARGEST_FILE = 128 * _MIB
_MOST_FILES = 2_000_000
# Chat packs about tenfold. Small files of anything can pack far better.
_MOST_PACKING = 200
# Where slackdump puts people's uploads, which may be JSON too.
_UPLOAD = re.compile(r"(?:^|/)__uploads/|/attachments/(?!\d{4}-\d\d-\d\d\.json$)")
_CLUTTER = re.compile(r"^__MACOSX/|(?:^|/)\.DS_Store$|/$")


class Archive:
    def __init__(self, path: Path, most_bytes: int) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not a ZIP archive"
            raise InvalidInput(f"cannot read {path.name}: {reason}") from None
        self.files: dict[str, zipfile.ZipInfo] = {}
        # How many files are uploads, or not JSON.
        self.others = 0
        try:
            self._index(self._zip.infolist(), most_bytes)
        except BaseException:
            self.close()
            raise

    def read(self, name: str) -> list[Json]:
        file = self.files[name]
        try:
            with self._zip.open(file) as packed:
                # The size in the header may be a lie, so no more than that is unpacked.
                document = json.loads(packed.read(file.file_size + 1))
        except (ValueError, RecursionError):
            raise InvalidInput(f"{shown(name)} is not valid JSON") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError):
            raise InvalidInput(f"{shown(name)} is damaged") from None
        # slackdump writes an empty list as null.
        if not isinstance(document, list | None):
            raise InvalidInput(f"{shown(name)} is not in Slack's format")
        return objects(document)

    def close(self) -> None:
        self._zip.close()

    def _index(self, entries: list[zipfile.ZipInfo], most_bytes: int) -> None:
        if len(entries) > _MOST_FILES:
            raise InvalidInput(f"the archive holds more than {_MOST_FILES} files", code="too_large")
        for entry in entries:
            name = _name(entry)
            if name.startswith("/") or ".." in name.split("/") or name in self.files:
                raise InvalidInput(f"the archive has an unsafe or repeated path, {shown(name)}")
            if _CLUTTER.search(name):
                continue
            if name.endswith(".json") and not _UPLOAD.search(name):
                _require_plain(entry)
                self.files[name] = entry
            else:
                self.others += 1
        if sum(entry.file_size for entry in self.files.values()) > most_bytes:
            raise InvalidInput(
                f"the archive unpacks to more than {most_bytes // _MIB} MiB: raise --max-mib to allow it",
                code="too_large",
            )


def shown(name: str) -> str:
    return repr(name[:100])


def _require_plain(entry: zipfile.ZipInfo) -> None:
    name = shown(_name(entry))
    # Python cannot bound what the other methods unpack in one step.
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput(f"{name} is encrypted, or packed in a way that Slack does not use")
    if entry.file_size > min(_LARGEST_FILE, max(_MIB, _MOST_PACKING * entry.compress_size)):
        raise InvalidInput(
            f"{name} unpacks to {entry.file_size // _MIB} MiB, which is too large for what it is: "
            f"the limits are {_LARGEST_FILE // _MIB} MiB a file and {_MOST_PACKING} times its packed size",
            code="too_large",
        )


def _name(entry: zipfile.ZipInfo) -> str:
    """Slack writes names in UTF-8 without saying so, and macOS takes their accents apart."""
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAMES:
        name = name.encode("cp437", "replace").decode(errors="replace")
    return unicodedata.normalize("NFC", name)
