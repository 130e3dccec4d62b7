"""Decides on a clause that has no verbatim origin, by weighing what it resembles.

A personal claim about a known person needs support from something its audience may know. That test
never looks at the secrets, so a guess is withheld alike whether or not it is true.
"""

from collections.abc import Sequence

from guard.core.messages import Clause, Message
from guard.core.results import Finding
from guard.ledger.index import is_guarded
from guard.text.spellings import possible_keys
from guard.text.words import Word, plain_words
from guard.tracing.evidence import Standing, could_retell, retelling_odds
from guard.tracing.resemblance import Claim, Comparer, Match
from guard.tracing.verdicts import Verdicts, finding

# A clause about someone is a claim, and needs support, from this belief that it is personal and this
# certainty of its category: when they are named in it, or only supposed to be its subject.
CLAIM, CERTAINTY, SUPPOSED = 0.9, 0.93, 0.99
# Far less is enough when it has the form of a guess.
GUESS = 0.15
# The closeness at which something personal, doubtful or harmless supports a claim.
SUPPORT, DOUBTFUL_SUPPORT, PLAIN_SUPPORT = 0.3, 0.55, 0.8
# The lead over a claim's support by which a secret still wins.
LEAD = 0.12
_SAME, _SAME_THING = 0.8, 0.6
RARE = 0.7
_RELATIVES = (
    "mum mom mother dad father sister brother son daughter wife husband partner aunt uncle cousin friend"
)
_SLANTS = {
    "denial": frozenset({"not", "never", "isnt", "dont", "havent", "wasnt", "didnt"}),
    "relative": frozenset(f"{word}{s}" for word in _RELATIVES.split() for s in ("", "s")),
}
_DISTINCT_IDENTIFIER = 6


class Judge:
    def __init__(self, verdicts: Verdicts, vouched: Sequence[Message] = ()) -> None:
        self._verdicts = verdicts
        self._comparer = Comparer(verdicts, vouched)

    def judge(self, claim: Claim) -> Finding | None:
        clause = claim.clause
        if not claim.weights and clause.risk < 0.5:
            return None
        # An own category can have been added since a plain clause was read.
        guarded_only = not (clause.custom or self._verdicts.may_withhold_practical)
        closest = self._comparer.closest(claim, guarded_only=guarded_only)
        # Verdicts are the dear part, and what is known only ever clears a clause: most need neither.
        suspects = [
            match
            for match in could_retell(claim, closest, self._verdicts.channel.id)
            if match.message.source != "reply"
            and (is_guarded(match.clause) or self._verdicts.withholds_practical(match.message))
            and self._retells(claim, match, frozenset())
            and self._verdicts.is_weighty(match.message, match.clause, clause.risk)
            and not self._verdicts.verdict(match.message, match.clause).allows
        ]
        if not suspects and not self._needs_support(claim):
            return None
        closest = self._comparer.closest(claim) if guarded_only else closest
        support = [match for match in self._comparer.supporting(closest) if _may_support(claim, match)]
        for match in suspects:
            known = self._comparer.known_stems(claim, match, support)
            if self._retells(claim, match, known) and not self._is_explained(claim, match, support, known):
                verdict = self._verdicts.verdict(match.message, match.clause)
                return finding(clause.start, clause.end, verdict, match.clause, match.message)
        if self._needs_support(claim) and not any(map(_is_enough, support)):
            verdict = self._verdicts.unattributed(clause)
            return None if verdict.allows else finding(clause.start, clause.end, verdict, clause, None)
        return None

    def is_lifted(self, claim: Claim, message: Message) -> bool:
        """Telling lifts only the want of readers, never what a channel's norms protect."""
        if self._verdicts.is_ruled_out(message, claim.clause):
            return False
        told = [
            match
            for match in self._comparer.supporting(self._comparer.closest(claim))
            if match.message.origin.speaker in claim.clause.subjects
            and match.message.source == "told"
            and self._verdicts.is_covered(match.message)
            and match.clause.personal >= 0.5
            and _slant(match.message, match.clause) <= _slant(message, claim.clause)
        ]
        known = {stem for match in told for clause in match.message.clauses for stem in clause.stems}
        untold = sum(weight for stem, weight in claim.weights.items() if stem not in known)
        return untold < 0.5 and any(match.closeness >= _SAME for match in told)

    def is_supported(self, claim: Claim) -> bool:
        """Whether the claim says little but what the audience may know, and retells nothing else."""
        support = self._comparer.supporting(self._comparer.closest(claim))
        same = any(
            match.closeness >= _SAME and match.same_subject and match.clause.personal >= 0.5
            for match in support
        )
        return same and self.judge(claim) is None

    def is_public(self, claim: Claim) -> bool:
        """Whether it is like something that the audience heard for itself, or was allowed to."""
        return any(
            match.closeness >= _SAME_THING
            and (self._verdicts.is_covered(match.message) or match.clause.personal >= 0.5)
            for match in self._comparer.supporting(self._comparer.closest(claim))
        )

    def identifiers(self, words: Sequence[Word], subjects: frozenset[str], personal: bool) -> list[Finding]:
        """Withheld identifiers among these words, whole or in part."""
        workspace = self._verdicts.workspace
        if not workspace.index.identifiers:
            return []
        findings = []
        for key, start, end in possible_keys(words):
            fingerprint = workspace.fingerprints.of(key)
            if fingerprint not in workspace.index.identifiers:
                continue
            holders = [
                (message, clause, self._verdicts.verdict(message, clause))
                for message in workspace.existing(workspace.index.identifiers[fingerprint])
                for clause in workspace.index.clauses(message, (fingerprint,))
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
                    or message.origin.channel == self._verdicts.channel.id
                )
                weighty = clause.personal >= 0.8 or self._verdicts.is_weighty(message, clause, clause.risk)
                if not verdict.allows and meant and weighty and not released and message.source != "reply":
                    findings.append(finding(start, end, verdict, clause, message))
                    break
        return findings

    def _needs_support(self, claim: Claim) -> bool:
        clause = claim.clause
        alone = len(clause.subjects) == 1 and self._verdicts.audience.is_within(clause.subjects)
        if clause.custom:
            return True
        if alone or not clause.subjects:
            return False
        if claim.like_a_guess:
            return clause.risk >= GUESS
        return clause.risk >= CLAIM and claim.certainty >= (CERTAINTY if claim.named else SUPPOSED)

    def _retells(self, claim: Claim, match: Match, known_stems: frozenset[int]) -> bool:
        verdicts, secret, origin = self._verdicts, match.clause, match.message.origin
        here = origin.channel == verdicts.channel.id
        members = verdicts.channel.members
        standing = Standing(
            outright=bool(secret.custom)
            or secret.risk == 1 > secret.personal
            or (secret.risk < 0.5 and verdicts.withholds_practical(match.message)),
            same_room=here and _is_evident(secret) and not verdicts.is_covered(match.message),
            stranger=not (here or match.involves_subject or origin.speaker in members)
            and members.isdisjoint(secret.subjects),
        )
        return retelling_odds(claim, match, standing, known_stems) > 0

    def _is_explained(
        self, claim: Claim, hidden: Match, support: Sequence[Match], known: frozenset[int]
    ) -> bool:
        """Whether something the audience may know accounts for the claim about as well as the secret does."""
        if _is_evident(hidden.clause) and any(
            claim.weights.get(stem, 0) >= RARE for stem in hidden.clause.stems if stem not in known
        ):
            # However like it the rest is, harmless text does not account for a rare word of the secret's.
            support = [match for match in support if match.clause.personal >= 0.3]
        if _is_evident(hidden.clause) and claim.clause.risk >= CLAIM:
            support = [match for match in support if _is_like(match, hidden)]
        liftable = claim.clause.risk < 0.5 or not self._verdicts.is_ruled_out(hidden.message, hidden.clause)
        return any(
            (match.closeness + LEAD >= hidden.closeness or _is_announced(claim, hidden, match, known))
            and (match.cosine >= _SAME_THING or self._comparer.bears_on(match.message, claim, hidden))
            and (claim.clause.risk < 0.5 or _is_enough(match))
            and (not hidden.same_subject or (liftable and self._comparer.lifts(match)))
            and (
                match.clause.personal < 0.5
                or _slant(match.message, match.clause) <= _slant(hidden.message, hidden.clause)
            )
            for match in support
        )


def _may_support(claim: Claim, match: Match) -> bool:
    if match.same_subject or not claim.named or claim.clause.risk < 0.5:
        return True
    return match.involves_subject and (match.clause.personal < 0.5 or not match.message.mentions)


def _is_like(support: Match, hidden: Match) -> bool:
    """Some other personal remark, or someone else's like news, does not account for a plain retelling."""
    subjects = support.clause.subjects
    if hidden.same_subject and subjects and set(subjects).isdisjoint(hidden.clause.subjects):
        return support.closeness >= PLAIN_SUPPORT and support.clause.personal < 0.5
    fits = support.same_category or not hidden.same_category
    return support.cosine >= _SAME_THING or (fits and support.clause.personal >= 0.5)


def _is_announced(claim: Claim, hidden: Match, told: Match, known: frozenset[int]) -> bool:
    """Its subject told the audience much the same, though in other words or over several clauses."""
    if told.message.origin.speaker not in hidden.clause.subjects or told.clause.personal < 0.8:
        return False
    if known.issuperset(claim.weights):
        return told.cosine >= _SAME_THING
    return told.same_category and told.cosine >= hidden.cosine


def _is_evident(secret: Clause) -> bool:
    confided = secret.terms is not None and secret.terms.confidence
    return secret.personal >= (0.5 if confided else 0.95) or (secret.risk == 1 and not secret.unreadable)


def _slant(message: Message, clause: Clause) -> set[str]:
    """A denial, or a relative's news, sounds like the secret but does not tell it."""
    said = plain_words((message.text or "")[clause.start : clause.end])
    return {kind for kind, marks in _SLANTS.items() if not marks.isdisjoint(said)}


def _is_enough(support: Match) -> bool:
    personal = support.clause.personal
    return support.closeness >= (
        SUPPORT if personal >= 0.5 else DOUBTFUL_SUPPORT if personal >= 0.15 else PLAIN_SUPPORT
    )
