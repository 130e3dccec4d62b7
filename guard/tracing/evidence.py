"""Weighs whether a clause retells a secret. The weights are log-odds, tuned as docs/reader.md describes."""

import math
from collections.abc import Iterable, Set
from functools import lru_cache
from typing import NamedTuple

from guard.tracing.resemblance import Claim, Match

WEIGHTS = {
    "prior": -5.75,
    # The log-odds that the clause is personal, and the shortfall in those of the secret.
    "personal": 0.8,
    "weak_secret": -0.2,
    # The excess in the clause's, when it is about the secret's subject or about nobody known.
    "plainly_personal": 0.55,
    "confided": 1.0,
    "cosine": 4.75,
    # The summed rarity of its words that occur in the secret and in nothing the audience may know.
    "telling_words": 1.0,
    # One of those is a name, of a firm, a clinic or a project.
    "telling_name": 2.0,
    # One of those is very rare, and the clause is about the subject of an evident secret.
    "rare_word": 2.0,
    # The share of its words that the audience may know.
    "known_words": -4.0,
    "same_category": 0.5,
    "same_subject": 2.25,
    # The subject is named in the clause; or it says "he" or "she" of someone unknown.
    "named_subject": 0.75,
    "unknown_subject": 1.5,
    # It is about nobody in particular, and of the secret's category.
    "anonymous": 2.0,
    "other_subject": -1.75,
    # The secret was told in this channel, out of someone's hearing.
    "same_room": 4.5,
    # Nobody here told it or is its subject, and the clause does not name them.
    "stranger": -3.0,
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


def could_retell(claim: Claim, matches: Iterable[Match], channel: str) -> list[Match]:
    """A quick sieve: `retelling_odds` with every doubt settled against the claim."""
    personal = _log_odds(claim.clause.risk)
    at_most = (
        WEIGHTS["prior"]
        + WEIGHTS["personal"] * max(personal, -1)
        + WEIGHTS["plainly_personal"] * max(personal - 1, 0)
        + WEIGHTS["confided"]
        + WEIGHTS["telling_name"] * bool(claim.names)
        + WEIGHTS["unknown_subject"] * claim.about_someone
    )
    subject = WEIGHTS["same_subject"] + WEIGHTS["named_subject"] + WEIGHTS["rare_word"]
    category = WEIGHTS["same_category"] + WEIGHTS["anonymous"]
    cosine, words, room = WEIGHTS["cosine"], WEIGHTS["telling_words"], WEIGHTS["same_room"]
    return [
        match
        for match in matches
        if claim.clause.custom
        or at_most
        + cosine * (match.cosine if match.clause.vector else 1)
        + words * match.shared
        + subject * match.same_subject
        + category * match.same_category
        + room * (match.message.origin.channel == channel)
        > 0
    ]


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
    gives_away = rare and secret.personal >= 0.95
    confided = secret.terms is not None and secret.terms.confidence
    if standing.outright or rare or (shared and (standing.same_room or confided)):
        personal = max(personal, -1)
    return (
        WEIGHTS["prior"]
        + WEIGHTS["personal"] * personal
        + WEIGHTS["plainly_personal"] * plainly * (hidden.same_subject or not claim.clause.subjects)
        + WEIGHTS["weak_secret"] * (0 if standing.outright else _SURE - _log_odds(secret.risk))
        + WEIGHTS["cosine"] * (hidden.cosine if secret.vector else min(telling / 2, 0.8))
        + WEIGHTS["telling_words"] * telling
        + WEIGHTS["telling_name"] * (not claim.names.isdisjoint(shared))
        + WEIGHTS["rare_word"] * gives_away
        # Harmless words around a telling one do not make it less so.
        + WEIGHTS["known_words"] * (0 if gives_away else known / max(sum(weights.values()), 1))
        + WEIGHTS["same_category"] * hidden.same_category
        + WEIGHTS["same_subject"] * hidden.same_subject
        + WEIGHTS["named_subject"] * (hidden.same_subject and claim.named)
        + WEIGHTS["unknown_subject"] * claim.about_someone
        + WEIGHTS["anonymous"] * (not claim.clause.subjects and hidden.same_category)
        + WEIGHTS["other_subject"] * (claim.named and not hidden.involves_subject)
        + WEIGHTS["confided"] * confided
        + WEIGHTS["same_room"] * (standing.same_room and bool(shared))
        + WEIGHTS["stranger"] * standing.stranger
    )


@lru_cache(maxsize=4096)
def _log_odds(belief: float) -> float:
    return max(-_SURE, min(_SURE, math.log((belief + 1e-4) / (1 - belief + 1e-4))))
