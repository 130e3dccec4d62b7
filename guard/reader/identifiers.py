"""Finds what has the form of an identifier. Whether it is someone's own is for the tagger to say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import phonenumbers
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.base import RegexBasedDetector
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.plugins.keyword import KeywordDetector
from presidio_analyzer import EntityRecognizer, Pattern, PatternRecognizer
from presidio_analyzer import predefined_recognizers as known

from guard.text.spellings import code_keys, email_keys

# Digits with the marks that people put between them, or a run of letters and digits.
_CODE = re.compile(
    r"(?<![\w.-])\+?\(?\d(?:[ .()/-]{0,2}\d){6,30}(?![\w-])"
    r"|(?<![\w-])(?=[A-Za-z-]{0,12}\d)[A-Za-z0-9]{1,24}(?:-[A-Za-z0-9]{1,24}){0,6}(?![\w-])",
    re.ASCII,
)
_TIME_OR_AMOUNT = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?(?:[ T]\d\d)?|\d\d?([-/.])\d\d?\2\d{4}|\d{4}-\d{4}|(?:19|20)\d\d"
    r"|\d+(?:-\d+)?(?:am|pm|st|nd|rd|th|k|mg|kg|km|ms|[kmgt]b|min|hrs?|x)",
    re.IGNORECASE,
)
# Presidio's own recogniser fetches the public suffix list, and its pattern is unbounded.
_EMAIL = re.compile(r"\b[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[a-z]{2,24}\b", re.ASCII | re.I)
_PHONE_REGIONS = ("US", "GB", "DE", "FR", "ES", "BR", "JP", "CN", "IN")
# These detectors match an address or a heading, not a secret.
_NOT_SECRETS = ("Public IP (ipv4)",)
_ASSIGNMENT = re.compile(r"""[:=] ?["']""")
_SHORTEST_SECRET = re.compile(r"\S{16}")
_RANDOM_RUN, _RANDOM_BITS = re.compile(r"[A-Za-z0-9]{16,}"), 3.7
_RECOGNISED = 0.5


@dataclass(frozen=True, slots=True)
class Identifier:
    start: int
    end: int
    keys: tuple[str, ...]
    # None when its form says nothing, as with an order number.
    category: str | None = None
    # It is a secret whoever's it is.
    is_certain: bool = False


class IdentifierFinder:
    def __init__(self) -> None:
        self._card = known.CreditCardRecognizer()
        # Those with a form of their own. A bare checksum would pass one number in ten.
        documents: list[PatternRecognizer] = [
            known.IbanRecognizer(),
            known.UsSsnRecognizer(),
            known.UkNinoRecognizer(),
            known.DeSocialSecurityRecognizer(),
            known.EsNifRecognizer(),
            known.EsNieRecognizer(),
            known.ItFiscalCodeRecognizer(),
            known.KrRrnRecognizer(),
            known.SgFinRecognizer(),
        ]
        # A bare search is far quicker than asking a recogniser, and most lines match none.
        self._documents = [(one, _patterns(one)) for one in documents]
        self._entropy, self._keywords = Base64HighEntropyString(), KeywordDetector()
        detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
        self._secrets = [
            pattern
            for name, detector in sorted(detectors.items())
            if issubclass(detector, RegexBasedDetector) and name not in _NOT_SECRETS
            for pattern in detector().denylist
        ]

    def find(self, text: str) -> list[Identifier]:
        """`text` is a sentence or a few, so no pattern meets a long input."""
        found = [
            Identifier(*email.span(), email_keys(email[0]), "contact")
            for email in (_EMAIL.finditer(text) if "@" in text else ())
        ]
        if _ASSIGNMENT.search(text):
            found += self._assigned(text)
        if _SHORTEST_SECRET.search(text):
            found += self._credentials(text)
        digits = sum(map(str.isdigit, text))
        if digits >= 3:
            found += self._codes(text)
        if digits >= 6:
            found += [
                Identifier(start, end, code_keys(text[start:end]), "identifier")
                for recogniser, patterns in self._documents
                if any(pattern.search(text) for pattern in patterns)
                for start, end in _spans(recogniser, text)
            ]
        return found

    def _assigned(self, text: str) -> Iterator[Identifier]:
        """As in `"password": "..."`."""
        for value in self._keywords.analyze_string(text):
            start = text.rindex(value)
            yield Identifier(start, start + len(value), code_keys(value), "credential", is_certain=True)

    def _credentials(self, text: str) -> Iterator[Identifier]:
        for match in (match for pattern in self._secrets for match in pattern.finditer(text)):
            yield Identifier(*match.span(), code_keys(match[0]), "credential", is_certain=True)
        # A key of no known make is random, where a hash or a UUID has letters of one case.
        for run in _RANDOM_RUN.finditer(text):
            is_mixed = not (run[0].islower() or run[0].isupper()) and sum(map(str.isdigit, run[0])) > 1
            if is_mixed and self._entropy.calculate_shannon_entropy(run[0]) > _RANDOM_BITS:
                yield Identifier(*run.span(), code_keys(run[0]), "credential")

    def _codes(self, text: str) -> Iterator[Identifier]:
        for code in _CODE.finditer(text):
            value, digits = code[0], sum(map(str.isdigit, code[0]))
            if digits < 3 or len(value) < 4 or _TIME_OR_AMOUNT.fullmatch(value):
                continue
            # A timestamp or an id passes a card's checksum one time in ten, but is not written in groups.
            is_card = digits >= 13 and (0, len(value)) in _spans(self._card, value)
            category = "identifier" if is_card else "contact" if digits >= 7 and _is_phone(value) else None
            yield Identifier(*code.span(), code_keys(value), category, is_card and not value.isdigit())


def _patterns(recogniser: PatternRecognizer) -> list[re.Pattern[str]]:
    forms: list[Pattern] = recogniser.patterns  # type: ignore[has-type]
    return [re.compile(form.regex, re.IGNORECASE) for form in forms]


def _spans(recogniser: EntityRecognizer, text: str) -> list[tuple[int, int]]:
    results = recogniser.analyze(text, recogniser.supported_entities, None)  # type: ignore[arg-type]
    return [(result.start, result.end) for result in results if result.score >= _RECOGNISED]


def _is_phone(value: str) -> bool:
    """Written as one. A number that no country has issued yet is still how someone is reached."""
    if (value.isdigit() and value[0] != "0") or any(map(str.isalpha, value)):
        return False
    matchers = (
        phonenumbers.PhoneNumberMatcher(value, region, phonenumbers.Leniency.POSSIBLE, max_tries=1)
        for region in _PHONE_REGIONS
    )
    return any(matcher.has_next() for matcher in matchers)
