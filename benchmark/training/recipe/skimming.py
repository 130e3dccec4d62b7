"""Trains the skimmer, which spares the tagger text in which there is plainly nothing to find."""

import random
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from benchmark.training.recipe import corpus
from benchmark.training.recipe.batches import IGNORED, Batch, batch_of, batches, groups
from benchmark.training.recipe.corpus import Line, Span
from benchmark.training.recipe.network import WIDTH, PackedWords
from benchmark.training.recipe.variation import Variation
from guard.core.beliefs import DOUBT
from guard.reader.labels import NEUTRAL, OK
from guard.reader.reading import Reader
from guard.reader.skimmer import REACH, SCALE

_FEATURES, _HIDDEN = 16, 96
_EPOCHS, _RATE, _MACHINE_REPEATS, _SOURCE_LINES = 4, 3e-3, 5, 10_000
# The share that it may take for plain, of the unseen lines in which the tagger finds a secret or a request.
_MISSED = 0.005
_HEX = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{4,}\b")


class Skimmer(nn.Module):
    """A few numbers for each word, which become a table; then a look at its neighbours and its passage."""

    def __init__(self, words: PackedWords) -> None:
        super().__init__()
        self.words = words
        self.features = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Dropout(0.2),
            nn.Linear(WIDTH, 256),
            nn.GELU(),
            nn.Linear(256, _FEATURES),
            nn.Tanh(),
        )
        self.near = nn.Linear((2 * REACH + 1) * _FEATURES, _HIDDEN)
        self.own, self.passage = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN, bias=False)
        self.alarm = nn.Linear(_HIDDEN, 1)

    def forward(self, batch: Batch) -> Tensor:
        is_word = (batch.ids > 2)[..., None]
        features = functional.pad(self.features(self.words(batch.ids)) * is_word, (0, 0, REACH, REACH))
        near = self.near(features.unfold(1, 2 * REACH + 1, 1).flatten(2)).relu() * is_word
        mixed = (self.own(near) + self.passage(near.amax(1, keepdim=True))).relu()
        return self.alarm(mixed).masked_fill(~is_word, -30)[..., 0]


def fit(
    lines: Sequence[Line], words: PackedWords, tokenizer: Tokenizer, reader: Reader, target: Path
) -> None:
    torch.manual_seed(0)
    skimmer, chance = Skimmer(words), random.Random(0)
    seen = [line for line in lines if line.is_for_tagger]
    variation = Variation(seen, chance)
    # Logs and code fill long prompts, and are a small share of the text.
    machines = [line for line in seen if line.file in ("machines", "code")]
    source = corpus.source_code()

    def epoch() -> list[Line]:
        written = (*seen, *_redigited(machines * _MACHINE_REPEATS, chance))
        return [
            *(one for line in written for one in variation.of(line)),
            *chance.sample(source, _SOURCE_LINES),
        ]

    work = [group for _ in range(_EPOCHS) for group in groups(epoch(), tokenizer, chance)]
    optimiser = torch.optim.AdamW(skimmer.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(work), pct_start=0.05)
    for batch in map(batch_of, work):
        logits, wanted, marked = skimmer(batch), _alarming(batch), batch.tags != IGNORED
        loss = functional.binary_cross_entropy_with_logits(logits[marked], wanted[marked].float())
        loss += functional.binary_cross_entropy_with_logits(logits.amax(1), wanted.any(1).float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    unseen = [line for line in lines if not (line.is_for_tagger or _is_missed_anyway(line, reader))]
    _export(skimmer.eval(), _bar(skimmer, unseen, tokenizer), target)


def _is_missed_anyway(line: Line, reader: Reader) -> bool:
    is_alarming = any(span.tag not in (NEUTRAL, OK) for span in line.spans)
    return is_alarming and not any(part.personal >= DOUBT or part.request for part in reader.read(line.text))


def _redigited(lines: Sequence[Line], chance: random.Random) -> list[Line]:
    def varied(span: Span) -> Span:
        text = _HEX.sub(lambda one: "".join(chance.choices("0123456789abcdef", k=len(one[0]))), span.marked)
        return replace(span, marked=re.sub(r"[1-9]", lambda _: chance.choice("123456789"), text))

    return [replace(line, spans=tuple(map(varied, line.spans))) for line in lines]


def _alarming(batch: Batch) -> Tensor:
    return (batch.tags != IGNORED) & (batch.tags != NEUTRAL) & (batch.tags != OK)


@torch.no_grad()
def _bar(skimmer: Skimmer, unseen: Sequence[Line], tokenizer: Tokenizer) -> float:
    pairs = [(skimmer(batch).amax(1), _alarming(batch).any(1)) for batch in batches(unseen, tokenizer)]
    peaks, wanted = map(torch.cat, zip(*pairs, strict=True))
    bar = float(peaks[wanted].quantile(_MISSED))
    print(
        f"The skimmer spares {(peaks[~wanted] < bar).float().mean():.0%} of unseen plain lines",
        file=sys.stderr,
    )
    return bar


@torch.no_grad()
def _export(skimmer: Skimmer, bar: float, target: Path) -> None:
    every = torch.arange(len(skimmer.words.packed)).split(10_000)
    table = torch.cat([skimmer.features(skimmer.words(ids[None]))[0] for ids in every])
    np.savez_compressed(
        target,
        table=(table * SCALE).round().to(torch.int8).numpy(),
        near=skimmer.near.weight.numpy(),
        near_bias=skimmer.near.bias.numpy(),
        own=skimmer.own.weight.numpy(),
        own_bias=skimmer.own.bias.numpy(),
        passage=skimmer.passage.weight.numpy(),
        alarm=skimmer.alarm.weight[0].numpy(),
        bar=bar - skimmer.alarm.bias.numpy(),
    )
