"""What the tagger is trained towards: tags for tokens, and vectors that put a retelling by its secret."""

import random
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from benchmark.training.recipe.batches import IGNORED, Batch, batches
from benchmark.training.recipe.corpus import Line, Span, sentences
from benchmark.training.recipe.network import Tagger
from guard.reader.labels import NEUTRAL, OTHERS, PERSONAL

TEMPERATURE = 0.07


def tagging_loss(logits: Tensor, batch: Batch) -> Tensor:
    words = batch.tags != IGNORED
    logits, tags, flags = logits[words], batch.tags[words], batch.flags[words]
    personal = tags < NEUTRAL
    odds = logits[:, PERSONAL].logsumexp(1) - logits[:, NEUTRAL:OTHERS].logsumexp(1)
    loss = 0.6 * functional.cross_entropy(logits[:, :OTHERS], tags, label_smoothing=0.005)
    # Whether a word is personal at all matters more than its category.
    loss = loss + 1.5 * functional.binary_cross_entropy_with_logits(odds, personal * 0.99 + 0.003)
    if personal.any():
        loss = loss + 0.6 * functional.binary_cross_entropy_with_logits(
            logits[personal, OTHERS:], flags[personal]
        )
    return loss


class Meanings:
    """Keeps span vectors near the untouched encoder's, while drawing each group's retellings together."""

    def __init__(self, untouched: Tagger, lines: Sequence[Line], tokenizer: Tokenizer) -> None:
        texts = {
            span.text.strip() for line in lines for part in (line, *sentences(line)) for span in part.spans
        }
        alone = [Line((Span(text, NEUTRAL),), text) for text in sorted(texts) if len(text.split()) > 1]
        self.taught: dict[str, Tensor] = {}
        with torch.no_grad():
            for batch in batches(alone, tokenizer, random.Random(0)):
                vectors = _pooled(untouched.eval().states(batch.ids, batch.mask), batch)
                self.taught.update(zip((span.text for _, span in batch.spans), vectors, strict=True))
        banked = {
            span.text.strip(): line
            for line in lines
            for span in line.spans
            if line.letter and span.text.strip() in self.taught and (span.is_personal or line.letter == "N")
        }
        numbers: dict[str, int] = {}
        self.rows = {text: row for row, text in enumerate(banked)}
        self.bank = torch.stack([self.taught[text] for text in banked])
        self.letters = torch.tensor([ord(line.letter) for line in banked.values()])
        self.secrets = torch.tensor(
            [
                numbers.setdefault(line.key, len(numbers)) if line.letter in "SRH" else -1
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
        loss = 2.0 * (1 - (vectors[known] * targets).sum(1)).mean()
        anchors = [i for i in known if texts[i] in self.rows]
        if not anchors:
            return loss
        rows = torch.tensor([self.rows[texts[i]] for i in anchors])
        same = (self.secrets[rows, None] == self.secrets) & (self.secrets >= 0)
        same_line = same & (self.letters[rows, None] == self.letters)
        wanted = same & ~same_line
        scores = (vectors[anchors] @ self.bank.clone().T / TEMPERATURE).masked_fill(same_line, -1e4)
        self.bank[rows] = vectors[anchors].detach()
        missed = scores.logsumexp(1) - scores.masked_fill(~wanted, -1e4).logsumexp(1)
        return loss + 0.3 * missed[wanted.any(1)].sum() / len(known)


def _pooled(states: Tensor, batch: Batch) -> Tensor:
    return functional.normalize(batch.pooling @ states.flatten(0, 1), dim=1)
