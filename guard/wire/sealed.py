"""Signatures and ciphertext. They hold a model's reasoning about a prompt, for the provider alone."""

import hashlib
import re
from collections.abc import Iterator

from guard.wire.documents import Object, is_plain, is_sealed

_SEALS = frozenset({"encrypted_content", "signature", "thoughtSignature", "thought_signature"})
_SEALED_DATA = ("reasoning.encrypted", "redacted_thinking")
# What Google tells clients to send in place of a signature that they do not have.
_STAND_INS = ("context_engineering_is_the_way_to_go", "skip_thought_signature_validator")
_REFERENCE = re.compile(r"type|status|format|(\w+_)?(id|index|number)|encrypted_\w+")


def state_id(reference: str) -> str:
    """Signatures and encrypted reasoning run to many kilobytes, so the ledger keeps a digest."""
    return hashlib.sha256(reference.encode(errors="replace")).hexdigest()


def seals_in(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from seals_in(item)
    # A search result's ciphertext is the page that was found, and holds nothing of the prompt.
    elif isinstance(value, dict) and value.get("type") != "web_search_result":
        for key, item in value.items():
            if not _is_seal(value, key):
                yield from seals_in(item)
            elif item and item not in _STAND_INS:
                yield item


def readable(value: object) -> object:
    """The value without its seals, ids and keywords."""
    if isinstance(value, list):
        return [readable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: readable(item)
        for key, item in value.items()
        if not _is_seal(value, key)
        and not (_REFERENCE.fullmatch(key) and (is_plain(item) or is_sealed(item)))
    }


def _is_seal(holder: Object, key: str) -> bool:
    is_named = key in _SEALS or (key == "data" and holder.get("type") in _SEALED_DATA)
    return is_named and is_sealed(holder[key])
