"""Turns marked lines into padded tensors."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from tokenizers import Tokenizer
from torch import Tensor

from benchmark.training.recipe.corpus import Line, Span

IGNORED = -100
TOKENS_PER_BATCH = 640


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    mask: Tensor
    tags: Tensor
    flags: Tensor
    # Spans of two words or more, and the weights that average each one's tokens out of the flat batch.
    spans: list[tuple[Line, Span]]
    pooling: Tensor


def batches(lines: Sequence[Line], tokenizer: Tokenizer, chance: random.Random) -> Iterator[Batch]:
    encoded = list(zip(lines, tokenizer.encode_batch([line.text for line in lines]), strict=True))
    encoded.sort(key=lambda pair: len(pair[1].ids) + 4 * chance.random())
    groups: list[list] = [[]]
    for pair in encoded:
        if (len(groups[-1]) + 1) * len(pair[1].ids) > TOKENS_PER_BATCH:
            groups.append([])
        groups[-1].append(pair)
    chance.shuffle(groups)
    return map(_batch, groups)


def _batch(group: list) -> Batch:
    width = max(len(encoding.ids) for _, encoding in group)
    ids, tags, flags, spans, positions = [], [], [], [], []
    for row, (line, encoding) in enumerate(group):
        ends = list(accumulate(len(span.text) for span in line.spans))
        row_tags, row_flags = [IGNORED] * width, [(0.0, 0.0)] * width
        tokens: dict[Span, list[int]] = {}
        for column, (start, end) in enumerate(encoding.offsets):
            # Punctuation is marked inconsistently, and the reader looks only at words.
            if any(character.isalnum() for character in line.text[start:end]):
                span = line.spans[bisect_right(ends, start)]
                row_tags[column], row_flags[column] = span.tag, (float(span.others), float(span.guess))
                tokens.setdefault(span, []).append(row * width + column)
        for span, columns in tokens.items():
            if len(span.text.split()) > 1:
                spans.append((line, span))
                positions.append(columns)
        ids.append(encoding.ids + [0] * (width - len(encoding.ids)))
        tags.append(row_tags)
        flags.append(row_flags)
    pooling = torch.zeros(len(spans), len(group) * width)
    for row, columns in enumerate(positions):
        pooling[row, columns] = 1 / len(columns)
    tensor = torch.tensor(ids)
    return Batch(tensor, tensor != 0, torch.tensor(tags), torch.tensor(flags), spans, pooling)
