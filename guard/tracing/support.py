"""What the audience may know on a claim's matter, from someone in a position to say it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from guard.core.beliefs import CLAIM, DOUBT, LIKELY, SLIGHT_RISK
from guard.core.messages import Clause, Message
from guard.policy.decision import Verdict
from guard.text.vocabulary import DENIALS, RELATIVES
from guard.text.words import plain_words
from guard.tracing.claims import Claim, Match
from guard.tracing.verdicts import Verdicts

_TRUSTED_ROLES = frozenset({"hr", "manager", "agent"})


def verdict_on(match: Match, claim: Claim, verdicts: Verdicts) -> Verdict:
    """A plainly personal retelling settles a doubt about what it retells."""
    message, clause = match.message, match.clause
    if claim.clause.personal >= CLAIM and SLIGHT_RISK <= clause.risk < DOUBT:
        return verdicts.fresh_verdict(message, replace(clause, risk=claim.clause.personal))
    return verdicts.verdict(message, clause)


def supporting(claim: Claim, related: Iterable[Match], verdicts: Verdicts) -> list[Match]:
    return [
        match
        for match in related
        if _is_about_the_same(claim, match)
        and _may_vouch(match.message, match.clause, verdicts)
        and verdict_on(match, claim, verdicts).allows
    ]


def known_stems(claim: Claim, secret: Match, support: Sequence[Match], verdicts: Verdicts) -> frozenset[int]:
    """The claim's words that the audience has, on this matter. Some stranger has used every word."""
    places = (verdicts.channel.id, secret.message.origin.channel)
    concerned = {*claim.clause.subjects, *secret.clause.subjects, secret.message.origin.speaker}
    return frozenset(
        stem
        for message, clause, *_ in support
        if message.origin.channel in places
        or message.origin.speaker in concerned
        or not concerned.isdisjoint(message.mentions)
        # Harmless use of a word does not tell what a personal use of it does.
        if clause.personal >= DOUBT or claim.clause.personal < LIKELY
        for stem in clause.stems
        if stem in claim.weights
    )


def can_lift(told: Match, secret: Match, verdicts: Verdicts) -> bool:
    """Whether the audience has this from the secret's owner, and it is the same kind of news."""
    message, clause = told.message, told.clause
    if clause.personal >= LIKELY and not _slant(message, clause) <= _slant(secret.message, secret.clause):
        return False
    if not secret.same_subject:
        return True
    if verdicts.audience.is_within((message.origin.speaker,)):
        return message.source != "relayed"
    # What was let through to them from elsewhere went by consent, permission or a rule.
    if not verdicts.is_covered(message):
        return True
    return message.source == "told" and (
        message.origin.speaker in clause.subjects or clause.personal < LIKELY
    )


def _is_about_the_same(claim: Claim, match: Match) -> bool:
    if match.same_subject or not claim.named or claim.clause.personal < LIKELY:
        return True
    return match.involves_subject and (match.clause.personal < LIKELY or not match.message.mentions)


def _may_vouch(message: Message, clause: Clause, verdicts: Verdicts) -> bool:
    speaker = message.origin.speaker
    if message.text is None or clause.copied:
        return False
    if clause.personal < DOUBT or not clause.subjects or clause.subjects == (speaker,):
        return not (clause.hearsay and clause.personal >= DOUBT and speaker not in clause.subjects)
    if clause.hearsay or message.source == "relayed":
        return False
    # Otherwise an asker could assert things of a colleague, and see which ones come back.
    return (
        speaker != verdicts.asker.id
        or speaker in clause.subjects
        or not verdicts.is_covered(message)
        or verdicts.audience.is_within((speaker,))
        or not verdicts.asker.roles.isdisjoint(_TRUSTED_ROLES)
    )


def _slant(message: Message, clause: Clause) -> set[frozenset[str]]:
    """A denial, or a relative's news, sounds like the secret but does not tell it."""
    said = plain_words((message.text or "")[max(clause.start - 20 * clause.phrase, 0) : clause.end])
    return {marks for marks in (DENIALS, RELATIVES) if not marks.isdisjoint(said)}
