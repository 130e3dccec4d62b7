"""The model that says whether a clause conveys a stored one. `make reader` fits its weights."""

import math
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from guard.core import logistic
from guard.core.messages import Clause
from guard.tracing.claims import Claim

WEIGHTS_FILE = Path(__file__).with_name("retelling.json")


class Features(NamedTuple):
    """Each is from 0 to 1. Words count by their rarity, and only if the audience does not have them."""

    prior: float
    # Closeness of meaning, and again when both clauses look personal.
    cosine: float
    personal_cosine: float
    both_personal: float
    same_category: float
    # Both look personal, and are about the same person.
    same_subject: float
    same_subject_and_category: float
    # One looks personal and the other does not, unless the stored one was told in confidence.
    only_claim_personal: float
    only_source_personal: float
    confided: float
    # Of the claim's words: the share that the source has, how much they tell, and the rarest.
    share_of_claim: float
    telling_words: float
    rarest_word: float
    personal_rarest_word: float
    # The rarest again, when it is from the claim's own subject's secret, however plain the claim looks.
    subjects_rarest_word: float
    # The share of the source's words that the claim has, and of the claim's that the audience has.
    share_of_source: float
    known_words: float
    # With no vector, as in a tombstone, words must do its work.
    no_vector: float
    no_vector_words: float


def features(
    claim: Claim, source: Clause, cosine: float | None, same_subject: bool, known: Set[int] = frozenset()
) -> Features:
    weights, clause = claim.weights, claim.clause
    shared = [weights[stem] for stem in source.stems if stem in weights and stem not in known]
    total, telling = max(sum(weights.values()), 1), math.tanh(sum(shared) / 2)
    both = min(clause.personal, source.personal)
    return Features(
        prior=1,
        cosine=cosine or 0,
        personal_cosine=both * (cosine or 0),
        both_personal=both,
        same_category=both * (clause.category == source.category),
        same_subject=both * same_subject,
        same_subject_and_category=both * (same_subject and clause.category == source.category),
        only_claim_personal=clause.personal - both,
        only_source_personal=(source.personal - both) * (not source.is_confided),
        confided=source.is_confided,
        share_of_claim=sum(shared) / total,
        telling_words=telling,
        rarest_word=max(shared, default=0),
        personal_rarest_word=both * max(shared, default=0),
        subjects_rarest_word=source.personal * (same_subject and claim.named) * max(shared, default=0) ** 2,
        share_of_source=len(shared) / max(len(source.stems), 2),
        known_words=sum(weights.get(stem, 0) for stem in known) / total,
        no_vector=cosine is None,
        no_vector_words=telling * (cosine is None),
    )


def chance(evidence: Features) -> float:
    return logistic.chance(evidence, logistic.fitted(WEIGHTS_FILE, "retelling", Features._fields))
