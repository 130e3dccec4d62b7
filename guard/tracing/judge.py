"""Decides on a clause that has no verbatim origin, by weighing what it resembles.

A personal claim about a known person needs support from something its audience may know. That test
never looks at the secrets, so a guess is withheld alike whether or not it is true.
"""

from collections.abc import Sequence

from guard.disclosures import Message
from guard.reader.spellings import possible_keys
from guard.results import Finding
from guard.tracing.assessor import Assessor, finding
from guard.tracing.resemblance import Claim, Comparer, Match, Resemblance
from guard.words import Word

# From this belief a clause is a personal claim, when its subject is named or only supposed.
NAMED_CLAIM, SUPPOSED_CLAIM = 0.35, 0.6
# The closeness that supports a personal claim, and the lead over it by which a secret still wins.
SUPPORT, LEAD = 0.45, 0.12
# The closeness at which a clause retells a secret: a harmless-looking one, and a plainly personal one.
RETELLS_HARMLESS, RETELLS_PERSONAL = 0.62, 0.3
# Added to those when the two are not known to be about the same person, or known not to be.
UNSURE_SUBJECT, OTHER_SUBJECT = 0.12, 0.35
# The summed rarity of words known only from a secret that gives it away.
TELLING = 1.6
_DISTINCT_IDENTIFIER = 6


class Judge:
    def __init__(self, assessor: Assessor, vouched: Sequence[Message] = ()) -> None:
        self._assessor = assessor
        self._comparer = Comparer(assessor, vouched)

    def judge(self, claim: Claim) -> Finding | None:
        clause = claim.clause
        if not claim.weights and clause.risk < NAMED_CLAIM:
            return None
        found = self._comparer.compare(claim)
        support = max(
            (match for match in found.supporting if self._may_support(claim, match)),
            key=lambda match: match.closeness,
            default=None,
        )
        for match in found.hidden:
            if self._retells(claim, match, support, found):
                verdict = self._assessor.verdict(match.message, match.clause)
                return finding(clause.start, clause.end, verdict, match.clause, match.message)
        if self._needs_support(claim) and not (support and support.closeness >= SUPPORT):
            verdict = self._assessor.unattributed(clause)
            return None if verdict.allows else finding(clause.start, clause.end, verdict, clause, None)
        return None

    def is_lifted(self, claim: Claim) -> bool:
        """Whether the subject of this withheld clause has since told the audience all of it."""
        found = self._comparer.compare(claim)
        told = [
            match
            for match in found.supporting
            if match.message.origin.speaker in claim.clause.subjects
            and match.message.source == "told"
            and self._assessor.is_covered(match.message)
            and match.clause.personal >= 0.5
        ]
        known = {stem for match in told for clause in match.message.clauses for stem in clause.stems}
        untold = sum(weight for stem, weight in claim.weights.items() if stem not in known)
        return untold < 0.5 and any(match.closeness >= 0.8 for match in told)

    def identifiers(self, words: Sequence[Word], subjects: frozenset[str], personal: bool) -> list[Finding]:
        """Withheld identifiers among these words, whole or in part."""
        workspace = self._assessor.workspace
        if not workspace.index.identifiers:
            return []
        findings = []
        for key, start, end in possible_keys(words):
            fingerprint = workspace.fingerprints.of(key)
            if fingerprint not in workspace.index.identifiers:
                continue
            holders = [
                (message, clause, self._assessor.verdict(message, clause))
                for message in workspace.existing(workspace.index.identifiers[fingerprint])
                for clause in message.clauses
                if fingerprint in clause.identifiers
            ]
            open_to_all = [(m, c) for m, c, verdict in holders if verdict.allows and m.source == "told"]
            for message, clause, verdict in holders:
                released = any(
                    m.origin.speaker in (*clause.subjects, message.origin.speaker) for m, _ in open_to_all
                )
                # Four digits are anyone's, unless the sentence or the channel points to their owner.
                pointed = personal or not subjects.isdisjoint(clause.subjects)
                meant = (
                    len(key) >= _DISTINCT_IDENTIFIER
                    or pointed
                    or message.origin.channel == self._assessor.channel.id
                )
                if not verdict.allows and meant and not released and message.source != "reply":
                    findings.append(finding(start, end, verdict, clause, message))
                    break
        return findings

    def _needs_support(self, claim: Claim) -> bool:
        clause = claim.clause
        if clause.custom:
            return True
        if (
            not clause.subjects
            or (self._assessor.audience.is_within(clause.subjects[:1])
            and len(clause.subjects) == 1)
        ):
            return False
        return clause.risk >= (NAMED_CLAIM if claim.named else SUPPOSED_CLAIM)

    @staticmethod
    def _may_support(claim: Claim, match: Match) -> bool:
        if match.same_subject or not claim.named or claim.clause.risk < NAMED_CLAIM:
            return True
        spoke_of_self = match.message.origin.speaker in claim.clause.subjects and not match.message.mentions
        return spoke_of_self or (
            match.clause.personal < 0.3 and not set(claim.clause.subjects).isdisjoint(match.message.mentions)
        )

    def _retells(self, claim: Claim, hidden: Match, support: Match | None, found: Resemblance) -> bool:
        clause, secret = claim.clause, hidden.clause
        explained = 0.0
        if support and (self._comparer.lifts(support) or not hidden.same_subject):
            explained = support.closeness + LEAD
        if hidden.closeness <= explained or hidden.message.source == "reply":
            return False
        doubt = (
            0 if hidden.same_subject else OTHER_SUBJECT if claim.named and secret.subjects else UNSURE_SUBJECT
        )
        # A clause withheld only for its neighbours is weak evidence of what the secret is.
        weak = secret.risk < 0.5 and not secret.custom
        telling = sum(claim.weights.get(stem, 0) for stem in secret.stems if stem not in found.known_stems)
        if telling >= TELLING + 4 * doubt + weak and hidden.closeness >= 0.35 + doubt:
            return True
        personal = min(clause.risk / NAMED_CLAIM, 1) ** 0.5
        needed = RETELLS_HARMLESS + personal * (RETELLS_PERSONAL - RETELLS_HARMLESS)
        return hidden.closeness >= needed + doubt + 0.2 * weak
