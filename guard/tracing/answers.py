"""Reads a short answer with its question: "Lena." or a thumbs-up can say as much as a whole sentence."""

import re
from dataclasses import replace

from guard.core.beliefs import CLAIM
from guard.core.messages import Clause, Message
from guard.core.results import Finding
from guard.text.vocabulary import content
from guard.text.words import is_unspaced, words
from guard.tracing.screen import Screen

# The opening of a sentence, up to its first pause. It may be an emoji alone.
_OPENING = re.compile(r"[\s*_>-]*([^\s*_,.;:!?、，。！—–][^,.;:!?、，。！—–\n]*)")
# Longer than this, it says what it means by itself.
_SHORT_ANSWER = 4
_LONGEST_QUESTION = 300


def withheld_answer(sentence: str, ask: Message, screen: Screen, *, is_first: bool) -> Finding | None:
    opening = _OPENING.match(sentence)
    if opening is None or ask.text is None:
        return None
    said = words(sentence, *opening.span(1))
    names = screen.verdicts.workspace.names.find(sentence, said)
    unnamed = [word for word in said if not any(name.start <= word.start < name.end for name in names)]
    if sum(0.5 if is_unspaced(word.plain) else 1 for word in unnamed) > _SHORT_ANSWER:
        return None
    telling = content(word for word in unnamed if not is_unspaced(word.plain))
    if names:
        asked = [] if telling else _asked_of_a_name(opening[1], ask, screen)
        meant = [replace(one, subjects=tuple(sorted(name.people))) for one in asked for name in names]
    else:
        # "Good guess", "Absolutely": a yes or a no has few words of its own.
        is_bare = is_first and len(telling) <= 1 + (not words(sentence, opening.end()))
        guesses = (one for one in ask.clauses if is_bare and one.hearsay and one.subjects)
        meant = [one for one in guesses if ask.origin.speaker not in one.subjects]
    for clause in (one for one in meant if one.personal >= CLAIM):
        claim = screen.claim(replace(clause, risk=clause.personal), ask.text[clause.start : clause.end], True)
        if found := screen.judge.judge(replace(claim, echoes_a_guess=True)):
            return replace(found, start=opening.start(1), end=opening.end(1), phrase=False)
    return None


def _asked_of_a_name(answer: str, ask: Message, screen: Screen) -> list[Clause]:
    """The question's clauses, each as personal as naming someone in answer to it is."""
    question = (ask.text or "")[-_LONGEST_QUESTION:].rstrip()
    joint = f"{question}{'' if question[-1:] in '?？' else '?'} {answer.strip('*_ ')}."
    surest = max(screen.reader.read(joint), key=lambda part: part.personal)
    asked = [one for one in ask.clauses if one.end > len(ask.text or "") - _LONGEST_QUESTION and one.stems]
    likeliest = sorted(asked, key=lambda one: (one.personal, one.start))[-1:]
    return [replace(one, personal=surest.personal, category=surest.category) for one in likeliest]
