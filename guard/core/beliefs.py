"""Every constant that turns the reader's belief into a choice, each with its reason.

A belief runs from 0 to 1. What is learned, the tagger and the retelling model, is fitted by `make reader`.
"""

# Below this a clause is plain under every setting of `caution`, and is indexed as plain.
SLIGHT_RISK = 0.05
# From here a restricted clause is kept from a prompt by default. A leak costs about three needless cuts.
DOUBT = 0.25
# More likely than not: it counts as a secret, can be retold, and can support a claim.
LIKELY = 0.5
# From here a clause with no origin needs support. No secret corroborates it, so it must be plain to see.
CLAIM = 0.85

# How many times likelier a doubtful clause is to be personal when its subject has a secret of the same
# kind; when it holds something with the form of a personal identifier; and when silence is asked for.
SAME_MATTER_ODDS = 6
IDENTIFIER_ODDS = CONFIDENCE_ODDS = 20


def with_odds(belief: float, times: float) -> float:
    return round(belief * times / (belief * times + 1 - belief), 3)


def beside_its_like(belief: float) -> float:
    """For a doubt whose subject has a secret of the same kind. It never becomes a secret in its own right."""
    return max(belief, min(with_odds(belief, SAME_MATTER_ODDS), LIKELY - 0.01))
