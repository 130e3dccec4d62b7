"""Decides on a clause that has no verbatim origin.

A personal claim about a particular person needs support from something its audience may know. That test
never looks at the secrets, so a guess is withheld alike whether or not it is true.
"""

from collections.abc import Iterable, Sequence

from guard.core.beliefs import CLAIM, DOUBT, LIKELY, SLIGHT_RISK
from guard.core.messages import VALUES, Clause, Message
from guard.core.results import Finding
from guard.tracing import retelling
from guard.tracing.candidates import Candidates
from guard.tracing.claims import Claim, Match
from guard.tracing.judgement import conveys, exposure, invention
from guard.tracing.support import can_lift, supporting, verdict_on
from guard.tracing.verdicts import Verdicts, finding

# With no owner named, these are as likely a sample, a firm's, or the operator's own.
_NOBODYS_WITHOUT_A_NAME = frozenset({*VALUES, "location", "plan", "other"})


class Judge:
    def __init__(self, verdicts: Verdicts, candidates: Candidates) -> None:
        self._verdicts, self._candidates = verdicts, candidates

    def judge(self, claim: Claim) -> Finding | None:
        clause, verdicts, needs_support = claim.clause, self._verdicts, self._is_unsupported(claim, ())
        # Support can only count against, so most clauses need no search for it.
        suspects = self._suspects(claim, self._candidates.secrets(claim), needs_support)
        if not (suspects or needs_support):
            return None
        support, unsupported = self.support(claim), None
        if needs_support and self._is_unsupported(claim, support):
            verdict = verdicts.unattributed(clause)
            unsupported = None if verdict.allows else finding(clause.start, clause.end, verdict, clause, None)
        # It goes either way. Its source, if it has one, says whom to ask and which rule applies.
        if unsupported and not self._candidates.whole_ledger:
            suspects += self._suspects(claim, self._candidates.in_ledger(claim), needs_support)
        for secret in suspects:
            if self._exposes(claim, secret, support):
                verdict = verdict_on(secret, claim, verdicts)
                return finding(clause.start, clause.end, verdict, secret.clause, secret.message)
        return unsupported

    def may_withhold(self, claim: Claim) -> bool:
        """For a skimmed claim: whether its words alone make it worth reading closely."""
        exposures = (exposure(claim, one, (), self._verdicts) for one in self.secrets(claim))
        return bool(claim.clause.custom) or any(one.chance() >= SLIGHT_RISK for one in exposures)

    def is_announced(self, claim: Claim, message: Message) -> bool:
        """Whether the subject of this clause of `message` has told the audience all that it says."""
        verdicts, secret = self._verdicts, Match(message, claim.clause, 1.0, True, True)
        # Telling lifts only the want of readers, never what a channel's norms protect.
        if verdicts.is_ruled_out(message, claim.clause):
            return False
        told = [
            match
            for match in self.support(claim)
            if match.message.origin.speaker in claim.clause.subjects
            and match.clause.personal >= LIKELY
            and verdicts.is_covered(match.message)
            and can_lift(match, secret, verdicts)
            and conveys(claim, match) >= CLAIM
        ]
        known = {stem for match in told for clause in match.message.clauses for stem in clause.stems}
        return bool(told) and all(stem in known or rarity < LIKELY for stem, rarity in claim.weights.items())

    def is_supported(self, claim: Claim) -> bool:
        """Whether the claim says what the audience may know of its subject, and retells nothing else."""
        backed = (one.same_subject and conveys(claim, one) >= CLAIM for one in self.support(claim))
        return any(backed) and self.judge(claim) is None

    def is_a_claim(self, claim: Claim) -> bool:
        """Whether it may be personal, and is about someone who is not the whole audience."""
        clause, audience = claim.clause, self._verdicts.audience
        if clause.subjects:
            is_exempt = len(clause.subjects) == 1 and audience.is_within(clause.subjects)
        else:
            # To a lone reader, "the user" is that reader.
            is_alone = audience.is_listed and len(audience.people) == 1
            is_exempt = is_alone or clause.category in _NOBODYS_WITHOUT_A_NAME
        return claim.about_someone and clause.personal >= DOUBT and not is_exempt

    def support(self, claim: Claim) -> list[Match]:
        return supporting(claim, self._candidates.related(claim), self._verdicts)

    def secrets(self, claim: Claim) -> list[Match]:
        """The withheld clauses that it could be giving away."""
        return self._withheld(claim, self._candidates.secrets(claim), self._is_unsupported(claim, ()))

    def _withheld(self, claim: Claim, candidates: Iterable[Match], needs_support: bool) -> list[Match]:
        verdicts = self._verdicts
        if claim.clause.custom:
            candidates = (one._replace(clause=verdicts.with_own_categories(*one[:2])) for one in candidates)
        return [
            one
            for one in candidates
            if verdicts.is_weighty(one.message, one.clause, claim.clause.personal)
            # Two people's news is kept apart, where the claim about the other must find its own support.
            and not (needs_support and _is_someone_elses(claim, one))
            and not _is_only_a_value(claim, one.clause)
            and not verdict_on(one, claim, verdicts).allows
        ]

    def _suspects(self, claim: Claim, candidates: Iterable[Match], needs_support: bool) -> list[Match]:
        """The secrets that it gives away if the audience knows nothing, likeliest first."""
        secrets = self._withheld(claim, candidates, needs_support)
        chances = ((exposure(claim, one, (), self._verdicts).chance(), one) for one in secrets)
        return [one for chance, one in sorted(chances, key=lambda one: -one[0]) if chance >= DOUBT]

    def _exposes(self, claim: Claim, secret: Match, support: Sequence[Match]) -> bool:
        # Telling lifts only the want of readers, never what a channel's norms protect.
        is_theirs = claim.clause.personal >= LIKELY and secret.same_subject
        if is_theirs and self._verdicts.is_ruled_out(secret.message, secret.clause):
            return True
        return exposure(claim, secret, support, self._verdicts).chance() >= DOUBT

    def _is_unsupported(self, claim: Claim, support: Sequence[Match]) -> bool:
        if not (claim.clause.custom or self.is_a_claim(claim)):
            return False
        # A guess needs support however doubtful it looks, or what is cut would show which guess was true.
        if claim.clause.custom or claim.like_a_guess or self._echoes_the_prompt(claim):
            return not any(conveys(claim, one) >= LIKELY for one in support)
        return invention(claim, support).chance() >= LIKELY

    def _echoes_the_prompt(self, claim: Claim) -> bool:
        """Whether it retells doubtful text that the model was shown with no origin."""
        return claim.clause.personal >= LIKELY and any(
            retelling.chance(retelling.features(claim, source, cosine, True)) >= LIKELY
            for source, cosine in self._candidates.unsourced(claim)
        )


def _is_someone_elses(claim: Claim, secret: Match) -> bool:
    source = secret.clause
    return claim.named and bool(source.subjects) and not (secret.involves_subject or source.is_confided)


def _is_only_a_value(claim: Claim, secret: Clause) -> bool:
    """Any two phone numbers are close in meaning. With no owner in sight, only its spelling retells one."""
    return secret.category in VALUES and bool(secret.identifiers) and not claim.about_someone
