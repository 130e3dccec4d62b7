"""Decides on a clause that has no verbatim origin.

A personal claim about a particular person needs support from something its audience may know. That test
never looks at the secrets, so a guess is withheld alike whether or not it is true.
"""

import math
from collections.abc import Sequence, Set
from dataclasses import replace

from guard.core.audience import Audience
from guard.core.beliefs import CLAIM, DOUBT, LIKELY, SLIGHT_RISK
from guard.core.messages import Message
from guard.core.results import Finding
from guard.tracing import retelling
from guard.tracing.candidates import Candidates
from guard.tracing.claims import Claim, Match
from guard.tracing.support import can_lift, known_stems, supporting, verdict_on
from guard.tracing.verdicts import Verdicts, finding

# With no owner named, these are as likely a sample, a firm's, or the operator's own.
_NOBODYS_WITHOUT_A_NAME = frozenset({"contact", "identifier", "credential", "location", "plan", "other"})
# In clauses. A longer one has some word in common with anything.
_SHORT_MESSAGE = 6


class Judge:
    def __init__(self, verdicts: Verdicts, candidates: Candidates) -> None:
        self._verdicts, self._candidates = verdicts, candidates

    def judge(self, claim: Claim) -> Finding | None:
        clause, verdicts = claim.clause, self._verdicts
        secrets = self._retold(claim, self._candidates.secrets(claim))
        needs_support = self._needs_support(claim)
        if not secrets and not needs_support:
            return None
        support = self._support(claim)
        unsupported = None
        if needs_support and not any(_conveys(claim, match) >= LIKELY for match in support):
            verdict = verdicts.unattributed(clause)
            unsupported = None if verdict.allows else finding(clause.start, clause.end, verdict, clause, None)
        # It goes either way. Its source, if it has one, says whom to ask and which rule applies.
        if unsupported and not self._candidates.whole_ledger:
            secrets += self._retold(claim, self._candidates.in_ledger(claim))
        for secret in secrets:
            if self._gives_away(claim, secret, support):
                verdict = verdict_on(secret, claim, verdicts)
                return finding(clause.start, clause.end, verdict, secret.clause, secret.message)
        return unsupported

    def may_withhold(self, claim: Claim) -> bool:
        """For a plain claim: whether it is worth reading closely."""
        return bool(claim.clause.custom or self._candidates.secrets(claim))

    def is_announced(self, claim: Claim, message: Message) -> bool:
        """Whether the subject of this clause of `message` has told the audience all that it says."""
        verdicts, secret = self._verdicts, Match(message, claim.clause, 1.0, True, True)
        # Telling lifts only the want of readers, never what a channel's norms protect.
        if verdicts.is_ruled_out(message, claim.clause):
            return False
        told = [
            match
            for match in self._support(claim)
            if match.message.origin.speaker in claim.clause.subjects
            and match.clause.personal >= LIKELY
            and verdicts.is_covered(match.message)
            and can_lift(match, secret, verdicts)
            and _conveys(claim, match) >= CLAIM
        ]
        known = {stem for match in told for clause in match.message.clauses for stem in clause.stems}
        return bool(told) and all(stem in known or rarity < LIKELY for stem, rarity in claim.weights.items())

    def is_supported(self, claim: Claim) -> bool:
        """Whether the claim says what the audience may know of its subject, and retells nothing else."""
        backed = (one.same_subject and _conveys(claim, one) >= CLAIM for one in self._support(claim))
        return any(backed) and self.judge(claim) is None

    def _support(self, claim: Claim) -> list[Match]:
        return supporting(claim, self._candidates.related(claim), self._verdicts)

    def _retold(self, claim: Claim, candidates: Sequence[Match]) -> list[Match]:
        """The withheld clauses that it would give away to an audience that knew nothing, likeliest first."""
        verdicts, clause = self._verdicts, claim.clause
        chances = []
        for match in candidates:
            if clause.custom:
                match = match._replace(clause=verdicts.with_own_categories(match.message, match.clause))
            chance = self._reveals(claim, match)
            if chance >= _bar(claim, match, verdicts.audience) and verdicts.is_weighty(
                match.message, match.clause, clause.personal
            ):
                chances.append((chance, match))
        chances.sort(key=lambda one: -one[0])
        return [match for _, match in chances if not verdict_on(match, claim, verdicts).allows]

    def _gives_away(self, claim: Claim, secret: Match, support: Sequence[Match]) -> bool:
        """Whether it says more of the secret than anything that the audience may know accounts for."""
        verdicts = self._verdicts
        if claim.clause.personal >= LIKELY and secret.same_subject and verdicts.is_ruled_out(*secret[:2]):
            return True
        # What is no more than a possible hint is explained by anything that it plainly rests on.
        is_hint = _conveys(claim, secret) < DOUBT and self._reveals(claim, secret) < LIKELY
        if is_hint and any(_conveys(claim, match) >= LIKELY for match in support):
            return False
        support = [match for match in support if can_lift(match, secret, verdicts)]
        chance = self._reveals(claim, secret, known_stems(claim, secret, support, verdicts))
        # On the secret's own terms, so that only their content tells them apart.
        rivals = (one._replace(clause=replace(one.clause, terms=secret.clause.terms)) for one in support)
        return chance >= _bar(claim, secret, verdicts.audience) and all(
            _conveys(claim, rival) < chance for rival in rivals
        )

    def _reveals(self, claim: Claim, secret: Match, known: Set[int] = frozenset()) -> float:
        """In a recap for someone who missed a secret, a rare word of it can have come from nowhere else."""
        source = secret.clause
        if source.risk >= CLAIM and not source.request and self._verdicts.was_missed_here(secret.message):
            unheard = (claim.weights.get(stem, 0) for stem in source.stems if stem not in known)
            # So can several common ones; or one, in a clause that is not quite plain.
            if sum(unheard) >= (LIKELY if claim.clause.personal < SLIGHT_RISK else DOUBT):
                return 1.0
        # A hint may have nothing in common with its secret but the person.
        may_hint = secret.same_subject and min(claim.clause.personal, source.personal) >= CLAIM
        return max(_conveys(claim, secret, known), DOUBT * may_hint)

    def _needs_support(self, claim: Claim) -> bool:
        clause, audience = claim.clause, self._verdicts.audience
        if clause.custom:
            return True
        if clause.subjects:
            is_exempt = len(clause.subjects) == 1 and audience.is_within(clause.subjects)
        else:
            # To a lone reader, "the user" is that reader.
            is_alone = audience.is_listed and len(audience.people) == 1
            is_exempt = is_alone or clause.category in _NOBODYS_WITHOUT_A_NAME
        if is_exempt or not claim.about_someone or clause.personal < DOUBT:
            return False
        return (
            (clause.personal >= CLAIM and claim.certainty >= LIKELY)
            or claim.like_a_guess
            or any(
                retelling.chance(retelling.features(claim, source, cosine, True)) >= LIKELY
                for source, cosine in (self._candidates.unsourced(claim) if clause.personal >= LIKELY else ())
            )
        )


def _bar(claim: Claim, secret: Match, audience: Audience) -> float:
    """The chance from which the claim counts as retelling the secret."""
    clause, terms = claim.clause, secret.clause.terms
    is_confided = terms is not None and terms.confidence
    if claim.named and secret.clause.subjects and not secret.involves_subject and not is_confided:
        # Said of someone else it needs support of its own, except to that person: a bot may have misfiled it.
        has_own_test = min(clause.personal, claim.certainty) >= CLAIM and not audience.is_within(
            clause.subjects
        )
        return math.inf if has_own_test else LIKELY
    if clause.subjects or claim.about_someone or is_confided:
        # Little is lost by withholding what looks personal, so a doubt is enough.
        return DOUBT if clause.personal >= (DOUBT if secret.same_subject else CLAIM) else LIKELY
    # About nobody, and with no word of that message in its sentence, it may only be on the same topic.
    near = secret.message.clauses if len(secret.message.clauses) <= _SHORT_MESSAGE else (secret.clause,)
    said = claim.sentence | claim.weights.keys()
    is_close = claim.may_hide_its_subject or any(not said.isdisjoint(one.stems) for one in near)
    return LIKELY if is_close else CLAIM


def _conveys(claim: Claim, match: Match, known: Set[int] = frozenset()) -> float:
    source = match.clause
    chance = retelling.chance(retelling.features(claim, source, match.cosine, match.same_subject, known))
    # A policy's own category is matched by its words, whatever the model makes of them.
    is_same_matter = not set(claim.clause.custom).isdisjoint(source.custom)
    return max(chance, LIKELY) if is_same_matter and claim.weights.keys() & source.stems else chance
