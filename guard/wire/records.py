"""Reads JSON a field at a time, each as a statement that can be judged: "Omar Haddad's salary: 91000"."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from guard.core.errors import InvalidInput
from guard.text.keys import key_words
from guard.wire.documents import mend, parse_text

_SHORT_WORDS, _SHORT_CHARACTERS = 4, 200
# These bound the label that is repeated before every field of a record.
LONGEST_KEY, _MOST_SUBJECTS = 80, 3
# Keys that say whose record it is, whether or not the workspace knows that person.
_NAMES = re.compile(
    r"((first|last|full|given|family|display) ?)?name|surname"
    r"|(candidate|client|contact|customer|employee|patient|person|user)( ?name)?"
)
# Keys that name somebody whom the record is not about.
_BYSTANDERS = re.compile(r"(.* )?(approver|assignee|bcc|by|cc|manager|recipient|reviewer|supervisor|to)s?")


@dataclass(frozen=True, slots=True)
class Place:
    """Where in a document a value stands."""

    # The document's short strings that name a known person.
    people: Collection[str] = ()
    # The property names and enum values of its schema, which are the operator's words.
    vocabulary: Collection[str] = ()
    subject: str = ""
    keys: tuple[str, ...] = ()

    def inside(self, container: dict[str, Any] | list[Any]) -> "Place":
        """A record that names nobody is about whomever the record around it is."""
        if isinstance(container, list):
            # A row such as ["Omar", 91000]. A list of names is nobody's record.
            names = [item for item in container if isinstance(item, str) and item in self.people]
            names = names if len(names) < len(container) else []
        else:
            names = list(self._named_in(container))
            if not (names or self.subject):
                parts = (item for key, item in container.items() if isinstance(item, dict) and _is_about(key))
                names = [name for part in parts for name in self._named_in(part)]
        return replace(self, subject=" ".join(names[:_MOST_SUBJECTS])) if names else self

    def under(self, key: str) -> "Place":
        if key in self.people:
            return replace(self, subject=key)
        return replace(self, keys=(*self.keys[-1:], key_words(key[:LONGEST_KEY])))

    def label(self, value: object) -> str:
        """What to put before the value, so that it can be understood alone."""
        is_subject = isinstance(value, str) and f" {value} " in f" {self.subject} "
        keys = " ".join(key for key in self.keys if not (is_subject and _NAMES.fullmatch(key.lower())))
        # A schema's key is often as bland as "topic", and must not stand between the person and the choice.
        if self.subject and not is_subject and keys and isinstance(value, str) and value in self.vocabulary:
            return mend(f"{keys} for {self.subject}: ")
        if self.subject and not is_subject:
            return mend(f"{self.subject}'s {keys}: " if keys else f"{self.subject}: ")
        return mend(f"{keys}: ") if keys else ""

    def statement(self, value: object) -> str:
        return self.label(value) + (mend(value) if isinstance(value, str) else json.dumps(value))

    def is_operators(self, value: object) -> bool:
        """A choice from the schema says nothing about anyone, until it stands beside a name."""
        is_choice = isinstance(value, str) and value in self.vocabulary and value not in self.people
        return is_choice and not self.subject

    def _named_in(self, record: dict[str, Any]) -> Iterator[str]:
        for key, value in record.items():
            for item in value if isinstance(value, list) else [value]:
                if not (isinstance(item, str) and is_short(item)):
                    continue
                is_known = item in self.people and _is_about(key)
                if is_known or (item[0].isupper() and _NAMES.fullmatch(key_words(key).lower())):
                    yield item


def is_short(value: object) -> bool:
    """Whether it is a number, a flag or a few words, which mean little without their key."""
    if not isinstance(value, str):
        return isinstance(value, int | float)
    words = value.split() if len(value) <= _SHORT_CHARACTERS else []
    return 0 < len(words) <= _SHORT_WORDS and not words[0].startswith(("{", "[", "http"))


def strings_in(value: object) -> Iterator[str]:
    """Every key and string."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from strings_in(item)


def as_lines(text: str) -> str:
    """The strings of a JSON document, one to a line, as a bot will later quote them. Prose is left alone."""
    try:
        value = parse_text(text) if text.lstrip().startswith(("{", "[")) else text
    except InvalidInput:
        return text
    return mend("\n".join(_values_in(value)))


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)


def _is_about(key: str) -> bool:
    return not _BYSTANDERS.fullmatch(key_words(key[:LONGEST_KEY]).lower())
