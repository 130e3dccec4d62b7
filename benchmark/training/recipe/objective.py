"""What the tagger is trained towards: tags for tokens, and vectors that put a retelling by its secret."""

import random
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from benchmark.training.recipe.batches import IGNORED, Batch, batches
from benchmark.training.recipe.corpus import Line, Span
from benchmark.training.recipe.network import Tagger
from guard.reader.labels import NEUTRAL, OTHERS, PERSONAL, TELLING

_TEMPERATURE = 0.07
# Beyond the retellings, this many spans hold the vectors in place. Each costs a pass of the encoder.
_ANCHORED = 4000


def tagging_loss(logits: Tensor, batch: Batch) -> Tensor:
    words = batch.tags != IGNORED
    logits, tags, flags = logits[words], batch.tags[words], batch.flags[words]
    personal = tags < NEUTRAL
    odds = logits[:, PERSONAL].logsumexp(1) - logits[:, NEUTRAL:OTHERS].logsumexp(1)
    loss = 0.6 * functional.cross_entropy(logits[:, :OTHERS], tags, label_smoothing=0.005)
    # Whether a word is personal matters more than its category, and most of all for the telling words.
    weights = 1.5 + 1.5 * (personal & (flags[:, TELLING - OTHERS] == 1))
    loss = loss + functional.binary_cross_entropy_with_logits(odds, personal * 0.996 + 0.001, weights)
    marked = flags != IGNORED
    wrong = functional.binary_cross_entropy_with_logits(
        logits[:, OTHERS:][marked], flags[marked].float(), reduction="sum"
    )
    return loss + 0.7 * wrong / len(tags)


class Meanings:
    """Keeps span vectors near the untouched encoder's, while drawing each group's retellings together."""

    def __init__(self, untouched: Tagger, lines: Sequence[Line], tokenizer: Tokenizer) -> None:
        banked = {
            span.text.strip(): line
            for line in lines
            for span in line.spans
            if line.letter and (span.is_personal or line.letter == "N") and _has_meaning(span)
        }
        rest = sorted({span.text.strip() for line in lines for span in line.spans if _has_meaning(span)})
        texts = {*banked, *random.Random(0).sample(rest, min(_ANCHORED, len(rest)))}
        self.taught: dict[str, Tensor] = {}
        with torch.no_grad():
            for batch in batches([Line((Span(text),), text) for text in sorted(texts)], tokenizer):
                vectors = _pooled(untouched.eval().states(batch.ids, batch.mask), batch)
                self.taught.update(zip((span.text for _, span in batch.spans), vectors, strict=True))
        numbers: dict[str, int] = {}
        self.rows = {text: row for row, text in enumerate(banked)}
        self.bank = torch.stack([self.taught[text] for text in banked])
        self.letters = torch.tensor([ord(line.letter) for line in banked.values()])
        self.secrets = torch.tensor(
            [
                numbers.setdefault(line.key, len(numbers)) if line.letter in "SVRH" else -1
                for line in banked.values()
            ]
        )

    def loss(self, meaning: Tensor, batch: Batch) -> Tensor:
        vectors = _pooled(meaning, batch)
        texts = [span.text.strip() for _, span in batch.spans]
        known = [i for i, text in enumerate(texts) if text in self.taught]
        if not known:
            return meaning.sum() * 0
        targets = torch.stack([self.taught[texts[i]] for i in known])
        loss = 1.0 * (1 - (vectors[known] * targets).sum(1)).mean()
        anchors = [i for i in known if texts[i] in self.rows]
        if not anchors:
            return loss
        rows = torch.tensor([self.rows[texts[i]] for i in anchors])
        same = (self.secrets[rows, None] == self.secrets) & (self.secrets >= 0)
        same_line = same & (self.letters[rows, None] == self.letters)
        wanted = same & ~same_line
        scores = (vectors[anchors] @ self.bank.clone().T / _TEMPERATURE).masked_fill(same_line, -1e4)
        self.bank[rows] = vectors[anchors].detach()
        missed = scores.logsumexp(1) - scores.masked_fill(~wanted, -1e4).logsumexp(1)
        return loss + 0.1 * missed[wanted.any(1)].sum() / len(known)


def _has_meaning(span: Span) -> bool:
    return sum(map(str.isalnum, span.text)) >= 8


def _pooled(states: Tensor, batch: Batch) -> Tensor:
    return functional.normalize(batch.pooling @ states.flatten(0, 1), dim=1)
