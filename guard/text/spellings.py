"""The forms in which an identifier can come back: in part, abbreviated, respaced or spelt out.

`*_keys` lists the forms of a known identifier; `possible_keys` lists what a text could be spelling.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

from guard.text.fingerprints import OPENING_CHARACTERS
from guard.text.words import Word, plain_words

_STREETS = """street st|road rd|avenue ave av|lane ln|drive dr|boulevard blvd|court ct|place pl|terrace ter
|crescent cres|close cl|square sq|highway hwy|parkway pkwy|circle cir|gardens gdns|trail trl|way|row
|mews|grove|walk|rise|hill|parade|quay|wharf|alley|loop"""
_STREET_TYPES = {form: forms.split()[0] for forms in _STREETS.split("|") for form in forms.split()}

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_NUMBERS = {name: str(value) for value, name in enumerate(_SMALL.split())} | {"oh": "0", "nought": "0"}
_TENS = {
    name: str(value)
    for value, name in enumerate(
        ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2
    )
}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_SPOKEN_PUNCTUATION = frozenset({"at", "dot", "dash", "hyphen", "slash", "underscore", "plus", "then"})
_FRAGMENT = 6
_LONGEST_KEY, _MOST_PIECES = 48, 6


def code_keys(value: str) -> tuple[str, ...]:
    compact = "".join(plain_words(value))
    digits = "".join(filter(str.isdigit, compact))
    # Scattered among letters, its digits are no way to retell it.
    digits = digits if len(digits) * 2 >= len(compact) else ""
    keys = {compact, *_fragments(digits)}
    if len(digits) >= 4:
        keys |= {digits, digits[-4:]}
    return tuple(sorted(keys))


def email_keys(value: str) -> tuple[str, ...]:
    local, domain = value.rsplit("@", 1)
    mailbox = "".join(plain_words(local))
    keys = {mailbox + "".join(plain_words(domain.split(".")[0]))}
    # A mailbox of letters alone is usually just the person's name.
    if not mailbox.isalpha():
        keys.add(mailbox)
    return tuple(sorted(keys))


def value_keys(value: Sequence[Word], rarity: Callable[[str], float]) -> tuple[str, ...]:
    """For an address, a password or a date of birth: all of it, and the parts that nothing else has."""
    pieces = _pieces(value)
    rare = {one for one in pieces if one.plain.isalpha() and rarity(one.plain) == 1}
    pairs = (a.plain + b.plain for a, b in pairwise(pieces) if a in rare or b in rare)
    codes = (one.plain for one in pieces if not (one.plain.isalpha() or one.plain.isdigit()))
    whole = "".join(one.plain for one in pieces)
    is_plain_word = len(pieces) == 1 and whole.isalpha() and rarity(whole) < 1
    parts = (key for key in (*pairs, *codes) if len(key) > _FRAGMENT)
    years = (one.plain for one in pieces if one.plain.isdigit() and len(one.plain) == 4)
    number = "".join(one.plain for one in pieces if one.plain.isdigit())
    return tuple(
        sorted(
            {
                *parts,
                *years,
                *[number] * (len(number) >= _FRAGMENT),
                *[whole] * (len(whole) >= 4 and not is_plain_word),
            }
        )
    )


def possible_keys(
    words: Sequence[Word], sift: Callable[[set[str]], Collection[str]]
) -> list[tuple[str, int, int]]:
    """Each with the offsets of the words that spell it. `sift` keeps the openings worth spelling out."""
    pieces = _pieces(words)
    plain, numbers = [piece.plain for piece in pieces], list(_numbers(pieces))
    openings = ["".join(plain[at : at + OPENING_CHARACTERS])[:OPENING_CHARACTERS] for at in range(len(plain))]
    wanted = sift({*openings, *(key[:OPENING_CHARACTERS] for key, _, _ in numbers)})
    keys = [one for one in numbers if one[0][:OPENING_CHARACTERS] in wanted]
    keys += (one for at, opening in enumerate(openings) if opening in wanted for one in _joined(pieces, at))
    return sorted(keys, key=lambda one: one[1])


def _joined(pieces: Sequence[Word], first: int) -> Iterator[tuple[str, int, int]]:
    joined = ""
    for count, piece in enumerate(pieces[first : first + _LONGEST_KEY]):
        joined += piece.plain
        if (count and len(joined) > _LONGEST_KEY) or (count >= _MOST_PIECES and len(piece.plain) > 2):
            break
        if len(joined) >= OPENING_CHARACTERS:
            yield joined, pieces[first].start, piece.end


def _numbers(pieces: Sequence[Word]) -> Iterator[tuple[str, int, int]]:
    """Runs of digits, without any letters among the first of them."""
    for first, opening in enumerate(pieces):
        if not opening.plain.isalpha():
            digits, end = "".join(filter(str.isdigit, opening.plain[:200])), opening.end
            for piece in pieces[first + 1 : first + _FRAGMENT]:
                if not piece.plain.isdigit():
                    break
                digits, end = digits + piece.plain[:_FRAGMENT], piece.end
            for key in (digits, *_fragments(digits)):
                yield key, opening.start, end


def _fragments(digits: str) -> list[str]:
    return [digits[start : start + _FRAGMENT] for start in range(len(digits) - _FRAGMENT + 1)]


def _pieces(words: Sequence[Word]) -> list[Word]:
    pieces: list[Word] = []
    previous = ""
    for word in words:
        plain = _NUMBERS.get(word.plain) or _STREET_TYPES.get(word.plain, word.plain)
        if word.plain in _TENS:
            pieces.append(word._replace(plain=_TENS[word.plain] + "0"))
        elif previous in _TENS and word.plain in _NUMBERS and len(plain) == 1:
            pieces[-1] = Word(pieces[-1].plain[0] + plain, pieces[-1].start, word.end)
        elif previous in _REPEATS and plain.isdigit():
            pieces[-1] = Word(plain * _REPEATS[previous], pieces[-1].start, word.end)
        elif word.plain not in _SPOKEN_PUNCTUATION:
            pieces.append(word if plain == word.plain else word._replace(plain=plain))
        previous = word.plain
    return pieces
