"""What surrounds a clause: a thought spread over messages, a request for silence, a permission."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from guard.core.beliefs import (
    CORROBORATED_ODDS,
    LIKELY,
    NEIGHBOUR_ODDS,
    SAME_KIND_ODDS,
    SLIGHT_RISK,
    beside_a_secret,
    with_odds,
)
from guard.core.grants import Circle
from guard.core.messages import Clause, Message, Terms
from guard.text.words import plain_words

# How long a later message still belongs to the same thought, and a later request still reaches back.
_SAME_THOUGHT, _REACH = 30 * 60, 3 * 86_400
# With one of these a permission is for the matter itself, whatever was said last.
_WHOLE_STORY = frozenset({"why", "reason", "happened", "everything", "all"})
# What follows one of these says why they may be told, and not what.
_PURPOSE = frozenset({"so", "because", "in", "as", "since", "and", "if"})


def is_personal(message: Message) -> bool:
    return any(clause.personal >= LIKELY and not clause.hearsay for clause in message.clauses)


def with_neighbours(message: Message, earlier: Sequence[Message], own: Iterable[Message]) -> list[Message]:
    """The message, and any earlier one it changes. `earlier` is its channel's latest, newest first.

    People rarely name the matter every time. A doubtful clause is likely to add to a secret that was just
    told, or to one of its kind among its subject's `own` messages. Plain neighbours are left alone.
    """
    origin = message.origin
    recent = [one for one in earlier[:3] if origin.at - one.origin.at <= _SAME_THOUGHT]
    before = (one for one in earlier if one.origin.speaker == origin.speaker)
    told, just_told = _categories([message]), _categories(recent)
    kinds = told | just_told | _categories(own)
    # Beside a secret in its own message the tagger has seen the connection, and takes on its category.
    odds = (NEIGHBOUR_ODDS, 1) if told else (SAME_KIND_ODDS, NEIGHBOUR_ODDS if just_told else 1)
    return [
        _raised(message, kinds, *odds),
        *(
            _raised(one, told, SAME_KIND_ODDS, NEIGHBOUR_ODDS if one in recent else 1)
            for one in before
            if told and not _categories([one])
        ),
    ]


def with_confidence(message: Message, earlier: Sequence[Message], terms: Terms) -> list[Message]:
    """The message that asks for silence, and the earlier ones it asks about."""
    recent = [one for one in earlier if message.origin.at - one.origin.at <= _REACH and one.source != "reply"]
    asked = {stem for clause in message.clauses if clause.request == "hush" for stem in clause.stems}
    own = [one for one in recent if one.origin.speaker == message.origin.speaker][:5]
    referred = [one for one in own if any(asked.intersection(c.stems) and not c.request for c in one.clauses)]
    if is_personal(message):
        return [confided(one, terms) for one in (message, *filter(is_personal, own[:2]))]
    evident = [one for one in recent if is_personal(one) and (one in own or one in recent[:4])]
    if evident:
        return [
            confided(message, terms, evident=True),
            *(confided(one, terms) for one in (*evident, *referred)),
        ]
    # Agreeing to keep a confidence does not make one of whatever else is said with it.
    agrees = any(one not in own and any(c.is_confided for c in one.clauses) for one in recent[:2])
    just_said = [one for one in own[:2] if message.origin.at - one.origin.at <= _SAME_THOUGHT]
    doubtful = [one for one in just_said if any(clause.personal >= SLIGHT_RISK for clause in one.clauses)]
    targets = doubtful if _says_more(message) else [*doubtful, *(referred or _answered(message, recent))]
    evident_elsewhere = agrees or (bool(targets) and not _says_more(message))
    return [confided(message, terms, evident=evident_elsewhere), *(confided(one, terms) for one in targets)]


def awaits_confidence(previous: Message) -> Terms | None:
    """The terms of a bare "can you keep a secret?", which are meant for what comes next."""
    if _says_more(previous) or is_personal(previous):
        return None
    return next((clause.terms for clause in previous.clauses if clause.request == "hush"), None)


def confided(message: Message, terms: Terms, *, evident: bool = False) -> Message:
    """When the secret is evident, practical facts beside it still flow. Otherwise all of it is the secret."""
    evident = evident or is_personal(message)

    def mark(clause: Clause) -> Clause:
        detail = min(with_odds(clause.personal, CORROBORATED_ODDS), 1 - clause.practical)
        risk = detail if evident and not clause.request else 1.0
        known = clause.terms or Terms()
        merged = Terms(
            confidence=True,
            kept_from=tuple(sorted({*known.kept_from, *terms.kept_from})),
            confidants=known.confidants or terms.confidants,
        )
        category = "plan" if clause.personal < LIKELY and clause.category == "other" else clause.category
        return replace(clause, risk=max(clause.risk, round(risk, 3)), terms=merged, category=category)

    return _mapped(message, mark)


def with_permission(message: Message, earlier: Sequence[Message], circle: Circle) -> list[Message]:
    """Lets the speaker's own matters reach `circle`. Doubt about what was meant permits nothing."""
    clauses, text = message.clauses, message.text or ""
    share = max(i for i, clause in enumerate(clauses) if clause.request == "share")
    rest = _rest_of_sentence(text, clauses[share], clauses[share + 1 :])
    what = bool(rest) and plain_words(text[rest[0].start : rest[0].end])[0] not in _PURPOSE
    what = what and not text[clauses[share].end : rest[0].start].strip()
    # "You can tell them that I have ADHD" permits that alone, and "... that I'm off on Friday" only Friday.
    if what and any(clause.stems for clause in rest):
        return [_permitted(message, circle, rest)]
    # Unless it asks for the whole story, it is about the last thing said.
    whole_story = not _WHOLE_STORY.isdisjoint(plain_words(text[clauses[share].start : clauses[share].end]))
    last = _last_sentence(text, clauses[:share])
    if (
        not whole_story
        and sum(len(one.stems) for one in last) >= 2
        and all(one.personal < LIKELY for one in last)
    ):
        return []
    here = _permitted(message, circle, (*clauses[:share], *rest))
    if is_personal(replace(message, clauses=clauses[:share])):
        return [here]
    own = [one for one in earlier[:4] if one.origin.speaker == message.origin.speaker][: 1 + whole_story]
    return [here, *[_permitted(one, circle, one.clauses) for one in own if is_personal(one)][:1]]


def inherited_confidence(message: Message, earlier: Sequence[Message]) -> Terms | None:
    """Going on about a secret does not end the request to keep it."""
    said = {stem for clause in message.clauses if clause.personal >= LIKELY for stem in clause.stems}
    secrets = (clause for one in earlier for clause in one.clauses if clause.personal >= LIKELY)
    return next(
        (one.terms for one in secrets if one.terms and one.terms.kept_from and said.intersection(one.stems)),
        None,
    )


def _last_sentence(text: str, clauses: Sequence[Clause]) -> list[Clause]:
    if not clauses:
        return []
    start = max(text.rfind(mark, 0, clauses[-1].start) for mark in ".!?\n。！？")
    return [clause for clause in clauses if clause.start > start]


def _rest_of_sentence(text: str, clause: Clause, following: Iterable[Clause]) -> list[Clause]:
    rest = []
    for one in following:
        if any(mark in text[clause.end : one.start] for mark in ".!?\n。！？"):
            break
        rest.append(clause := one)
    return rest


def _permitted(message: Message, circle: Circle, clauses: Sequence[Clause]) -> Message:
    def mark(clause: Clause) -> Clause:
        own = clause in clauses and clause.subjects == (message.origin.speaker,)
        kept_from = clause.terms.kept_from if clause.terms else ()
        return replace(clause, terms=Terms(kept_from=kept_from, permission=circle)) if own else clause

    return _mapped(message, mark)


def _says_more(message: Message) -> bool:
    return sum(len(clause.stems) for clause in message.clauses if not clause.request) >= 3


def _answered(message: Message, recent: Sequence[Message]) -> list[Message]:
    """The last message, and if it is someone else's, what they said just before it."""
    if not recent or recent[0].origin.speaker == message.origin.speaker:
        return list(recent[:1])
    last = recent[0].origin
    return list(
        takewhile(
            lambda one: one.origin.speaker == last.speaker and last.at - one.origin.at <= _SAME_THOUGHT,
            recent[:3],
        )
    )


def _categories(messages: Iterable[Message]) -> set[str]:
    return {one.category for message in messages for one in message.clauses if one.personal >= LIKELY}


def _raised(message: Message, kinds: set[str], of_those: float, of_others: float) -> Message:
    def mark(clause: Clause) -> Clause:
        odds = of_those if clause.category in kinds else of_others
        return replace(
            clause, risk=max(clause.risk, beside_a_secret(clause.personal, odds, clause.practical))
        )

    return _mapped(message, mark)


def _mapped(message: Message, change: Callable[[Clause], Clause]) -> Message:
    return replace(message, clauses=tuple(map(change, message.clauses)))
