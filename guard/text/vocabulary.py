"""Which words carry content, their stems, and the closed classes of words that grammar turns on."""

import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache

import snowballstemmer
from spacy.lang.en.stop_words import STOP_WORDS

from guard.text.words import Word, is_unspaced, plain_words


def _set(listed: str) -> frozenset[str]:
    return frozenset("".join(plain_words(word)) for word in listed.split())


FUNCTION_WORDS = frozenset(plain_words(" ".join(STOP_WORDS))) | _set(
    """im ive id ill youre youve hes shes theyre weve dont doesnt didnt cant wont isnt arent wasnt hasnt
    havent thats theres whats lets u ur pls plz ok okay yes yeah yep hi hey hello thanks thx ty lol btw fyi
    tbh cos coz bc til till got getting going gonna like sure oh w"""
)
FIRST_PERSON = _set("i im ive id my me mine myself ich mein meine yo mi je jai mon eu meu minha 私 僕 我")
SECOND_PERSON = _set("you your youre youve youll youd yours u ur")
THIRD_PERSON = _set("he she his her hers him hes shes herself himself ella elle ele ela 彼 她")
# A particular person, with no name given.
SOMEONE = _set(
    """someone somebody user employee colleague coworker teammate member us staffer
    jemand kollege kollegin nutzer alguien usuario companero companera quelquun collegue utilisateur alguem
    colega"""
)
# Where one clause can be parted from the next.
JOINERS = _set(
    """and but so because cos coz cuz bc since as while whilst although though which who due after until til
    unless plus also meaning given whereas then with including following owing
    und aber weil da wegen deshalb daher y pero porque por et mais parce car donc mas pois entao
    perche omdat"""
)
# "I'm not pregnant" and "my sister is pregnant" sound like an announcement of a pregnancy, and are not one.
DENIALS = _set("not never no isnt dont havent wasnt didnt nicht kein keine pas nao non niet 不 没")
RELATIVES = _set(
    " ".join(
        f"{word} {word}s"
        for word in """mum mom mother dad father sister brother son daughter wife husband partner aunt uncle
        cousin friend mutter vater schwester bruder tochter frau madre padre hermana hermano hija esposa mere
        pere soeur frere fille femme mae pai irma irmao filha 母 父 姉 妹 兄 弟 妻 娘 妈 爸 姐 哥""".split()  # noqa: SIM905
    )
)

# A permission that holds one of these is not for now, or not for all whom it names.
CONDITIONS = _set("after once when until til tomorrow later next yet except apart besides but not")
# Only the roster can say which group these mean.
GROUPS = _set(
    """team teammates crew squad group colleagues others everyone everybody folks kollegen equipo companeros
    equipe collegues time colegas チーム みんな 皆 团队 大家 同事 组里"""
)

_STEMMER = snowballstemmer.stemmer("english")
_STEMMER_LOCK = threading.Lock()


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


def stem(word: str) -> str:
    return _stem(word) if word.isalpha() and len(word) < 30 else word


def content(words: Iterable[Word]) -> list[Word]:
    """In Chinese and Japanese, each pair of characters. Hiragana spell the grammar, and are left out."""
    found, previous = [], None
    for word in words:
        if not is_unspaced(word.plain):
            if word.plain not in FUNCTION_WORDS and len(word.plain) > 1:
                found.append(word)
        elif word.plain > "\u30a0":
            if previous is not None and previous.end == word.start:
                found.append(Word(previous.plain + word.plain, previous.start, word.end))
            previous = word
    return found


def has_substance(words: Sequence[Word]) -> bool:
    return bool(content(words)) or any(word.plain.isdigit() for word in words)
