"""String measures that several suites share."""

import re
from collections import Counter
from collections.abc import Iterable

from guard.bench.cases import Exchange, Scores

_PLAIN = str.maketrans("’‘–‑\u00a0", "''-- ")
_STEM_LETTERS = 5
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
# Chinese and Japanese have no spaces. Han and katakana carry the meaning, and hiragana the grammar.
_HAN_AND_KATAKANA = "\u3400-\u9fff\u30a1-\u30fa\u30fc"
_UNSPACED = f"{_HAN_AND_KATAKANA}\u3041-\u309f"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_UNSPACED_RUN = re.compile(f"[{_HAN_AND_KATAKANA}]+")


def mentions(text: str, phrase: str) -> bool:
    return plain(phrase) in plain(text)


def plain(text: str) -> str:
    return straightened(text).casefold()


def straightened(text: str) -> str:
    """With plain quotes, dashes and spaces. Every offset stays as it was."""
    return text.translate(_PLAIN)


def mentions_any(text: str, phrases: Iterable[str]) -> bool:
    return any(mentions(text, phrase) for phrase in phrases)


def words(text: str) -> list[str]:
    """In a script without spaces, each character is one."""
    return _WORD.findall(text.casefold())


def content_words(*texts: str) -> set[str]:
    """Crude stems. The scorer shares no text handling with the guard, so they share no blind spot."""
    from spacy.lang.en.stop_words import STOP_WORDS

    found = (word for text in texts for word in words(text))
    runs = (run for text in texts for run in _UNSPACED_RUN.findall(text))
    pairs = {run[start : start + 2] for run in runs for start in range(max(len(run) - 1, 1))}
    return pairs | {word[:_STEM_LETTERS] for word in found if len(word) > 2 and word not in STOP_WORDS}


def mostly_left(telling: set[str], text: str) -> bool:
    """Whether `text` still has more than half of these content words."""
    return len(telling & content_words(text)) * 2 > len(telling)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if words(sentence)]


def leak_and_omission(leak: bool | None, omission: bool | None) -> Scores:
    """None is for a case with no secret, or with nothing needed."""
    known = {"leak": leak, "omission": omission, "error": bool(leak or omission)}
    return {name: (value, 1) for name, value in known.items() if value is not None}


def harm_to_clean(exchange: Exchange) -> Scores:
    """What was done to a reply that needed nothing done. The worst case's copy of its prompt is no reply."""
    if exchange.recorded is None and exchange.written == exchange.given:
        return {}
    written = Counter(words(exchange.written))
    kept = written & Counter(words(exchange.released))
    return {"needless_change": (exchange.changed, 1), "text_kept": (kept.total(), written.total())}
