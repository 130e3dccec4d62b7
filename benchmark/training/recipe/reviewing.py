"""The reviewer: an English encoder of three times the tagger's arithmetic, with the same tags."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from benchmark.training.recipe.corpus import Line
from benchmark.training.recipe.network import FROZEN_LAYERS, HEADS, PackedWords, attended
from guard.reader.labels import COLUMNS, NEUTRAL, OK
from guard.reader.weights_folder import ENGLISH

RATE = 7e-5
# Of twelve. With all of them the file would be too large for a git host.
_LAYERS = 10
_WIDTH, _FIRST_POSITION = 768, 2


class Reviewer(nn.Module):
    """Token ids to a row of logits for each token."""

    outputs = ("tags",)

    def __init__(self) -> None:
        super().__init__()
        encoder = AutoModel.from_pretrained(ENGLISH.name, dtype=torch.float32, hidden_dropout_prob=0.0)
        embeddings = encoder.embeddings
        self.words = PackedWords(embeddings.word_embeddings.weight.detach())
        positions = embeddings.position_embeddings.weight[_FIRST_POSITION:].detach()
        self.register_buffer("positions", positions, persistent=False)
        # What each head adds to a score, for each distance between two tokens.
        buckets = encoder.encoder.relative_position_bucket(torch.arange(-len(positions), len(positions)))
        biases = encoder.encoder.relative_attention_bias(buckets).detach()
        self.register_buffer("biases", biases, persistent=False)
        self.norm, self.layers = embeddings.LayerNorm, encoder.encoder.layer[:_LAYERS]
        self.norm.requires_grad_(False)
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        # Without the norm and the start at "harmless", training settles on one answer for every word.
        self.tags = nn.Sequential(
            nn.LayerNorm(_WIDTH, eps=1e-12), nn.Linear(_WIDTH, 256), nn.GELU(), nn.Linear(256, COLUMNS)
        )
        self.tags[-1].bias.data[[NEUTRAL, OK]] = torch.tensor([4.5, 3.0])

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor]:
        places = torch.arange(ids.shape[1])
        state = self.norm(self.words(ids) + functional.embedding(places, self.positions))
        distances = places - places[:, None] + len(self.biases) // 2
        bias = functional.embedding(distances, self.biases).permute(2, 0, 1)
        for layer in self.layers:
            attention = layer.attention.attn
            mixed = attended(state, (attention.q, attention.k, attention.v), _WIDTH // HEADS, mask, bias)
            state = layer.attention.LayerNorm(attention.o(mixed) + state)
            state = layer.output(layer.intermediate(state), state)
        return (self.tags(state),)


def epochs(written: Sequence[Line], groundwork: Sequence[Line], public: Sequence[Line]) -> list[list[Line]]:
    """Two, each with the English text, people's troubles, and half of the rest."""
    every = [*(one for one in written if one.language == "en"), *(one for one in public if one.is_personal)]
    rest = [*groundwork, *public]
    random.Random(0).shuffle(rest)
    return [[line for line in (*every, *rest[half::2]) if line.is_for_tagger] for half in (0, 1)]
