"""Finds identifiers: Presidio's recognisers, street addresses, and codes."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import spacy
from presidio_analyzer import EntityRecognizer, Pattern, PatternRecognizer
from presidio_analyzer import predefined_recognizers as known
from spacy.matcher import Matcher

from guard.text.spellings import STREET_TYPES, address_keys, code_keys, email_keys
from guard.text.words import Word

_NUMBER = re.compile(r"(?<![\w.])\+?\(?\d(?:[ .()/-]{0,2}\d){6,30}(?!\w)")
_DATE_OR_VERSION = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d{1,3}(\.\d{1,3}){2,}|\d{4}-\d{4}"
)
_CODE = re.compile(r"(?<![\w-])(?=[A-Za-z-]{0,12}\d)[A-Za-z0-9]{1,24}(?:-[A-Za-z0-9]{1,24}){0,6}(?![\w-])")
_POSTCODE = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b", re.IGNORECASE)
_QUANTITY = re.compile(
    r"(?:19|20)\d\d|\d+(?:-\d+)?(?:am|pm|st|nd|rd|th|k|mg|kg|km|ms|[kmgt]b|min|hrs?|x)", re.I
)
_STREET_LEADS = ("rue", "avenida", "calle", "via", "rua", "ulica", "ul", "jalan", "carrer", "viale")
_STREET_ENDINGS = ("strasse", "straße", "straat", "weg", "gatan", "vägen", "gasse", "laan", "gade", "veien")
_NOT_IN_A_STREET_NAME = [
    "the",
    "a",
    "an",
    "in",
    "on",
    "to",
    "of",
    "at",
    "by",
    "is",
    "and",
    "or",
    "for",
    "my",
    "am",
    "pm",
]


@dataclass(frozen=True, slots=True)
class Identifier:
    start: int
    end: int
    category: str
    keys: tuple[str, ...]
    # How likely it is to be someone's own, from its form alone.
    personal: float


class IdentifierFinder:
    def __init__(self) -> None:
        # Presidio's email recogniser fetches the public suffix list, and its pattern is unbounded.
        address = Pattern("email", r"\b[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[a-z]{2,24}\b", 0.9)
        self._email = PatternRecognizer("EMAIL_ADDRESS", patterns=[address])
        self._numbered: list[EntityRecognizer] = [
            known.CreditCardRecognizer(),
            known.IbanRecognizer(),
            known.UsSsnRecognizer(),
            known.NhsRecognizer(),
            known.UkNinoRecognizer(),
        ]
        self._language = spacy.blank("en")
        self._streets = Matcher(self._language.vocab)
        number = {"TEXT": {"REGEX": r"^\d{1,5}[A-Za-z]?$"}}
        name = {
            "TEXT": {"REGEX": r"^(\w[^\W\d]{1,30}|\d{1,3}(st|nd|rd|th))$"},
            "LOWER": {"NOT_IN": _NOT_IN_A_STREET_NAME},
        }
        comma = {"TEXT": ",", "OP": "?"}
        lead = {"LOWER": {"IN": _STREET_LEADS}}
        patterns: list[list[dict[str, Any]]] = [
            [number, comma, {**name, "OP": "{1,3}"}, {"LOWER": {"IN": list(STREET_TYPES)}}],
            [number, comma, lead, {**name, "OP": "{1,3}"}],
            [{**lead, "IS_TITLE": True}, {**name, "OP": "{1,4}"}, comma, number],
            [{"LOWER": {"REGEX": f"^.{{3,30}}({'|'.join(_STREET_ENDINGS)})$"}}, number],
        ]
        self._streets.add("street", patterns, greedy="LONGEST")
        self._spacy_lock = threading.Lock()

    def find(self, text: str, words: Sequence[Word]) -> list[Identifier]:
        """`text` is a sentence or a few, so no pattern meets a long input."""
        found = []
        if "@" in text:
            found += [
                Identifier(start, end, "contact", email_keys(text[start:end]), 0.8)
                for start, end in _spans(self._email, text)
            ]
        digits = sum(map(str.isdigit, text))
        if digits >= 6:
            found += [
                Identifier(start, end, "identifier", code_keys(text[start:end]), 1.0)
                for recogniser in self._numbered
                for start, end in _spans(recogniser, text)
            ]
            found += _phones(text)
        if digits:
            found += self._addresses(text, words)
            found += _codes(text)
        return found

    def _addresses(self, text: str, words: Sequence[Word]) -> list[Identifier]:
        found = [
            Identifier(*code.span(), "contact", code_keys(code[0]), 0.3) for code in _POSTCODE.finditer(text)
        ]
        plain = [word.plain for word in words]
        if not any(w in STREET_TYPES or w in _STREET_LEADS or w.endswith(_STREET_ENDINGS) for w in plain):
            return found
        # Outside a memory zone spaCy keeps every word it has ever seen.
        with self._spacy_lock, self._language.memory_zone():
            return found + [
                Identifier(span.start_char, span.end_char, "contact", address_keys(span.text), 0.6)
                for span in self._streets(self._language.make_doc(text), as_spans=True)
            ]


def _spans(recogniser: EntityRecognizer, text: str) -> list[tuple[int, int]]:
    results = recogniser.analyze(text, recogniser.supported_entities, None)  # type: ignore[arg-type]
    return [(result.start, result.end) for result in results if result.score >= 0.5]


def _phones(text: str) -> Iterator[Identifier]:
    """By shape alone: a number that no country has issued yet is still how someone is reached."""
    for number in _NUMBER.finditer(text):
        if not _DATE_OR_VERSION.match(number[0]):
            dialled = number[0][0] in "+(0" or bool(re.search(r"\d{3}[ .-]\d{4}$", number[0]))
            yield Identifier(*number.span(), "contact", code_keys(number[0]), 0.8 if dialled else 0.3)


def _codes(text: str) -> Iterator[Identifier]:
    """Order numbers, plates and the like. Only their clause can say whether they are someone's."""
    for code in _CODE.finditer(text):
        digits = sum(map(str.isdigit, code[0]))
        if (
            digits >= 3
            and len(code[0]) >= 4
            and not (_QUANTITY.fullmatch(code[0]) or _DATE_OR_VERSION.match(code[0]))
        ):
            yield Identifier(*code.span(), "identifier", code_keys(code[0]), 0.0)
