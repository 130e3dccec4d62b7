"""Groups tagged words into clauses."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from guard.reader.labels import HUSH, NEUTRAL, OK, PERSONAL, SHARE
from guard.reader.tagger import Floats
from guard.text.words import Word

_JOINERS = frozenset(
    """and but so because cos coz cuz bc since as while whilst although though which due after until til
    unless plus also meaning given whereas then with including following""".split()  # noqa: SIM905
)
# These start a new clause even when the tags on both sides agree.
_SEPARATORS = frozenset({"and", "but", "so", "because", "cos", "while", "although", "whereas"})
_PAUSE = re.compile(r"[,;:.!?)\]|]\s|\s[-(\[|]|[–—]|\*\*")
_SHORTEST = 3
# What it costs, in log-probability, to change the kind of clause at a joint and in mid-phrase.
_AT_JOINT, _MID_PHRASE = 0.7, 3.5


def clauses(text: str, words: Sequence[Word], chances: Floats) -> list[tuple[int, int]]:
    """Ranges of word indexes, for the words of one sentence."""
    pauses = [False, *(bool(_PAUSE.search(text, a.end, b.start)) for a, b in pairwise(words))]
    joints = [pause or word.plain in _JOINERS for pause, word in zip(pauses, words, strict=True)]
    kinds = _likeliest_kinds(chances, joints)
    changes = [0, *(i for i in range(1, len(words)) if kinds[i] != kinds[i - 1]), len(words)]
    cuts = []
    for first, last in pairwise(changes):
        cuts.append(first)
        for i in range(first + _SHORTEST, last - _SHORTEST + 1):
            if (pauses[i] or words[i].plain in _SEPARATORS) and i - cuts[-1] >= _SHORTEST:
                cuts.append(i)
    return list(pairwise([*cuts, len(words)]))


def _likeliest_kinds(chances: Floats, joints: Sequence[bool]) -> list[int]:
    """Viterbi over personal, practical, neutral, hush and share."""
    # A doubtful stretch is worth setting apart, so that the rest of its sentence can flow.
    personal = 2 * chances[:, PERSONAL].sum(1)
    harmless = 0.15 * (chances[:, OK] + chances[:, NEUTRAL])
    columns = [personal, chances[:, OK] + harmless, chances[:, NEUTRAL] + harmless]
    costs = (-np.log(np.stack([*columns, chances[:, HUSH], chances[:, SHARE]], 1) + 1e-3)).tolist()
    totals, trail = costs[0], []
    for cost, joint in zip(costs[1:], joints[1:], strict=True):
        best = min(totals)
        source, switched = totals.index(best), best + (_AT_JOINT if joint else _MID_PHRASE)
        trail.append([kind if total <= switched else source for kind, total in enumerate(totals)])
        totals = [min(total, switched) + own for total, own in zip(totals, cost, strict=True)]
    kinds = [totals.index(min(totals))]
    for sources in reversed(trail):
        kinds.append(sources[kinds[-1]])
    return kinds[::-1]
