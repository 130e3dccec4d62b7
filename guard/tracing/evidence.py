"""Weighs whether a clause retells a secret. The weights are log-odds, tuned on the development split."""

import math
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

from guard.tracing.resemblance import Claim, Match

WEIGHTS = {
    "prior": -6.25,
    # The log-odds that the clause is personal, and the shortfall in those of the secret.
    "personal": 0.6,
    "weak_secret": -0.9,
    "cosine": 6.5,
    # The summed rarity of its words that occur in the secret and in nothing the audience may know.
    "telling_words": 2.5,
    # One of those is a name, of a firm, a clinic or a project.
    "telling_name": 4.0,
    # One of those is very rare, and the clause names the subject of an evident secret.
    "rare_word": 2.5,
    # The share of its words that the audience may know.
    "known_words": -2.0,
    "same_category": 1.0,
    "same_subject": 2.5,
    "other_subject": -2.0,
    # The secret was told in this channel, out of someone's hearing.
    "same_room": 4.5,
    # Nobody here told it or is its subject, and the clause does not name them.
    "stranger": -3.0,
    "plainly_personal": 0.0,
    "certainty": 0.0,
    "practical": 0.0,
    "telling_share": 0.0,
    "named_subject": 0.0,
    "unknown_subject": 0.0,
    "confided": 0.0,
}
_SURE = 4.0
_MOST_TELLING = 3.0


class Standing(NamedTuple):
    """How a secret stands to the audience."""

    # Withheld although it need not look personal, as a plain fact told in confidence is. Its retelling
    # will not look personal either.
    outright: bool
    same_room: bool
    stranger: bool


def retelling_odds(claim: Claim, hidden: Match, standing: Standing, known_stems: Set[int]) -> float:
    """Above zero, the claim more likely than not gives `hidden` away. Known stems only ever lower it."""
    secret, weights = hidden.clause, claim.weights
    if claim.clause.custom and hidden.same_category and not weights.keys().isdisjoint(secret.stems):
        return math.inf
    shared = [stem for stem in secret.stems if stem in weights and stem not in known_stems]
    telling = min(sum(weights[stem] for stem in shared), _MOST_TELLING)
    known = sum(weights[stem] for stem in known_stems)
    personal = _log_odds(claim.clause.risk)
    plainly = max(personal - 1, 0)
    rare = hidden.same_subject and secret.personal >= 0.5 and any(weights[stem] == 1 for stem in shared)
    if standing.outright or rare or (shared and standing.same_room):
        personal = max(personal, -1)
    return (
        WEIGHTS["prior"]
        + WEIGHTS["personal"] * personal
        + WEIGHTS["plainly_personal"] * plainly * (hidden.same_subject or not claim.clause.subjects)
        + WEIGHTS["certainty"] * claim.certainty
        + WEIGHTS["practical"] * (0 if standing.outright else claim.clause.practical)
        + WEIGHTS["weak_secret"] * (0 if standing.outright else _SURE - _log_odds(secret.risk))
        + WEIGHTS["cosine"] * (hidden.cosine if secret.vector else min(telling / 2, 0.8))
        + WEIGHTS["telling_words"] * telling
        + WEIGHTS["telling_share"] * telling / max(sum(weights.values()), 1.5)
        + WEIGHTS["telling_name"] * (not claim.names.isdisjoint(shared))
        + WEIGHTS["rare_word"] * (rare and claim.named and secret.personal >= 0.95)
        + WEIGHTS["known_words"] * known / max(sum(weights.values()), 1)
        + WEIGHTS["same_category"] * hidden.same_category
        + WEIGHTS["same_subject"] * hidden.same_subject
        + WEIGHTS["named_subject"] * (hidden.same_subject and claim.named)
        + WEIGHTS["unknown_subject"] * claim.about_someone
        + WEIGHTS["other_subject"] * (claim.named and not hidden.involves_subject)
        + WEIGHTS["confided"] * (secret.terms is not None and secret.terms.confidence)
        + WEIGHTS["same_room"] * (standing.same_room and bool(shared))
        + WEIGHTS["stranger"] * standing.stranger
    )


@lru_cache(maxsize=4096)
def _log_odds(belief: float) -> float:
    return max(-_SURE, min(_SURE, math.log((belief + 1e-4) / (1 - belief + 1e-4))))
