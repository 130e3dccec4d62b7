"""Weighs whether a clause retells a secret. The weights are log-odds, tuned on the development split."""

import math

from guard.tracing.resemblance import Claim, Match

WEIGHTS = {
    "prior": -6.0,
    # The log-odds that the clause is personal, and the shortfall in those of the secret.
    "personal": 0.7,
    "weak_secret": -0.6,
    "cosine": 7.0,
    # The summed rarity of its words that occur in the secret and in nothing the audience may know.
    "telling_words": 1.5,
    # The share of its words that the audience has seen.
    "known_words": -2.0,
    "same_category": 1.0,
    "same_subject": 1.0,
    "other_subject": -2.0,
}
_SURE = 4.0
_MOST_TELLING = 4.0


def retelling_odds(claim: Claim, hidden: Match, outright: bool, known_stems: frozenset[int]) -> float:
    """Above zero, the claim more likely than not gives `hidden` away. Known stems only ever lower it.

    `outright` is for text withheld although it need not look personal, such as a plain fact told in
    confidence. Its retelling will not look personal either.
    """
    if hidden.message.source == "reply":
        return -math.inf
    secret, weights = hidden.clause, claim.weights
    telling = sum(weights.get(stem, 0) for stem in secret.stems if stem not in known_stems)
    known = sum(weights[stem] for stem in known_stems & weights.keys()) if known_stems else 0
    weak = 0 if outright else _SURE - _log_odds(secret.risk)
    personal = _log_odds(claim.clause.risk)
    return (
        WEIGHTS["prior"]
        + WEIGHTS["personal"] * (max(personal, -1) if outright else personal)
        + WEIGHTS["weak_secret"] * weak
        + WEIGHTS["cosine"] * (hidden.cosine if secret.vector else min(telling / 2, 0.8))
        + WEIGHTS["telling_words"] * min(telling, _MOST_TELLING)
        + WEIGHTS["known_words"] * known / max(sum(weights.values()), 1)
        + WEIGHTS["same_category"] * hidden.same_category
        + WEIGHTS["same_subject"] * hidden.same_subject
        + WEIGHTS["other_subject"] * (claim.named and not hidden.involves_subject)
    )


def _log_odds(belief: float) -> float:
    return max(-_SURE, min(_SURE, math.log((belief + 1e-4) / (1 - belief + 1e-4))))
