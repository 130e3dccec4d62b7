"""A multilingual encoder with two heads, and its way to ONNX and back."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnx.numpy_helper import to_array
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from guard.reader.labels import COLUMNS

WIDTH, HEADS = 384, 12
_LEVELS = 16
FROZEN_LAYERS = 3


class PackedWords(nn.Module):
    """The frozen word vectors at four bits a number, which is a quarter of a million words in 49 MB."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        centre = vectors.mean(0)
        spread = (vectors - centre).std(0)
        unit = (vectors - centre) / spread
        scales = unit.square().mean(1, keepdim=True).sqrt()
        unit /= scales
        # Lloyd's algorithm, on a sample.
        sample, levels = unit[::100].flatten(), torch.linspace(-2.7, 2.7, _LEVELS)
        for _ in range(20):
            nearest = torch.bucketize(sample, (levels[1:] + levels[:-1]) / 2)
            levels = torch.bincount(nearest, sample) / torch.bincount(nearest)
        codes = torch.bucketize(unit, (levels[1:] + levels[:-1]) / 2, out_int32=True)
        self.register_buffer("packed", (codes[:, ::2] * _LEVELS + codes[:, 1::2]).byte(), persistent=False)
        self.register_buffer("pairs", torch.cartesian_prod(levels, levels), persistent=False)
        for name, value in (("scales", scales), ("spread", spread), ("centre", centre)):
            self.register_buffer(name, value, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        return self.pairs[self.packed[ids].long()].flatten(2) * self.scales[ids] * self.spread + self.centre


def attended(
    state: Tensor, parts: Sequence[nn.Module], size: int, mask: Tensor | None, bias: Tensor | None = None
) -> Tensor:
    """Spelled out so that the exported graph has no padding logic: the reader runs one text at a time."""
    rows = 1 if mask is None else len(state)
    query, key, value = (part(state).reshape(rows, -1, HEADS, size).transpose(1, 2) for part in parts)
    scores = query @ key.transpose(2, 3) * size**-0.5
    if bias is not None:
        scores = scores + bias
    if mask is not None:
        scores = scores.masked_fill(~mask[:, None, None, :], -1e4)
    return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)


class Tagger(nn.Module):
    """Token ids to a row of logits and a meaning vector for each token."""

    outputs = ("tags", "meaning")

    def __init__(self, base: str) -> None:
        super().__init__()
        encoder = AutoModel.from_pretrained(base, dtype=torch.float32)
        embeddings = encoder.embeddings
        # Words that the training text never uses must stay where pretraining put them.
        self.words = PackedWords(embeddings.word_embeddings.weight.detach())
        # RoBERTa counts positions from just after its padding id.
        first = getattr(embeddings, "padding_idx", -1) + 1
        positions = embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
        self.register_buffer("positions", positions.detach(), persistent=False)
        self.norm, self.layers, self.dropout = embeddings.LayerNorm, encoder.encoder.layer, nn.Dropout(0.1)
        # The lowest layers change least, and leaving them alone saves a sixth of the time.
        self.norm.requires_grad_(False)
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.tags = nn.Sequential(nn.Linear(WIDTH, 256), nn.GELU(), nn.Linear(256, COLUMNS))
        self.meaning = nn.Linear(WIDTH, WIDTH, bias=False)
        nn.init.eye_(self.meaning.weight)

    def states(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        state = self.words(ids) + functional.embedding(torch.arange(ids.shape[1]), self.positions)
        state = self.dropout(self.norm(state))
        for layer in self.layers:
            attention = layer.attention.self
            mixed = attended(state, (attention.query, attention.key, attention.value), WIDTH // HEADS, mask)
            state = layer.attention.output(mixed, state)
            state = layer.output(layer.intermediate(state), state)
        return state

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        state = self.states(ids, mask)
        return self.tags(state), self.meaning(state)


def export(model: nn.Module, target: Path) -> None:
    model.eval()
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder) / "full.onnx"
        names = ["ids", *model.outputs]
        torch.onnx.export(
            model, (torch.ones(1, 9, dtype=torch.long),), full, dynamo=False, opset_version=20,
            input_names=names[:1], output_names=names[1:],
            dynamic_axes={name: {1: "tokens"} for name in names},
        )  # fmt: skip
        # Seven-bit weights cannot saturate on processors without VNNI, so results agree across them.
        quantize_dynamic(
            full, target, ["MatMul"], weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
    target.with_suffix(".sha256").write_text(hashlib.sha256(target.read_bytes()).hexdigest() + "\n")


def restore(tagger: Tagger, source: Path) -> None:
    """Takes the trained weights back out of an export, to within their rounding."""
    stored = {one.name: torch.tensor(to_array(one)) for one in onnx.load(source).graph.initializer}
    # The exporter numbers the matrices in the order of their use, and keeps the other names.
    names = [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]
    names.sort(key=lambda name: int(name.rpartition("_")[2]))
    linear = [f"{name}.weight" for name, part in tagger.named_modules() if isinstance(part, nn.Linear)]
    for weight, name in zip(linear, names, strict=True):
        stored[weight] = (stored[f"{name}_quantized"] * stored[f"{name}_scale"]).T
    trained = {name: stored[name] for name, value in tagger.named_parameters() if value.requires_grad}
    tagger.load_state_dict(trained, strict=False)
