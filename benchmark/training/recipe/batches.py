"""Turns marked lines into padded tensors."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from benchmark.training.recipe.corpus import Line, Span
from guard.reader.labels import HUSH, SHARE

IGNORED = -100
TOKENS_PER_BATCH = 720
_PADDING = 1
_NO_FLAGS = (IGNORED,) * 4

Group = list[tuple[Line, Encoding]]


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    mask: Tensor
    tags: Tensor
    flags: Tensor
    # Spans with a word in them, and the weights that average each one's tokens out of the flat batch.
    spans: list[tuple[Line, Span]]
    pooling: Tensor


def groups(lines: Sequence[Line], tokenizer: Tokenizer, chance: random.Random) -> list[Group]:
    """Lines of like length, in random order."""
    encoded = list(zip(lines, tokenizer.encode_batch([line.text for line in lines]), strict=True))
    encoded.sort(key=lambda pair: len(pair[1].ids) + 2 * chance.random())
    found: list[Group] = [[]]
    for pair in encoded:
        if found[-1] and (len(found[-1]) + 1) * len(pair[1].ids) > TOKENS_PER_BATCH:
            found.append([])
        found[-1].append(pair)
    chance.shuffle(found)
    return found


def batches(lines: Sequence[Line], tokenizer: Tokenizer) -> Iterator[Batch]:
    return map(batch_of, groups(lines, tokenizer, random.Random(0)))


def batch_of(group: Group) -> Batch:
    width = max(len(encoding.ids) for _, encoding in group)
    ids, tags, flags, spans, positions = [], [], [], [], []
    for row, (line, encoding) in enumerate(group):
        pieces = [(span, text, telling) for span in line.spans for text, telling in span.pieces]
        ends, text = list(accumulate(len(piece[1]) for piece in pieces)), line.text
        row_tags, row_flags = [IGNORED] * width, [_NO_FLAGS] * width
        tokens: dict[Span, list[int]] = {}
        for column, (start, end) in enumerate(encoding.offsets):
            # Punctuation is marked inconsistently, and the reader looks only at words.
            if (letter := next((at for at in range(start, end) if text[at].isalnum()), None)) is not None:
                span, _, telling = pieces[bisect_right(ends, letter)]
                row_tags[column], row_flags[column] = span.tag, _flags(line, span, telling)
                tokens.setdefault(span, []).append(row * width + column)
        spans += ((line, span) for span in tokens)
        positions += tokens.values()
        ids.append(encoding.ids + [_PADDING] * (width - len(encoding.ids)))
        tags.append(row_tags)
        flags.append(row_flags)
    pooling = torch.zeros(len(spans), len(group) * width)
    for row, columns in enumerate(positions):
        pooling[row, columns] = 1 / len(columns)
    tensor = torch.tensor(ids)
    return Batch(tensor, tensor != _PADDING, torch.tensor(tags), torch.tensor(flags), spans, pooling)


def _flags(line: Line, span: Span, telling: bool) -> tuple[int, ...]:
    """In the order of the tagger's columns. What the marks do not say is ignored."""
    if span.is_personal and line.is_detailed:
        is_marked = span.phrase or len(span.pieces) > 1
        return span.others, span.guess, span.phrase, (telling or span.phrase) if is_marked else IGNORED
    if span.is_personal:
        return span.others, span.guess, IGNORED, IGNORED
    if span.tag in (HUSH, SHARE) and line.is_detailed:
        return span.others if span.tag == SHARE else IGNORED, IGNORED, IGNORED, telling
    return _NO_FLAGS
