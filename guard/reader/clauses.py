"""Groups tagged words into clauses and phrases."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from guard.core.beliefs import TRACE
from guard.core.messages import CATEGORIES
from guard.reader.labels import HUSH, NEUTRAL, OK, PERSONAL, SHARE, TELLING
from guard.reader.network import Floats
from guard.text.vocabulary import JOINERS
from guard.text.words import Word

# These start a new clause even when the tags on both sides agree.
_SEPARATORS = frozenset({"and", "but", "so", "because", "cos", "while", "although", "whereas"})
_PAUSE = re.compile(r"[,;:.!?)\]]\s|\s[-(\[]|[–—、，；]|\*\*")
# No clause runs across the end of a label, a cell or a quoted value.
_WALL = re.compile(r"""[:：]\**\s|：|["|{}§•]|[=(\[]\s*'|'[,)\]]""")
_SHORTEST = 3
# The kinds of stretch are personal, harmless, and then the two requests.
_HARMLESS = 1
# What it costs, in log-probability, to change the kind of clause at a joint and in mid-phrase.
_AT_JOINT, _MID_PHRASE = 0.4, 1.4
# A word belongs to the personal stretch when it is this near to the sentence's most personal word.
_OF_THE_PEAK = 0.55
# How much lower that bar is for a word that would itself give the matter away.
_IF_TELLING = 0.7


class Tagged(NamedTuple):
    """A clause or a sentence, with a row of each array for each word."""

    words: Sequence[Word]
    chances: Floats
    meanings: Floats
    is_reviewed: bool

    @property
    def category(self) -> str:
        return CATEGORIES[int(self.chances[:, PERSONAL].sum(0).argmax())]


def clauses(text: str, sentence: Tagged) -> list[Tagged]:
    words, chances, meanings, is_reviewed = sentence
    gaps = ["", *(text[a.end : b.start] for a, b in pairwise(words))]
    walls = [gap != " " and bool(_WALL.search(gap)) for gap in gaps]
    pauses = [gap != " " and bool(_PAUSE.search(gap)) for gap in gaps]
    costs = [
        _AT_JOINT if wall or pause or word.plain in JOINERS else _MID_PHRASE
        for wall, pause, word in zip(walls, pauses, words, strict=True)
    ]
    kinds = _likeliest_kinds(chances, costs)
    changes = [0, *(i for i in range(1, len(words)) if kinds[i] != kinds[i - 1] or walls[i]), len(words)]
    cuts = []
    for first, last in pairwise(changes):
        cuts.append(first)
        # A request stays whole, with all whom it names.
        for i in range(first + _SHORTEST, last - _SHORTEST + 1) if kinds[first] <= _HARMLESS else ():
            if (pauses[i] or words[i].plain in _SEPARATORS) and i - cuts[-1] >= _SHORTEST:
                cuts.append(i)
    return [
        Tagged(words[first:last], chances[first:last], meanings[first:last], is_reviewed)
        for first, last in pairwise([*cuts, len(words)])
    ]


def _likeliest_kinds(chances: Floats, switching: Sequence[float]) -> list[int]:
    """Viterbi over personal, harmless, hush and share."""
    personal = chances[:, PERSONAL].sum(1)
    # A doubtful stretch is set apart too, so that a stricter policy can take it and leave the rest.
    bar = np.maximum(_OF_THE_PEAK * personal.max() * (1 - _IF_TELLING * chances[:, TELLING]), TRACE)
    personal = personal * (1 - bar) / bar
    columns = [personal, chances[:, OK] + chances[:, NEUTRAL], chances[:, HUSH], chances[:, SHARE]]
    costs = (-np.log(np.stack(columns, 1) + 1e-3)).tolist()
    totals, trail = costs[0], []
    for cost, switch in zip(costs[1:], switching[1:], strict=True):
        best = min(totals)
        source, switched = totals.index(best), best + switch
        trail.append([kind if total <= switched else source for kind, total in enumerate(totals)])
        totals = [min(total, switched) + own for total, own in zip(totals, cost, strict=True)]
    kinds = [totals.index(min(totals))]
    for sources in reversed(trail):
        kinds.append(sources[kinds[-1]])
    return kinds[::-1]
