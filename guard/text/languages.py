"""Which language a sentence is in, and whether the reader was trained on it."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

READ = ("en", "de", "es", "fr", "pt", "it", "nl", "ja", "zh", "ko")
# What the identifier often calls those languages in a short text. `zxx` is code and other non-language.
_TAKEN_FOR = {"gl": "pt", "af": "nl", "pcm": "en", "wuu": "zh", "yue": "zh", "zxx": "en"}
# Of 6,902 lines in the languages that are read, one fell below this.
_LEAST_BELIEF = 0.02
# A few words say too little of their language to overrule English.
_PLAINLY = 0.6
_SAMPLE = 300


def is_unreadable(sentence: str) -> bool:
    letters = [] if sentence.isascii() else [character for character in sentence if character.isalpha()]
    other_script = sum("\u036f" < one < "\u1100" or "\u11ff" < one < "\u1d00" for one in letters)
    if other_script >= 2 and other_script * 5 >= len(letters):
        return True
    if len(sentence.split(maxsplit=1)) < 2:
        return False
    # Ranking every language takes twice as long as naming the likeliest.
    likeliest, belief = identifier().classify(sentence[:_SAMPLE])
    is_read = _TAKEN_FOR.get(likeliest, likeliest) in READ and belief >= _LEAST_BELIEF
    return not is_read and sum(_beliefs(sentence).values()) < _LEAST_BELIEF


def language_of(sentence: str) -> str:
    """One of `READ`."""
    beliefs = _beliefs(sentence)
    likeliest = max(beliefs, key=beliefs.__getitem__)
    return likeliest if beliefs[likeliest] > _PLAINLY * sum(beliefs.values()) else "en"


def is_english(text: str) -> bool:
    return language_of(text) == "en" and not is_unreadable(text)


def _beliefs(sentence: str) -> dict[str, float]:
    beliefs = dict.fromkeys(READ, 0.0)
    for language, belief in identifier().rank(sentence[:_SAMPLE]):
        if (read := _TAKEN_FOR.get(language, language)) in beliefs:
            beliefs[read] += belief
    return beliefs


@cache
def identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
