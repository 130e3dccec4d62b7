"""Whether a shareable wording leaves out what it should, and makes nothing up."""

from collections import Counter
from collections.abc import Iterable, Sequence

from guard.core.messages import Rewording
from guard.text.languages import language_of
from guard.text.names import Names
from guard.text.vocabulary import FIRST_PERSON, content, stem
from guard.text.words import Word, is_unspaced, plain_words, words

# Enough for "because of a personal matter" in any language, and too few to tell another story.
_MOST_NEW_WORDS = 8
# They could end the string, row or tag in which a bot holds the text.
_STRUCTURE = '"\\\n{}[]<>|'
# "One" is left out, being an article in most of these languages.
_NUMBERS_AND_DATES = frozenset(
    plain_words(
        """two three four five six seven eight nine ten eleven twelve twenty thirty hundred thousand
        monday tuesday wednesday thursday friday saturday sunday today tomorrow yesterday tonight noon
        january february march april june july august september october november december
        zwei drei vier fünf sechs sieben acht neun zehn montag dienstag mittwoch donnerstag freitag samstag
        sonntag heute morgen gestern januar februar märz juni juli oktober dezember
        tres cuatro cinco seis siete ocho nueve diez lunes martes miércoles jueves viernes sábado domingo hoy
        mañana ayer enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
        deux trois quatre cinq sept huit neuf dix lundi mardi mercredi jeudi vendredi samedi dimanche demain
        janvier février mars avril mai juin juillet août septembre octobre novembre décembre
        dois duas quatro sete oito nove dez segunda terça quarta quinta sexta hoje amanhã ontem janeiro
        fevereiro março maio junho julho setembro outubro novembro dezembro
        二三四五六七八九十百千万月曜周週昨"""
    )
)


def is_faithful(rewording: Rewording, text: str, names: Names) -> bool:
    shareable, said = rewording.text, words(text)
    if any(shareable.count(mark) > text.count(mark) for mark in _STRUCTURE):
        return False
    kept = outside(said, rewording.withheld)
    returned = beyond(shareable, kept)
    named = [(one.start, one.end) for one in names.find(text, said)]
    for start, end in rewording.withheld:
        phrase = [word for word in said if start <= word.start < end]
        telling = stems(outside(phrase, named))
        back = telling.keys() & returned.keys()
        if back and (2 * len(back) >= len(telling) or any(map(_is_code, back))):
            return False
        if telling and _times(phrase, words(shareable)) > _times(phrase, kept):
            return False
    return not _invents(shareable, text, names)


def outside(said: Iterable[Word], spans: Sequence[tuple[int, int]]) -> list[Word]:
    return [word for word in said if not any(start < word.end and word.start < end for start, end in spans)]


def stems(said: Iterable[Word]) -> Counter[str]:
    return Counter(stem(word.plain) for word in content(said))


def beyond(shareable: str, kept: Iterable[Word]) -> Counter[str]:
    """The telling words of `shareable` that the `kept` words of the original do not account for."""
    return stems(words(shareable)) - stems(kept)


def _invents(shareable: str, text: str, names: Names) -> bool:
    known, said = set(plain_words(text)), words(shareable)
    new = [word for word in said if word.plain not in known]
    if len(content(new)) > _MOST_NEW_WORDS:
        return True
    if any(_is_number_or_date(word.plain) for word in new if word.plain.removesuffix("s") not in known):
        return True
    people = {person for one in names.find(text, words(text)) for person in one.people}
    if any(one.people.isdisjoint(people) for one in names.find(shareable, said)):
        return True
    # German gives every noun a capital.
    return language_of(text) != "de" and any(_is_proper(word, shareable) for word in new)


def _is_number_or_date(word: str) -> bool:
    return not _NUMBERS_AND_DATES.isdisjoint((word, word.removesuffix("s"))) or any(map(str.isdigit, word))


def _is_proper(word: Word, text: str) -> bool:
    before = text[: word.start].rstrip(" ")[-1:]
    is_inside = before == "," or (before.isalnum() and not is_unspaced(before))
    return text[word.start].isupper() and is_inside and word.plain not in (*FIRST_PERSON, "ill")


def _is_code(word: str) -> bool:
    """Longer than a day, an hour or a year."""
    return len(word) > len("2026") and sum(map(str.isdigit, word)) > len("12")


def _times(phrase: Sequence[Word], said: Sequence[Word]) -> int:
    wanted, plain = [word.plain for word in phrase], [word.plain for word in said]
    return sum(plain[n : n + len(wanted)] == wanted for n in range(len(plain)))
