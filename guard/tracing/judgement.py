"""The two models that decide on a clause. `make reader` fits them on whole conversations."""

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from guard.core.beliefs import LIKELY, SLIGHT_RISK
from guard.core.logistic import chance, fitted, log_odds
from guard.tracing import retelling
from guard.tracing.claims import Claim, Match
from guard.tracing.support import can_lift, known_stems
from guard.tracing.verdicts import Verdicts

WEIGHTS_FILE = Path(__file__).with_name("judgement.json")


class Exposure(NamedTuple):
    """The evidence that a clause gives a secret away, beyond what the audience may know."""

    prior: float
    # Log-odds: that it conveys the secret, that it is personal, and that the secret is one.
    retells: float
    personal: float
    secret: float
    closeness: float
    # A hint may have nothing in common with its secret but the person. What plainly rests on something that
    # the audience may know is no hint.
    same_subject: float
    personal_same_subject: float
    same_category: float
    # The rarest of the secret's words that they have not heard, in plain-looking text about its subject.
    rare_word: float
    # How much of it is the secret's own unheard words, whoever it is about.
    its_words: float
    # A confidence, or a plain fact that a policy withholds, is retold without sounding personal.
    retells_a_confidence: float
    # It is about nobody, and may only be on the same topic.
    nobody: float
    # The words of a secret missed in this channel. In a recap they can have come from nowhere else.
    unheard_in_a_recap: float
    # How well it is accounted for by what the secret's owner told them, and how close it is to their news.
    owner_told: float
    near_what_was_told: float

    def chance(self) -> float:
        return chance(self, fitted(WEIGHTS_FILE, "exposure", self._fields))


class Invention(NamedTuple):
    """The evidence that a clause makes a personal claim with nothing behind it. No secret has a say."""

    prior: float
    # In log-odds.
    personal: float
    # In content words, up to two. A fragment says little.
    substance: float
    # The chance that it conveys something personal that they may know of the same person, and its closeness.
    rests_on_their_news: float
    near_their_news: float
    # The share of its words that they have heard.
    heard: float

    def chance(self) -> float:
        return chance(self, fitted(WEIGHTS_FILE, "invention", self._fields))


def exposure(claim: Claim, secret: Match, support: Sequence[Match], verdicts: Verdicts) -> Exposure:
    clause, source = claim.clause, secret.clause
    lifting = [one for one in support if can_lift(one, secret, verdicts)]
    known = known_stems(claim, secret, lifting, verdicts)
    # Under a policy that withholds it anyway, how personal the text looks is beside the point.
    is_ruled = bool(source.custom) or verdicts.withholds_practical(secret.message)
    is_recap = not source.request and verdicts.was_missed_here(secret.message)
    unheard = [claim.weights.get(stem, 0) for stem in source.stems if stem not in known]
    rare_word = max(unheard, default=0) ** 2 * source.personal * secret.same_subject
    retells = conveys(claim, secret, known)
    unexplained = 1 - max((conveys(claim, one) for one in support), default=0) * (1 - retells)
    both_personal = min(clause.personal, source.personal) * unexplained
    # On the secret's own terms, so that only their content tells them apart.
    rivals = (one._replace(clause=replace(one.clause, terms=source.terms)) for one in lifting)
    return Exposure(
        prior=1,
        retells=log_odds(retells),
        # Plain is plain. A skimmed clause has no finer belief, and a careful retelling reads like any other.
        personal=log_odds(LIKELY if is_ruled else max(clause.personal, SLIGHT_RISK)),
        secret=log_odds(1 if is_ruled else source.risk),
        # Without a vector, its words must do that work.
        closeness=retells if secret.cosine is None else secret.cosine,
        same_subject=secret.same_subject * unexplained,
        personal_same_subject=both_personal * secret.same_subject,
        same_category=both_personal * (clause.category == source.category),
        rare_word=rare_word * (1 - clause.personal),
        its_words=math.tanh(sum(unheard) / 2) * _share(sum(unheard), claim) * source.personal,
        retells_a_confidence=retells * (source.is_confided or is_ruled),
        nobody=not (claim.about_someone or source.is_confided or _has_its_words(claim, secret)),
        unheard_in_a_recap=math.tanh(sum(unheard)) * source.risk * is_recap,
        owner_told=max((conveys(claim, one) for one in rivals), default=0),
        near_what_was_told=_nearest_news([one for one in lifting if one.clause.personal >= LIKELY]),
    )


def invention(claim: Claim, support: Sequence[Match]) -> Invention:
    theirs = (conveys(claim, one) * one.clause.personal for one in support if one.same_subject)
    heard = claim.weights.keys() & {stem for one in support for stem in one.clause.stems}
    return Invention(
        prior=1,
        personal=log_odds(claim.clause.personal),
        substance=min(len(claim.weights), 2),
        rests_on_their_news=max(theirs, default=0),
        near_their_news=_nearest_news(support),
        heard=_share(sum(claim.weights[stem] for stem in heard), claim),
    )


def conveys(claim: Claim, match: Match, known: Set[int] = frozenset()) -> float:
    source = match.clause
    found = retelling.chance(retelling.features(claim, source, match.cosine, match.same_subject, known))
    # A policy's own category is matched by its words, whatever the model makes of them.
    is_same_matter = not set(claim.clause.custom).isdisjoint(source.custom)
    return max(found, LIKELY) if is_same_matter and claim.weights.keys() & source.stems else found


def _share(weight: float, claim: Claim) -> float:
    return weight / max(sum(claim.weights.values()), 1)


def _nearest_news(support: Sequence[Match]) -> float:
    return max(((one.cosine or 0) * one.clause.personal for one in support if one.same_subject), default=0)


def _has_its_words(claim: Claim, secret: Match) -> bool:
    said = claim.sentence | claim.weights.keys()
    return claim.may_hide_its_subject or not said.isdisjoint(secret.clause.stems)
