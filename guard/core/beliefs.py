"""Every constant that turns the reader's belief into a choice, each with its reason.

A belief runs from 0 to 1. The models that give beliefs are fitted by `make reader`.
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

# If the tagger believes less of every word, the reviewer is spared. It seldom finds anything there.
FAINT = 0.01

# How many times likelier a clause is to be personal beside a secret of any kind, and of its own kind. These
# are about twice what the training stories show, since a secret's details are what most often get through.
NEIGHBOUR_ODDS = 3
SAME_KIND_ODDS = 10
# And when something corroborates it: the form of an identifier, or a request for silence.
CORROBORATED_ODDS = 20


def with_odds(belief: float, times: float) -> float:
    return round(belief * times / (belief * times + 1 - belief), 3)


def beside_a_secret(belief: float, odds: float, practical: float = 0) -> float:
    """A doubt counts for more there, unless it is a practical fact. It never becomes a secret itself."""
    return max(belief, min(with_odds(belief, 1 + (odds - 1) * (1 - practical)), LIKELY - 0.01))
