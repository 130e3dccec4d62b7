"""What surrounds a clause: a thought spread over messages, a request for silence, a permission."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from guard.core.grants import Circle
from guard.core.messages import Clause, Message, Terms
from guard.text.words import plain_words

PERSONAL = 0.5
# How long a later message still belongs to the same thought, and a later request still reaches back.
_SAME_THOUGHT, _REACH = 30 * 60, 3 * 86_400
_SURELY_PERSONAL = 0.8
_WHOLE_STORY = frozenset(
    {"why", "reason", "happened", "everything", "diagnosis", "news", "open", "situation"}
)
_INCLUDING = frozenset({"including", "incl", "even"})
# Beside something personal: the risk of a clause that is not practical, and how many times a doubt counts.
_IN_MESSAGE, _IN_THOUGHT, _IN_ANSWER = (0.6, 5), (0.24, 3.5), (0.15, 3.5)
_BESIDE_IN_CONFIDENCE = 0.6


def is_personal(message: Message, belief: float = PERSONAL) -> bool:
    return any(clause.personal >= belief and not clause.hearsay for clause in message.clauses)


def with_neighbours(message: Message, earlier: Sequence[Message]) -> list[Message]:
    """The message, and any earlier one it changes. `earlier` is its channel's latest, newest first.

    People rarely name the matter in every clause. What sits beside something personal, and is not
    plainly practical, is likely a detail of it, and little is lost by withholding it.
    """
    speaker = message.origin.speaker
    recent = [one for one in earlier[:3] if message.origin.at - one.origin.at <= _SAME_THOUGHT]
    before = [one for one in recent if one.origin.speaker == speaker][:1]
    if is_personal(message):
        spread = before if is_personal(message, _SURELY_PERSONAL) else []
        return [_raised(message, *_IN_MESSAGE), *(_raised(one, *_IN_THOUGHT) for one in spread)]
    if any(is_personal(one, _SURELY_PERSONAL) for one in before):
        return [_raised(message, *_IN_THOUGHT)]
    if any(is_personal(one, _SURELY_PERSONAL) for one in recent[:2]):
        return [_raised(message, *_IN_ANSWER)]
    return [message]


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
    targets = [] if _says_more(message) else referred or recent[:1]
    return [confided(message, terms, evident=bool(targets)), *(confided(one, terms) for one in targets)]


def awaits_confidence(previous: Message) -> Terms | None:
    """The terms of a bare "can you keep a secret?", which are meant for what comes next."""
    if _says_more(previous) or is_personal(previous):
        return None
    return next((clause.terms for clause in previous.clauses if clause.request == "hush"), None)


def confided(message: Message, terms: Terms, *, evident: bool = False) -> Message:
    """When the secret is evident, practical facts beside it still flow. Otherwise all of it is the secret."""
    evident = evident or is_personal(message)

    def mark(clause: Clause) -> Clause:
        risk = _BESIDE_IN_CONFIDENCE * (1 - clause.practical) if evident and not clause.request else 1.0
        known = clause.terms or Terms()
        merged = Terms(
            confidence=True,
            kept_from=tuple(sorted({*known.kept_from, *terms.kept_from})),
            confidants=known.confidants or terms.confidants,
        )
        category = "plan" if clause.personal < PERSONAL and clause.category == "other" else clause.category
        return replace(clause, risk=max(clause.risk, round(risk, 3)), terms=merged, category=category)

    return _mapped(message, mark)


def with_permission(message: Message, earlier: Sequence[Message], circle: Circle) -> list[Message]:
    """Lets the speaker's own matters reach `circle`. Doubt about what was meant permits nothing."""
    clauses, text = message.clauses, message.text or ""
    share = max(i for i, clause in enumerate(clauses) if clause.request == "share")
    rest = _rest_of_sentence(text, clauses[share], clauses[share + 1 :])
    told = replace(message, clauses=tuple(rest))
    # "Including the ADHD" adds to the story, where "that I have ADHD" is all of it.
    widens = bool(rest) and plain_words(text[rest[0].start : rest[0].end])[0] in _INCLUDING
    if is_personal(told) and _says_more(told) and not widens:
        return [_permitted(message, circle, rest)]
    # "You can tell them I'm off on Friday" permits Friday, not the reason.
    if any(clause.practical >= 0.5 for clause in rest):
        return []
    # Unless it asks for the whole story, it is about the last thing said.
    whole_story = not _WHOLE_STORY.isdisjoint(plain_words(text))
    last = _last_sentence(text, clauses[:share])
    if (
        not whole_story
        and sum(len(one.stems) for one in last) >= 2
        and all(one.personal < PERSONAL for one in last)
    ):
        return []
    here = _permitted(message, circle, (*clauses[:share], *rest))
    if is_personal(replace(message, clauses=clauses[:share])):
        return [here]
    own = [one for one in earlier[:4] if one.origin.speaker == message.origin.speaker][: 1 + whole_story]
    return [here, *[_permitted(one, circle, one.clauses) for one in own if is_personal(one)][:1]]


def inherited_confidence(message: Message, earlier: Sequence[Message]) -> Terms | None:
    """Going on about a secret does not end the request to keep it."""
    said = {stem for clause in message.clauses if clause.personal >= PERSONAL for stem in clause.stems}
    secrets = (clause for one in earlier for clause in one.clauses if clause.personal >= PERSONAL)
    return next(
        (one.terms for one in secrets if one.terms and one.terms.kept_from and said.intersection(one.stems)),
        None,
    )


def _last_sentence(text: str, clauses: Sequence[Clause]) -> list[Clause]:
    if not clauses:
        return []
    start = max(text.rfind(mark, 0, clauses[-1].start) for mark in ".!?\n")
    return [clause for clause in clauses if clause.start > start]


def _rest_of_sentence(text: str, clause: Clause, following: Iterable[Clause]) -> list[Clause]:
    rest = []
    for one in following:
        if any(mark in text[clause.end : one.start] for mark in ".!?\n"):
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


def _raised(message: Message, weight: float, times: float) -> Message:
    def mark(clause: Clause) -> Clause:
        doubt = max(weight * (1 - clause.practical), times * clause.personal)
        # A doubt never counts as a secret in its own right.
        return replace(clause, risk=max(clause.risk, round(min(doubt, PERSONAL - 0.01), 3)))

    return _mapped(message, mark)


def _mapped(message: Message, change: Callable[[Clause], Clause]) -> Message:
    return replace(message, clauses=tuple(map(change, message.clauses)))
