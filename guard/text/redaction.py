"""Takes what is withheld out of a text, a sentence at a time.

Prose is mended. Code, JSON, XML and tables stay valid: they lose a value, not a line.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from guard.text.antecedents import with_antecedent
from guard.text.markdown import Blocks, Layout, cells
from guard.text.mending import CONSEQUENCE, Cut, cut
from guard.text.names import Names
from guard.text.sentences import sentences
from guard.text.tags import TAG, Tags
from guard.text.vocabulary import has_substance
from guard.text.words import words

_ITEM = re.compile(r"([ \t#*]{0,12})(\d{1,3})[.)]\s")
_BULLET = re.compile(r"\s*(?:[-*•+>]\s+|\d{1,3}[.)]\s+)?")
_LABEL = re.compile(r"[^\n]{0,120}?[:：](?:\*\*)?(?= |$|(?<=：))\s?")
_LABEL_WORDS = 3
_LAST_FIELD = re.compile(r" ?[;|] \w+(?: \w+)?$")
_VALUE = re.compile(r""""((?:[^"\\\n]|\\.)*+)"|(?<!\w)'((?:[^'\\\n]|\\.)*+)'|(?:#|(?<!:)//) ?([^\n]*)""")
_STRUCTURE = re.compile(r'["{}\[\]<>]')


class Redactor:
    """Is given each piece of one text in turn, and gives back what can be released so far."""

    def __init__(self, names: Names) -> None:
        self.blocks, self._names = Blocks(), names
        # A label or a bullet whose sentence went. It stays if anything is left of its line.
        self._label = ""
        self._mid_line = self._dropped = False
        # What went from the last sentence, if a name went with it.
        self._lost = ""
        # The pieces so far of a line of code or a row, which is mended whole.
        self._held: list[str] = []
        self._held_cuts: list[Cut] = []
        self._held_length = 0
        self._layout: Layout = "prose"
        self._numbering, self._tags = _Numbering(), Tags()

    def feed(self, piece: str, cuts: Sequence[Cut], *, can_stand: bool = True) -> str:
        """Without `can_stand`, what the cuts would leave of a sentence is not worth keeping."""
        self._layout, starts_line = self.blocks.layout(piece), self.blocks.at_line_start
        self.blocks.advance(piece)
        if self._layout != "prose":
            self._held_cuts += (_moved(one, self._held_length) for one in cuts)
            self._held.append(piece)
            self._held_length += len(piece)
            return self.flush() if piece.endswith("\n") else ""
        if starts_line:
            self._numbering.see(piece)
        left = self._sentence(piece, cuts, can_stand, starts_line)
        if left.strip() or (left and not self._label):
            left, self._label = self._label + left, ""
            left = left if self._mid_line else self._numbering.renumbered(left)
            self._mid_line = True
        if piece.endswith("\n"):
            left = left.removesuffix("\n") + "\n" * self._mid_line
            self._label, self._mid_line = "", False
        return left

    def forget_names(self) -> None:
        """No name from the last piece is then put in place of a pronoun."""
        self._lost = ""

    def flush(self) -> str:
        line, cuts = "".join(self._held), self._held_cuts
        self._held, self._held_cuts, self._held_length = [], [], 0
        if line.lstrip().startswith("<") and self._tags.are_touched(line, cuts):
            return "".join(self._in_tags(*one) for one in _by_piece(line, sentences(line), cuts))
        return _without_values(line, cuts, self._layout, self._names) if cuts else line

    def _sentence(self, piece: str, cuts: Sequence[Cut], can_stand: bool, starts_line: bool) -> str:
        if self._tags.are_touched(piece, cuts):
            left = self._in_tags(piece, cuts)
            self._dropped = not words(TAG.sub("", left))
            self._lost = TAG.sub("", piece) * self._dropped
            return left if left.strip() else ""
        follows_a_gap = self._dropped
        if not cuts:
            self._dropped = self._dropped and piece.isspace()
            # "Or ..." and "So ..." would now follow from the sentence before the one that went.
            joiner = CONSEQUENCE.match(piece) if follows_a_gap else None
            # And "She ..." would fall to whoever was named before.
            if self._lost and not piece.isspace():
                piece, self._lost = with_antecedent(piece, self._lost, self._names), ""
            rest = piece[joiner.end() :] if joiner else ""
            return rest[:1].upper() + rest[1:] if rest[:1].isalpha() else piece
        left = cut(piece, cuts, self._names)
        label = _LABEL.match(left) if starts_line else None
        is_label = label is not None and _is_label(label[0], self._names)
        lead = label if is_label else _BULLET.match(left)
        assert lead is not None
        self._dropped = not (can_stand and _says_something(left[lead.end() :], piece, self._names))
        self._lost = piece if self._dropped else _gone_with_a_name(piece, cuts, left, self._names)
        if not self._dropped:
            # What a colon introduced is gone.
            is_hanging = left.rstrip().endswith(":") and not piece.rstrip().endswith(":")
            ending = piece[len(piece.rstrip()) :]
            return _LAST_FIELD.sub("", left.rstrip()[:-1]) + "." + ending if is_hanging else left
        self._label += lead[0].rstrip("\n") * starts_line
        # Quotes and braces may belong to a structure around the sentence.
        rest = left[lead.end() :]
        return rest if _STRUCTURE.search(rest) and not words(rest) and not self._is_balanced(rest) else ""

    def _in_tags(self, piece: str, cuts: Sequence[Cut]) -> str:
        return self._tags.without(piece, cuts, partial(_value, names=self._names))

    @staticmethod
    def _is_balanced(marks: str) -> bool:
        pairs = all(marks.count(a) == marks.count(b) for a, b in ("{}", "[]", "<>"))
        return pairs and marks.count('"') % 2 == 0


def redacted(text: str, cuts: Sequence[Cut], names: Names) -> str:
    redactor = Redactor(names)
    pieces = [redactor.feed(piece, inside) for piece, inside in _by_piece(text, sentences(text), cuts)]
    return "".join(pieces) + redactor.flush()


def _by_piece(
    text: str, spans: Sequence[tuple[int, int]], cuts: Sequence[Cut]
) -> Iterator[tuple[str, list[Cut]]]:
    """Each span's text, with the parts of the cuts that fall in it. The spans are in order."""
    inside: list[list[Cut]] = [[] for _ in spans]
    ends = [end for _, end in spans]
    for one in cuts:
        for number in range(bisect_left(ends, one.start + 1), len(spans)):
            start, end = spans[number]
            if start >= one.end:
                break
            inside[number].append(one.within(start, end))
    return ((text[start:end], found) for (start, end), found in zip(spans, inside, strict=True))


def _without_values(line: str, cuts: Sequence[Cut], layout: Layout, names: Names) -> str:
    values = (
        cells(line) if layout == "row" else [one.span(one.lastindex or 0) for one in _VALUE.finditer(line)]
    )
    edges = [0, *(edge for value in values for edge in value), len(line)]
    spans = list(pairwise(edges))
    pieces = []
    for number, (piece, inside) in enumerate(_by_piece(line, spans, cuts)):
        if inside and number % 2:
            left = (_value(*one, names) for one in _by_piece(piece, sentences(piece), inside))
            piece = "".join(left).strip()
        elif inside:
            piece = _bare_value(piece, inside)
        pieces.append(piece)
    return "".join(pieces)


def _value(sentence: str, cuts: Sequence[Cut], names: Names) -> str:
    left = cut(sentence, cuts, names) if cuts else sentence
    return left if not cuts or _says_something(left, sentence, names) else ""


def _bare_value(code: str, cuts: Sequence[Cut]) -> str:
    """Outside any quotes. The placeholder is valid in JSON, and parses as a name in most languages."""
    said = [word for one in cuts for word in words(code, one.start, one.end)]
    if not said:
        return code
    start, end = min(word.start for word in said), max(word.end for word in said)
    marks = re.sub(r"[^()\[\]{}]", "", code[start:end]).replace("()", "")
    return f"{code[:start].removesuffix('+').removesuffix('-')}null{marks}{code[end:]}"


def _gone_with_a_name(sentence: str, cuts: Sequence[Cut], left: str, names: Names) -> str:
    gone = sentence[min(one.start for one in cuts) : max(one.end for one in cuts)]
    lost, kept = ({one.people for one in names.find(text, words(text))} for text in (gone, left))
    return gone if lost - kept else ""


def _says_something(left: str, sentence: str, names: Names) -> bool:
    """Whether more is left than names, small words and stand-ins."""
    said, original = words(left), {word.plain for word in words(sentence)}
    named = names.find(left, said)
    kept = (w for w in said if w.plain in original and not any(m.start <= w.start < m.end for m in named))
    return has_substance(list(kept))


def _is_label(text: str, names: Names) -> bool:
    """ "Ana:" or "[Wed #team] Ana Ruiz:", and not "Ana is away on Friday:"."""
    bare = re.sub(r"\[[^\[\]]*\]|\([^()]*\)|[#@]\S+|\S*\d\S*", "", text)
    said = words(bare)
    named = names.find(bare, said)
    return sum(not any(m.start <= w.start < m.end for m in named) for w in said) <= _LABEL_WORDS


def _moved(one: Cut, by: int) -> Cut:
    return one._replace(start=one.start + by, end=one.end + by)


class _Numbering:
    """Closes the gaps in a numbered list, which would show where an item was withheld."""

    def __init__(self) -> None:
        # By indentation: the last number written, and how many items of that list have not been released.
        self._lists: dict[str, tuple[int, int]] = {}

    def see(self, line: str) -> None:
        if item := _ITEM.match(line):
            last, gone = self._lists.get(item[1], (0, 0))
            self._lists[item[1]] = (int(item[2]), (gone if int(item[2]) == last + 1 else 0) + 1)

    def renumbered(self, released: str) -> str:
        item = _ITEM.match(released)
        if not item or item[1] not in self._lists:
            return released
        number, gone = self._lists[item[1]]
        self._lists[item[1]] = (number, gone - 1)
        return f"{item[1]}{number - gone + 1}{released[item.end(2) :]}" if gone > 1 else released
