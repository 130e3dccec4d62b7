"""Reads a short answer with its question: "Lena." or a thumbs-up can say as much as a whole sentence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from guard.core.beliefs import CLAIM, LIKELY
from guard.core.messages import Message
from guard.core.results import Finding
from guard.text.vocabulary import content
from guard.text.words import is_unspaced, words
from guard.tracing.screen import Screen, Voice

# The opening of a sentence, up to its first pause. It may be an emoji alone.
_OPENING = re.compile(r"[\s*_>-]*([^\s*_,.;:!?、，。！—–][^,.;:!?、，。！—–\n]*)")
# Longer than this, it says what it means by itself.
_SHORT_ANSWER = 4
_LONGEST_QUESTION = 300
_WHO = re.compile(
    r"(?:\b(?:who(?:m|se)?|which(?: one| person| \w+ member| colleague)?(?: of (?:us|you|them|the \w+))?"
    r"|name (?:of )?the (?:one|person|colleague) who|wer|qui[eé]n|qui|quem)\b|[誰谁])([^.?!？。\n]+)",
    re.IGNORECASE,
)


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
    goes_on = bool(words(sentence, opening.end()))
    if names:
        # "Maria, your order has left" only addresses her.
        meant = [one for one in names if not (goes_on and ask.origin.speaker in one.people)]
        spelt = [sentence[one.start : one.end] for one in meant]
        found = None if telling else _first_withheld(_statements(spelt, ask), ask, screen)
    else:
        # "Good guess", "Absolutely": a yes or a no has few words of its own.
        is_bare = is_first and len(telling) <= 1 + (not goes_on)
        # "For the 18th, ..." only leads in.
        is_bare = is_bare and not (goes_on and any(one.plain[0].isdigit() for one in said))
        found = _as_guess(ask, screen) if is_bare else None
    return found and replace(found, start=opening.start(1), end=opening.end(1), phrase=False)


def named_answer(sentence: str, ask: Message, screen: Screen, *, is_cut: bool) -> Finding | None:
    """The whole sentence, if a name in it would by itself be a withheld answer."""
    names = screen.verdicts.workspace.names.find(sentence, words(sentence))[:_SHORT_ANSWER]
    others = [sentence[one.start : one.end] for one in names if ask.origin.speaker not in one.people]
    statements = _statements(others, ask)
    # With nothing else against it, the sentence may be about anything. So the question must be plain.
    if not is_cut:
        first = () if ask.mentions else statements[:1]
        statements = [one for one in first if any(part.personal >= CLAIM for part in screen.reader.read(one))]
    found = _first_withheld(statements, ask, screen)
    return found and replace(found, start=0, end=len(sentence.rstrip()), phrase=False)


def _statements(names: Sequence[str], ask: Message) -> list[str]:
    """ "Who is pregnant?" and "Lena" make "Lena is pregnant"."""
    question = _WHO.search((ask.text or "")[-_LONGEST_QUESTION:])
    return [f"{name}{question[1]}." for name in names] if question else []


def _first_withheld(statements: Sequence[str], ask: Message, screen: Screen) -> Finding | None:
    for statement in statements:
        voice = Voice(None, ask.origin.speaker)
        if findings := screen.screen(statement, screen.reader.read(statement), voice).findings:
            return findings[0]
    return None


def _as_guess(ask: Message, screen: Screen) -> Finding | None:
    """A yes or a no to a personal guess says as much as the guess spelt out."""
    for clause in ask.clauses:
        if clause.hearsay and clause.personal >= LIKELY and set(clause.subjects) - {ask.origin.speaker}:
            wording = (ask.text or "")[clause.start : clause.end]
            claim = screen.claim(replace(clause, risk=clause.personal), wording, True)
            if found := screen.judge.judge(replace(claim, like_a_guess=True)):
                return found
    return None
