"""Finds the people a text names: by id, mention, full name, first or last name, alias or nickname."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from guard.core.people import Person
from guard.text.vocabulary import FUNCTION_WORDS
from guard.text.words import Word, is_unspaced, plain_words

_SHORT_FORMS = """
alexander alex sasha|alexandra alex sasha lexi|andrew andy drew|anthony tony|benjamin ben
|catherine cathy kate cat|katherine kate katie kat kathy|charles charlie chuck|charlotte lottie charlie
|christopher chris|christine chris tina|daniel dan danny|david dave|deborah deb debbie
|edward ed eddie ted|elizabeth liz beth lizzie betty|francisco paco|gregory greg|james jim jimmy jamie
|jennifer jen jenny|jessica jess|jonathan jon jonny|joseph joe joey|joshua josh|margaret maggie meg peggy
|matthew matt|michael mike mick|mohammed mo|muhammad mo|nicholas nick|patricia pat trish
|patrick pat paddy|peter pete|rebecca becky becca|richard rich rick|robert rob bob bobby|samantha sam
|samuel sam|stephen steve|steven steve|susan sue|thomas tom tommy|timothy tim|victoria vicky
|william will bill billy|dmitri dima|giuseppe beppe"""
_NICKNAMES = {forms.split()[0]: forms.split()[1:] for forms in _SHORT_FORMS.split("|")}
# Names that are also everyday words count only with a capital or an @.
_WORDS_TOO = """
mark bill grace hope rose june april august pat sue rob drew rich cat chuck page price brown green white
black young long day king park hall hill wood cook bell lane stone field west north banks case love best
summer dawn joy faith ray frank chase art max sky user admin test team support guest customer agent
manager bot hr"""
_EVERYDAY = FUNCTION_WORDS | frozenset(_WORDS_TOO.split())
# In words, or in characters of Chinese or Japanese.
_LONGEST = 8


class Mention(NamedTuple):
    # More than one when the name is shared.
    people: frozenset[str]
    start: int
    end: int


class Names:
    def __init__(self) -> None:
        self._people: dict[tuple[str, ...], frozenset[str]] = {}
        self._first_words: set[str] = set()

    def copy(self) -> "Names":
        other = Names()
        other._people, other._first_words = self._people.copy(), self._first_words.copy()
        return other

    def add(self, person: Person) -> None:
        for form in _forms(person):
            self._people[form] = self._people.get(form, frozenset()) | {person.id}
            self._first_words.add(form[0])

    def remove(self, person: Person) -> None:
        for form in _forms(person):
            self._people[form] = self._people.get(form, frozenset()) - {person.id}

    def find(self, text: str, words: Sequence[Word]) -> list[Mention]:
        found, position = [], 0
        while position < len(words):
            plain = words[position].plain
            length = 1
            if plain in self._first_words or plain[:-1] in self._first_words:
                for length in range(min(_LONGEST, len(words) - position), 0, -1):
                    if people := self._named(text, words[position : position + length]):
                        found.append(Mention(people, words[position].start, words[position + length - 1].end))
                        break
            position += length
        return found

    def _named(self, text: str, words: Sequence[Word]) -> frozenset[str]:
        form = tuple(word.plain for word in words)
        if not self._people.get(form) and form[-1].endswith("s"):
            possessive = not text[words[-1].end - 2].isalnum() or len(form[-1]) > 4
            form = (*form[:-1], form[-1][:-1]) if possessive else form
        start = words[0].start
        if len(form) == 1 and text[start - 1 : start] != "@":
            if len(form[0]) < 2 or form[0].isdigit():
                return frozenset()
            if form[0] in _EVERYDAY and not text[start].isupper():
                return frozenset()
        return self._people.get(form, frozenset())


def nearest(people: frozenset[str], members: Collection[str]) -> frozenset[str]:
    """Of those who share a name, the ones in the channel, if any are."""
    return frozenset(person for person in people if person in members) or people


def _forms(person: Person) -> Iterator[tuple[str, ...]]:
    # An id such as maya.okafor@example.com is all the name that some people have.
    full = person.name or re.sub(r"[._]", " ", person.id.partition("@")[0])
    name = plain_words(full)
    wholes = (plain_words(person.id), name, *map(plain_words, person.aliases))
    yield from (form for form in wholes if 0 < len(form) <= _LONGEST)
    if not name:
        return
    given = plain_words(full.split()[0]) or name[:1]
    for first in (given, *((short,) for short in _NICKNAMES.get(given[0], ()))):
        yield first
        if len(name) > len(given):
            yield from ((*first, name[-1]), (*first, name[-1][0]))
    if len(name[-1]) > 2:
        yield name[-1:]
    # Family and given names are often written as one, and are mostly two characters each.
    if is_unspaced(name[0]):
        yield from (plain_words(full.split()[-1]),) if " " in full else (name[:2], name[-2:])
