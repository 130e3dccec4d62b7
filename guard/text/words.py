"""Words in a form that survives case, accents, look-alike letters and JSON or HTML escapes.

Stored fingerprints are hashes of these words, so no library's next version may change how they are cut.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_ZERO_WIDTH = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff"
_INVISIBLE = f"\u0300-\u036f{_ZERO_WIDTH}"
# Chinese and Japanese are written without spaces, so each character counts as a word.
UNSPACED = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
_LETTER = rf"[^\W_{UNSPACED}]"
_ESCAPED_UNSPACED = r"\\u(?:30[4-9a-fA-F]|3[4-9a-fA-F][0-9a-fA-F]|[4-9][0-9a-fA-F]{2})[0-9a-fA-F]"
_ESCAPED = rf"(?!{_ESCAPED_UNSPACED})\\u[0-9a-fA-F]{{4}}"
_WORD = re.compile(
    r"\\[nrt]|</?at>|&(?:amp|lt|gt|quot|nbsp);|"
    rf"([{UNSPACED}]|{_ESCAPED_UNSPACED}|(?:{_LETTER}|{_ESCAPED})(?:{_LETTER}+|[{_INVISIBLE}]|{_ESCAPED}"
    rf"|(?:\\?['’]|&#39;|&#x27;)(?={_LETTER}))*+)"
)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|&#39;|&#x27;")
_HIDDEN = re.compile(f"[{_ZERO_WIDTH}\ud800-\udfff]")
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһкмтвнАВЕКМНОРСТХІЈЅοινατρυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡ",
    "aeopcyxijsdhkmtbhABEKMHOPCTXIJSoivatpukABEZHIKMNOPTYXig",
)
_LONGEST_CACHED, _SENTENCE = 40, 500


class Word(NamedTuple):
    plain: str
    start: int
    end: int


def words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    end = len(text) if end is None else end
    # Each step of a check asks for the same sentence's words.
    return list(_cached_words(text, start, end)) if len(text) <= _SENTENCE else _words(text, start, end)


def _words(text: str, start: int, end: int) -> list[Word]:
    found = []
    for match in _WORD.finditer(text, start, end):
        raw = match[1]
        if raw is None:
            continue
        if raw.isascii() and raw.isalnum():
            found.append(Word(raw.lower(), *match.span()))
        elif plain := (_cached_plain(raw) if len(raw) <= _LONGEST_CACHED else _plain(raw)):
            found.append(Word(plain, *match.span()))
    return found


def unbroken(said: Sequence[Word]) -> list[Word]:
    """Words that touch, joined into one. Reader 1 fingerprinted Chinese and Japanese in this form."""
    runs: list[list[Word]] = []
    for word in said:
        if runs and runs[-1][-1].end == word.start:
            runs[-1].append(word)
        else:
            runs.append([word])
    return [Word("".join(word.plain for word in run), run[0].start, run[-1].end) for run in runs]


def is_unspaced(word: str) -> bool:
    return "\u3005" <= word[:1] <= "\u9fff"


def plain_words(text: str) -> tuple[str, ...]:
    return tuple(word.plain for word in words(text))


def undisguised(text: str) -> str:
    """The text with full-width and look-alike letters made ordinary, at the same offsets."""
    if text.isascii():
        return text
    return re.sub(r"\w+", lambda word: _undisguised_word(word[0]), text)


def as_written(text: str, said: Sequence[Word]) -> tuple[str, list[Word]]:
    """The text with no escapes, disguises or shouting, as a model knows text; and where its words are."""
    is_shouted = text.isupper() and len(said) > 1
    if text.isascii() and "\\" not in text and "&#" not in text:
        return text.capitalize() if is_shouted else text, list(said)
    pieces, moved, position, length = list[str](), [], 0, 0
    for word in said:
        gap = text[position : word.start].replace("\\n", " ")
        spelt = _ESCAPE.sub(_unescaped, text[word.start : word.end])
        spelt = undisguised(_HIDDEN.sub("", spelt))
        spelt = spelt.lower() if is_shouted else spelt
        pieces += gap, spelt
        position, length = word.end, length + len(gap) + len(spelt)
        moved.append(Word(word.plain, length - len(spelt), length))
    return "".join(pieces) + text[position:], moved


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "'"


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
    unescaped = _ESCAPE.sub(_unescaped, raw)
    letters = "".join(c for c in unicodedata.normalize("NFKD", unescaped) if c.isalnum())
    return _undisguised_word(letters).casefold()


_cached_words = lru_cache(maxsize=256)(_words)
_cached_plain = lru_cache(maxsize=20_000)(_plain)
