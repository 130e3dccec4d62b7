"""The master key, and the sealing of stored values."""

import base64
import binascii
import os
import tempfile
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from guard.core.errors import InvalidInput, Unavailable

KEY_FILE = "ledger.key"
_NONCE = 12


class Seal:
    """AES-256-GCM. `place` ties a value to its row, so that rows cannot be swapped."""

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def close(self, plain: bytes, place: str) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, plain, place.encode())

    def open(self, sealed: bytes, place: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], place.encode())
        except (InvalidTag, ValueError):
            raise Unavailable(
                "the ledger cannot be decrypted: the key is wrong, or the data is damaged"
            ) from None


def new_key() -> str:
    return base64.b64encode(os.urandom(32)).decode()


def parse_key(text: str) -> bytes:
    text = text.strip()
    try:
        key = bytes.fromhex(text) if len(text) == 64 else base64.urlsafe_b64decode(text)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) != 32:
        raise InvalidInput("the ledger key must be 32 bytes in base64 or hex: try `openssl rand -base64 32`")
    return key


def key_in(folder: Path, *, create: bool) -> bytes:
    path = folder / KEY_FILE
    try:
        if create and not path.exists():
            _write_once(path, new_key())
        return parse_key(path.read_text(errors="replace"))
    except FileNotFoundError:
        raise Unavailable(
            f"the ledger is encrypted and its key is missing: restore {path} or set GUARD_KEY"
        ) from None
    except OSError as error:
        raise Unavailable(f"cannot use the key file {path}: {error.strerror}") from None
    except InvalidInput:
        raise Unavailable(f"{path} does not hold a key: restore it, or set GUARD_KEY") from None


def replace_key_in(folder: Path, key: str) -> None:
    draft = folder / f"{KEY_FILE}.new"
    draft.unlink(missing_ok=True)
    _write_once(draft, key)
    draft.replace(folder / KEY_FILE)
    sync_folder(folder)


def sync_folder(folder: Path) -> None:
    """Makes a new name in it survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write_once(path: Path, key: str) -> None:
    """Whole or not at all, with mode 0600, and never over a key that another process just wrote."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(key + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
    sync_folder(path.parent)
