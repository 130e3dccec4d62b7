"""Content words, and whether a text is in a language the tagger can read."""

import re
import runpy
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import snowballstemmer
import spacy
from spacy.lang.en.stop_words import STOP_WORDS

from guard.text.words import Word, plain_words

_CHAT_FILLER = """im ive id ill youre youve hes shes theyre weve dont doesnt didnt cant wont isnt arent wasnt
hasnt havent thats theres whats lets u ur pls plz ok okay yes yeah yep hi hey hello thanks thx ty lol btw fyi
tbh cos coz bc til till got getting going gonna like sure oh w"""
FUNCTION_WORDS = frozenset(plain_words(" ".join(STOP_WORDS))) | frozenset(_CHAT_FILLER.split())

_LATIN_SCRIPT = (
    "de",
    "fr",
    "es",
    "it",
    "pt",
    "nl",
    "pl",
    "tr",
    "sv",
    "da",
    "ro",
    "id",
    "cs",
    "hu",
    "fi",
    "tl",
)


def _stop_words(code: str) -> frozenset[str]:
    """Importing the language's package would compile its tokeniser, which takes seconds."""
    module = runpy.run_path(str(Path(spacy.__file__).parent / "lang" / code / "stop_words.py"))
    return frozenset(plain_words(" ".join(module["STOP_WORDS"])))


_FOREIGN = [_stop_words(code) - FUNCTION_WORDS for code in _LATIN_SCRIPT]
_ANY_FOREIGN = frozenset().union(*_FOREIGN)
# Function words that are also everyday words in those languages say nothing about the language.
_PLAINLY_ENGLISH = FUNCTION_WORDS - set(
    plain_words("a i in me no do so to on am an as was is we he her by had will also w u")
)

_CODE = re.compile(r"[|=>]|\w_\w|://|\w\+\w|(?:^|\s)/\w")

_STEMMER = snowballstemmer.stemmer("english")
_STEMMER_LOCK = threading.Lock()


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


def stem(word: str) -> str:
    return _stem(word) if word.isalpha() and len(word) < 30 else word


def content(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.plain not in FUNCTION_WORDS and len(word.plain) > 1]


def is_unreadable(text: str, words: Sequence[Word], rarity: Callable[[str], float]) -> bool:
    """Whether a sentence is in some language other than English."""
    spelt = [word.plain for word in words if word.plain.isalpha()]
    other_script = sum(character > "\u036f" for word in spelt for character in word)
    if other_script >= 2 and other_script * 5 >= sum(map(len, spelt)):
        return True
    english = sum(word in _PLAINLY_ENGLISH for word in spelt)
    unknown = sum(rarity(word) == 1 for word in spelt)
    if english * 4 > len(spelt) or unknown == 0:
        return False
    suspects = {word for word in spelt if word in _ANY_FOREIGN and len(word) > 1}
    foreign = max(len(suspects & language) for language in _FOREIGN) if suspects else 0
    if foreign >= 2 and foreign > english and (foreign + unknown) * 2 > len(spelt):
        return True
    # Commands and paths are no language.
    if _CODE.search(text, words[0].start, words[-1].end):
        return False
    # No list knows every language, but hardly any of its words will be in an English vocabulary.
    names = sum(text[word.start].isupper() for word in words[1:])
    return (
        english == 0
        and len(spelt) >= 4
        and unknown + foreign - names >= 3
        and unknown >= 0.75 * (len(spelt) - foreign)
    )
