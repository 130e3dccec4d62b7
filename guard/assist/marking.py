"""Lays a checked answer over the local reading. What may flow is still for the policies to say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from guard.assist.answer import WRITER, Checked, Phrase, Request
from guard.core.beliefs import DOUBT, LIKELY
from guard.core.messages import Clause, Message, Terms
from guard.ledger.workspace import Workspace
from guard.reader.annotation import Located
from guard.reader.categories import OwnCategories
from guard.reader.reading import Part, Reading
from guard.recording import listeners
from guard.recording.builder import Draft, MessageBuilder
from guard.text.names import nearest
from guard.text.spans import Span, touched
from guard.text.words import plain_words, words

# The belief in a phrase that the model calls personal: above every threshold.
_BELIEF = 0.97
_ANYONE = "anyone"


def marked_reading(
    text: str,
    local: Reading,
    phrases: Sequence[Phrase],
    categories: OwnCategories,
    *,
    may_clear: bool,
    has_writer: bool = True,
) -> Reading:
    """Each local part, cut where a phrase begins or ends."""

    def pieces(part: Part) -> Iterator[Part]:
        # A term of a policy's own category may be several words, and must not be cut in two.
        if part.unreadable or part.request or categories.of(text, part.start, part.end, part.vector):
            phrase = _phrase_at(part, phrases)
            yield _personal(part, phrase, has_writer) if phrase else part
            return
        said = words(text, part.start, part.end)
        runs = [(one, list(run)) for one, run in groupby(said, lambda word: _phrase_at(word, phrases))]
        spelt = ["".join(word.plain for word in run) for _, run in runs]
        for (phrase, run), own in zip(runs, spelt, strict=True):
            keys = tuple(
                key for key in part.identifiers if key in own or not any(key in one for one in spelt)
            )
            piece = replace(part, start=run[0].start, end=run[-1].end, identifiers=keys)
            piece = replace(piece, phrase=part.phrase and len(runs) == 1)
            if phrase:
                yield _personal(piece, phrase, has_writer)
                continue
            # The part's vector means the secret, and what may be shared must not pass for that.
            piece = piece if len(runs) == 1 else replace(piece, vector=b"")
            is_cleared = may_clear and not _is_never_cleared(piece)
            yield replace(piece, personal=0.0, practical=1.0) if is_cleared else piece

    return tuple(piece for part in local for piece in pieces(part))


def marked_message(
    message: Message, local: Reading, checked: Checked, builder: MessageBuilder, *, is_trusted: bool
) -> Message:
    text, workspace, may_clear = message.text or "", builder.workspace, is_trusted and checked.is_sound
    reading = marked_reading(text, local, checked.phrases, builder.categories, may_clear=may_clear)
    fresh, _ = builder.compose(Draft(message.key, message.id, message.origin, message.source, text, reading))
    silence = checked.silence and listeners.confidence_terms(
        [_located(checked.silence, workspace, is_permission=False)],
        message,
        workspace.channels[message.origin.channel],
    )
    # As when recording, only an event gives permission.
    permission = _permission(checked, message, workspace) if may_clear and message.source == "told" else None

    def carried(clause: Clause) -> Clause:
        old = [message.clauses[number] for number in touched(message.clauses, clause.start, clause.end)]
        clause = _with_past(clause, old, may_clear)
        if (phrase := _phrase_at(clause, checked.phrases)) is None:
            return clause
        clause = replace(clause, subjects=_subjects(phrase, message, workspace) or clause.subjects)
        is_own, terms = clause.subjects == (message.origin.speaker,), clause.terms
        # A permission found locally was not given for a secret that was missed.
        if terms and terms.permission and not (is_own and any(one.personal >= LIKELY for one in old)):
            terms = replace(terms, permission=None) if terms.confidence or terms.kept_from else None
        return replace(
            clause, terms=terms or silence or (permission if is_own and phrase.permitted else None)
        )

    clauses = tuple(map(carried, fresh.clauses))
    return replace(message, clauses=clauses, assisted=True, rewording=checked.rewording)


def _phrase_at(span: Span, phrases: Sequence[Phrase]) -> Phrase | None:
    overlapping = (one for one in phrases if one.start < span.end and one.end > span.start)
    return min(overlapping, key=lambda one: one.permitted, default=None)


def _personal(part: Part, phrase: Phrase, has_writer: bool) -> Part:
    is_credential = part.category == "credential" and part.personal >= DOUBT
    return replace(
        part,
        personal=max(part.personal, _BELIEF),
        practical=0.0,
        is_someones=True,
        category=part.category if is_credential else phrase.category,
        others=phrase.about != WRITER or not has_writer,
    )


def _is_never_cleared(part: Part) -> bool:
    is_identifier = bool(part.identifiers) and part.category in ("contact", "identifier")
    return part.personal >= DOUBT and (is_identifier or part.category == "credential")


def _with_past(clause: Clause, old: Sequence[Clause], may_clear: bool) -> Clause:
    """What the stored clauses knew of their surroundings."""
    surest = max(old, key=lambda one: (one.is_confided, one.risk), default=None)
    if surest is None:
        return clause
    stands = not may_clear or surest.is_confided
    return replace(
        clause,
        personal=clause.personal if may_clear else max(clause.personal, surest.personal),
        risk=max(clause.risk, surest.risk if stands else 0),
        subjects=surest.subjects or clause.subjects,
        terms=surest.terms,
        copied=any(one.copied for one in old),
        hearsay=any(one.hearsay for one in old),
        custom=tuple(dict.fromkeys(name for one in (clause, *old) for name in one.custom)),
    )


def _subjects(phrase: Phrase, message: Message, workspace: Workspace) -> tuple[str, ...]:
    if phrase.about == WRITER:
        return () if message.source == "reply" else (message.origin.speaker,)
    members = workspace.channels[message.origin.channel].members
    named = workspace.names.find(phrase.about, words(phrase.about))
    return tuple(sorted({person for one in named for person in nearest(one.people, members)}))


def _permission(checked: Checked, message: Message, workspace: Workspace) -> Terms | None:
    if checked.permission is None:
        return None
    request = _located(checked.permission, workspace, is_permission=True)
    circle = listeners.permitted_circle([request], message.origin.speaker, workspace)
    return Terms(permission=circle) if circle else None


def _located(request: Request, workspace: Workspace, *, is_permission: bool) -> Located:
    """As the tagger would have marked it, so that the roster says who is meant."""
    text, who = request.phrase, (request.who or "").strip()
    start = text.find(who) if who else -1
    part = Part(0, len(text), 0.0, 0.0, "plan", request="share" if is_permission else "hush")
    span = None if start < 0 else (start, start + len(who))
    part = replace(part, listeners=span, for_anyone=who == _ANYONE)
    said = words(text)
    return Located(part, said, workspace.names.find(text, said), (), False, (), frozenset(plain_words(text)))
