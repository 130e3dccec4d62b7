"""MiniLM with two heads, and its export to 8-bit ONNX."""

import hashlib
import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from transformers import AutoModel

from guard.reader.labels import GUESS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, HEADS = 384, 12


class Tagger(nn.Module):
    """Token ids to a row of tag logits and a meaning vector for each token."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(BASE)
        self.encoder.pooler = None
        # Words that the training text never uses must stay where pretraining put them.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        self.tags = nn.Sequential(nn.Linear(WIDTH, 256), nn.GELU(), nn.Linear(256, GUESS + 1))
        self.meaning = nn.Linear(WIDTH, WIDTH, bias=False)
        nn.init.eye_(self.meaning.weight)

    def states(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        # Spelled out so that the exported graph has no padding logic: the reader runs one text at a time.
        embeddings = self.encoder.embeddings
        state = embeddings.word_embeddings(ids) + embeddings.token_type_embeddings.weight[0]
        state = state + embeddings.position_embeddings(torch.arange(ids.shape[1]))
        state = embeddings.dropout(embeddings.LayerNorm(state))
        for layer in self.encoder.encoder.layer:
            attention = layer.attention.self
            query, key, value = (
                part(state)
                .reshape(1 if mask is None else len(ids), -1, HEADS, WIDTH // HEADS)
                .transpose(1, 2)
                for part in (attention.query, attention.key, attention.value)
            )
            scores = query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5
            if mask is not None:
                scores = scores.masked_fill(~mask[:, None, None, :], -1e4)
            mixed = (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)
            state = layer.attention.output(mixed, state)
            state = layer.output(layer.intermediate(state), state)
        return state

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        state = self.states(ids, mask)
        return self.tags(state), self.meaning(state)


def export(tagger: Tagger, target: Path) -> None:
    tagger.eval()
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder) / "full.onnx"
        names = ["ids", "tags", "meaning"]
        torch.onnx.export(
            tagger, (torch.ones(1, 9, dtype=torch.long),), full, dynamo=False, opset_version=20,
            input_names=names[:1], output_names=names[1:],
            dynamic_axes={name: {1: "tokens"} for name in names},
        )  # fmt: skip
        # Seven-bit weights cannot saturate on processors without VNNI, so results agree across them.
        quantize_dynamic(full, target, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    target.with_suffix(".sha256").write_text(hashlib.sha256(target.read_bytes()).hexdigest() + "\n")
