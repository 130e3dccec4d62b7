"""Reads a YAML file as people save it, and remembers the line of every value.

Every scalar stays text until the schema asks for something else, so `no` and `007` are channel names.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

import yaml

from guard.policy.problems import PolicyError, Problem, quoted
from guard.policy.values import spelt

Location = tuple[str | int, ...]

LARGEST_FILE = 256 * 1024
_MOST_VALUES, _DEEPEST = 20_000, 12
# UTF-32's marks come first, because one of them begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile("\r\n|[\r\x85\u2028\u2029]")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# After these keys, `#general` is far likelier to be a name that was lost than a comment.
_HOLD_NAMES = frozenset(
    {"channels", "shared_in", "in", "channel", "notice", "words", "patterns", "say", "repeat"}
)
_HASH_NEXT = re.compile(r"[\s,]*#[\w*]")
_HASH = 'a # starts a comment: put the text in quotes, as in "#general" (a comment needs a space after its #)'
_STAR = 'a * starts a YAML alias: put a pattern in quotes, as in "*-hr"'
_TOO_DEEP = f"this is nested past the limit of {_DEEPEST} levels"
_CAUSES = (
    (re.compile(r"^ *\t"), "indent with spaces, not tabs"),
    (re.compile(r"\[(?:[^\]\"']|\"[^\"]*\"|'[^']*')*?#[\w*]|\{[^}\"']*#[\w*]"), _HASH),
    (re.compile(r"[:,\[-] *\*"), _STAR),
    (re.compile(r'"[^"]*\\[^"]*"'), "a backslash needs single quotes, as in 'EMP-\\d+'"),
    (re.compile(r"^[ -]*\w+:[^\s]"), "a colon needs a space after it"),
    (re.compile(r"^[ -]*\w+: +[^\s\"'\[{][^\"']*: "), "text with a colon in it needs quotes"),
)


@dataclass(frozen=True, slots=True)
class Document:
    file: str
    value: object
    lines: dict[Location, int]

    def line(self, location: Location) -> int:
        """That value's line, or the nearest enclosing one's."""
        found: Location = ()
        for step in location:
            # A single value stands for a list of one, and then has no index in the file.
            if (*found, step) in self.lines:
                found = (*found, step)
        return self.lines.get(found, 1)

    def problem(self, location: Location, message: str) -> Problem:
        return Problem(self.file, self.line(location), message)

    def warning(self, location: Location, message: str) -> Problem:
        return Problem(self.file, self.line(location), message, is_warning=True)


def read_document(file: str, content: bytes) -> Document:
    text = _LINE_END.sub("\n", decoded(file, content))
    builder = _Builder(file, text.split("\n"), yaml.parse(text, _LOADER))
    try:
        return builder.document()
    except yaml.MarkedYAMLError as error:
        raise PolicyError([_syntax_problem(file, builder.source, error)]) from None
    except (yaml.YAMLError, ValueError):
        line = next((n for n, one in enumerate(builder.source, 1) if not one.expandtabs().isprintable()), 0)
        raise PolicyError([Problem(file, line, "holds a control character or an invalid escape")]) from None


def decoded(file: str, content: bytes) -> str:
    if len(content) > LARGEST_FILE:
        raise PolicyError([Problem(file, 0, f"the file is past the limit of {LARGEST_FILE // 1024} KiB")])
    unmarked = "utf-16-be" if content[:1] == b"\0" else "utf-16-le" if content[1:2] == b"\0" else "utf-8-sig"
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), unmarked)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise PolicyError([Problem(file, line, "this is not UTF-8 text: save the file as UTF-8")]) from None
    # Text pasted from a web page is often indented with no-break spaces.
    return text.replace("\xa0", " ")


def _syntax_problem(file: str, source: list[str], error: yaml.MarkedYAMLError) -> Problem:
    marks = [min(mark.line, len(source) - 1) for mark in (error.problem_mark, error.context_mark) if mark]
    for number in (*marks, *(mark - 1 for mark in marks[:1] if mark)):
        if cause := next((said for sign, said in _CAUSES if sign.search(source[number][:200])), None):
            return Problem(file, number + 1, cause)
    if "nesting" in str(error.problem):
        return Problem(file, marks[0] + 1, _TOO_DEEP)
    context = error.context or ""
    if "flow" in context or "quoted" in context:
        return Problem(file, marks[-1] + 1, f"a bracket or quote here is not closed ({error.problem})")
    line = marks[0] + 1 if marks else 0
    return Problem(file, line, f"this is not valid YAML: check the indentation ({error.problem})")


@dataclass(slots=True)
class _Builder:
    """Builds values from the parser's events, so that a bomb is stopped before it has grown."""

    file: str
    source: list[str]
    events: Iterator[yaml.Event]
    lines: dict[Location, int] = field(default_factory=dict)
    # Each anchor's value, and its size once its own aliases are expanded.
    anchors: dict[str, tuple[object, int, int]] = field(default_factory=dict)
    values: int = 0
    characters: int = 0

    def document(self) -> Document:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            raise PolicyError([Problem(self.file, 0, "the file is empty")])
        value = self._value(next(self.events), ())
        next(self.events)
        if not isinstance(following := next(self.events), yaml.StreamEndEvent):
            self._fail(following, "--- starts a second document: give each policy a file of its own")
        return Document(self.file, value, self.lines)

    def _value(self, event: yaml.Event, location: Location) -> object:
        self.lines.setdefault(location, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self._fail(event, _STAR)
            value, values, characters = self.anchors[event.anchor]
            self._count(event, values, characters)
            return value
        if len(location) > _DEEPEST:
            self._fail(event, _TOO_DEEP)
        if getattr(event, "tag", None):
            self._fail(event, "a ! starts a YAML tag, and policies have none: put the text in quotes")
        values, characters = self.values, self.characters
        self._count(event, 1, 0)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*location, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(location)
        if anchor := getattr(event, "anchor", None):
            self.anchors[anchor] = (value, self.values - values, self.characters - characters)
        return value

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, location: Location) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                self._fail(event, "a key must be a plain word")
            key = spelt(event.value)
            if key in mapping:
                self._fail(event, f"{quoted(key)} is given twice: first on line {self.lines[*location, key]}")
            self.lines[*location, key] = _line(event)
            self._count(event, 0, len(key))
            mapping[key] = self._value(next(self.events), (*location, key))
        return mapping

    def _scalar(self, event: yaml.ScalarEvent, location: Location) -> str:
        self._count(event, 0, len(event.value))
        key = next((step for step in reversed(location) if isinstance(step, str)), "")
        end = event.end_mark
        rest = self.source[end.line][end.column :] if end and end.line < len(self.source) else ""
        if _HASH_NEXT.match(rest) and key in _HOLD_NAMES and (not event.style or rest.lstrip()[0] == ","):
            self._fail(event, _HASH)
        if event.style:
            return event.value
        if not event.value:
            hint = f"; {_HASH}" * (key in _HOLD_NAMES)
            self._fail(event, f"{quoted(key)} has no value{hint}" if key else "the file is empty")
        if event.value[0] in "“”‘’" and key not in ("description", "say", "repeat", "examples"):
            self._fail(event, 'curly quotes are not quotes in YAML: use straight ones (")')
        return event.value

    def _count(self, event: yaml.Event, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > _MOST_VALUES or self.characters > 4 * LARGEST_FILE:
            self._fail(
                event, f"with its aliases expanded, the file is past the limit of {_MOST_VALUES} values"
            )

    def _fail(self, event: yaml.Event, message: str) -> NoReturn:
        raise PolicyError([Problem(self.file, _line(event), message)])


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0
