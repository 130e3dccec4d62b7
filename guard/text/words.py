"""Words in a form that survives case, accents, look-alike letters and JSON or HTML escapes."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_INVISIBLE = "\u0300-\u036f\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff"
_WORD = re.compile(
    r"\\[nrt]|</?at>|&(?:amp|lt|gt|quot|nbsp);|"
    rf"((?:[^\W_]|\\u[0-9a-fA-F]{{4}})(?:[^\W_]+|[{_INVISIBLE}]|\\u[0-9a-fA-F]{{4}}"
    r"|(?:\\?['’]|&#39;|&#x27;)(?=[^\W_]))*+)"
)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|&#39;|&#x27;")
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһкмтвнАВЕКМНОРСТХІЈЅοινατρυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡ",
    "aeopcyxijsdhkmtbhABEKMHOPCTXIJSoivatpukABEZHIKMNOPTYXig",
)
_LONGEST_CACHED = 40


class Word(NamedTuple):
    plain: str
    start: int
    end: int


def words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    found = []
    for match in _WORD.finditer(text, start, len(text) if end is None else end):
        raw = match[1]
        if raw is None:
            continue
        if raw.isascii() and raw.isalnum():
            found.append(Word(raw.lower(), *match.span()))
        elif plain := (_cached_plain(raw) if len(raw) <= _LONGEST_CACHED else _plain(raw)):
            found.append(Word(plain, *match.span()))
    return found


def plain_words(text: str) -> tuple[str, ...]:
    return tuple(word.plain for word in words(text))


def undisguised(text: str) -> str:
    """The text with full-width and look-alike letters made ordinary, at the same offsets."""
    if text.isascii():
        return text
    return re.sub(r"\w+", lambda word: _undisguised_word(word[0]), text)


def _undisguised_word(word: str) -> str:
    if word.isascii():
        return word
    narrow = "".join(_narrow(character) for character in word)
    # A wholly Cyrillic or Greek word is just a word in that script.
    return narrow.translate(_LOOK_ALIKES) if any(c.isascii() for c in narrow) else narrow


def _narrow(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    compatible = unicodedata.normalize("NFKC", character)
    return compatible if len(compatible) == 1 else character


def _plain(raw: str) -> str:
    unescaped = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", raw)
    letters = "".join(c for c in unicodedata.normalize("NFKD", unescaped) if c.isalnum())
    return _undisguised_word(letters).casefold()


_cached_plain = lru_cache(maxsize=20_000)(_plain)
