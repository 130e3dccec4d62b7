"""Neutral words for a phrase that a sentence cannot do without. They name no kind of matter."""

import re

from guard.text.languages import language_of

# For each language: the words alone, and those that follow "her" or "Ana's".
_WORDS = {
    "en": ("a personal matter", "situation"),
    "de": ("eine persönliche Angelegenheit", "Situation"),
    "es": ("un asunto personal", "situación"),
    "fr": ("une affaire personnelle", "situation"),
    "pt": ("um assunto pessoal", "situação"),
    "it": ("una questione personale", "situazione"),
    "nl": ("een persoonlijke zaak", "situatie"),
    "ja": ("個人的な事情", "事情"),
    "zh": ("个人事务", "情况"),
    "ko": ("개인 사정", "사정"),
}
_PLURAL = ("personal matters", "circumstances")
_OWNER = (
    r"(?:\b(?:my|your|his|her|our|their|the|[ms]ein\w{0,2}|ihr\w{0,2}|mis?|sus?|mon|ma|mes|sa|ses|meus?"
    r"|minhas?|seus?|suas?|mi[oa]|mijn|zijn|haar) |\w['’]s |s['’] |[の的])"
)
_AFTER_OWNER = re.compile(f"{_OWNER}$", re.IGNORECASE)
_OPENS_WITH_OWNER = re.compile(r"(?:my|your|his|her|our|their) ", re.IGNORECASE)
_ARTICLE = re.compile(r"\ban? $", re.IGNORECASE)
_HEAD = re.compile(r"(\w+)(?: (?:of|for|with|in|from|to|on|at|about) .*)?$", re.DOTALL)


def replaced(left: str, phrase: str, right: str) -> str:
    """`left`, with what stands in for `phrase` after it."""
    language = language_of(f"{left[-100:]}{phrase}{right[:100]}")
    if owner := _OPENS_WITH_OWNER.match(phrase):
        left, phrase = left + owner[0], phrase[owner.end() :]
    forms = _WORDS[language]
    if language == "en":
        head = _HEAD.search(phrase[:200])
        is_plural = bool(head and re.search(r"[^sui]s$", head[1])) and not re.match(
            r" (?:is|has|was)\b", right
        )
        forms = _PLURAL if is_plural and not _ARTICLE.search(left[-4:]) else forms
        left = left[:-4] + _ARTICLE.sub("", left[-4:])
    words = forms[bool(_AFTER_OWNER.search(left[-12:]))]
    opens_sentence = phrase[:1].isupper() and not re.search(r"\w,? $", left[-3:])
    return left + (words[0].upper() + words[1:] if opens_sentence else words)
