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
CLAIM = 0.7

# Below this not even the strongest corroboration could make a clause doubtful, so it gets no category.
TRACE = 0.016

# How many times likelier a clause is to be personal when it stands beside a secret of any kind; and when
# something corroborates it: a secret of the same kind, the form of an identifier, a request for silence.
NEIGHBOUR_ODDS = 4
CORROBORATED_ODDS = 20


def with_odds(belief: float, times: float) -> float:
    return round(belief * times / (belief * times + 1 - belief), 3)


def beside_a_secret(belief: float, *, same_kind: bool) -> float:
    """A doubt counts for more there, but never becomes a secret in its own right."""
    odds = CORROBORATED_ODDS if same_kind else NEIGHBOUR_ODDS
    return max(belief, min(with_odds(belief, odds), LIKELY - 0.01))
