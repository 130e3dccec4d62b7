"""Text hidden in base64, hex or percent-encoding."""

import base64
import binascii
import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{8,}={0,2}")
_HEX = re.compile(r"(?:(?:0x|\\x)?[0-9a-fA-F]{2}[ :]?){4,}+")
_PERCENT = re.compile(r"(?<!\S)(?=\S*?%[0-9a-fA-F]{2})\S+")


def decodings(text: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of a sentence that decodes to text, with that text."""
    for run in _PERCENT.finditer(text) if "%" in text else ():
        yield *run.span(), unquote_plus(run[0])
    for run in _HEX.finditer(text):
        if decoded := _text(bytes.fromhex(re.sub(r"0x|\\x|[ :]", "", run[0]))):
            yield run.start(), run.start() + len(run[0].rstrip()), decoded
    for run in _BASE64.finditer(text):
        # In a URL the encoded value is one step of a path.
        steps = (step.span() for step in re.finditer(r"[^/]{8,}", run[0]))
        for start, end in dict.fromkeys([(0, len(run[0])), *steps]):
            if decoded := _from_base64(run[0][start:end]):
                yield run.start() + start, run.start() + end, decoded


def _from_base64(run: str) -> str | None:
    if run.isalpha() and run[1:].islower():
        return None
    try:
        return _text(base64.urlsafe_b64decode(run.rstrip("=") + "=="))
    except (binascii.Error, ValueError):
        return None


def _text(raw: bytes) -> str | None:
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return None
    printable = " ".join(text.split()).isprintable()
    return text if printable and sum(map(str.isalnum, text)) * 5 >= len(text) * 3 else None
