"""Keeps plain whom a sentence is about, when the words that named them are cut."""

import re

from guard.text.names import Names
from guard.text.vocabulary import FUNCTION_WORDS, RELATIVES
from guard.text.words import plain_words, words

_BEFORE_A_NAME = re.compile(r"<?@|(?:M[rsx]|Mrs|Miss|Dr|Prof)\.? |")
_LEAD_IN = re.compile(r".*: |(?i:and|but|as|because|since) ")
_JOINER = re.compile(r"(?:and|but|so) ")
_CONTRACTED = {"ll": " will", "d": " would", "s": "'s"}
_PRONOUN = re.compile(r"\b(?:s?he(?:['’](ll|s|d))?|him|his|hers?)\b", re.IGNORECASE)


def opening_name(text: str, names: Names) -> str:
    found = names.find(text, words(text, 0, 60))
    if not found or not _BEFORE_A_NAME.fullmatch(text, 0, found[0].start):
        return ""
    return text[: found[0].end + text.startswith("<@")]


def is_possessive(name: str) -> bool:
    return name[-2:-1] in ("'", "’")


def with_antecedent(rest: str, lost: str, names: Names) -> str:
    """The first pronoun would now fall to whoever was named before the `lost` words.

    It gives way to the name that opened them, or a gap is left if it could mean someone else.
    """
    pronoun, named = _PRONOUN.search(rest), names.find(lost, words(lost))
    if not pronoun or not named:
        return rest
    before, after = rest[: pronoun.start()], rest[pronoun.end() :]
    if names.find(before, words(before)) or not RELATIVES.isdisjoint(plain_words(before)):
        return rest
    lead = _LEAD_IN.match(lost, 0, named[0].start)
    name = opening_name(lost[lead.end() if lead else 0 :], names)
    has_rival = len({one.people for one in named}) > 1 or not RELATIVES.isdisjoint(plain_words(lost))
    if not name or is_possessive(name) or has_rival or (ending := _ending(pronoun, before, after)) is None:
        return f"{joiner[0]}… {rest[joiner.end() :]}" if (joiner := _JOINER.match(rest)) else f"… {rest}"
    return before + name + ending + after


def _ending(pronoun: re.Match[str], before: str, after: str) -> str | None:
    """None when it is not plain, as between "plan for her late in the year" and "plan for her visit"."""
    if pronoun[1]:
        return _CONTRACTED[pronoun[1].lower()]
    if (plain := pronoun[0].lower()) != "her":
        return "'s" if plain in ("his", "hers") else ""
    if not before or _JOINER.fullmatch(before):
        return "'s"
    following = plain_words(after[:30])[:1] if after.startswith(" ") else ()
    return "" if FUNCTION_WORDS.issuperset(following) else None
