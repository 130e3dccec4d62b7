"""Fine-tunes the tagger or the reviewer. It saves its place, so a stopped run goes on where it was."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer

from benchmark.training.recipe.batches import batch_of, groups
from benchmark.training.recipe.corpus import Line
from benchmark.training.recipe.network import Tagger
from benchmark.training.recipe.objective import Meanings, tagging_loss
from benchmark.training.recipe.reviewing import Reviewer
from benchmark.training.recipe.variation import Variation
from guard.reader.weights_folder import MULTILINGUAL

# Where the processor has it, training is 1.7 times as fast. Emulated, it is far slower.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
_WARM_UP = 0.04
_SAVE_EVERY = 100


def train(
    tagger: Tagger | Reviewer,
    epochs: Sequence[Sequence[Line]],
    rate: float,
    tokenizer: Tokenizer,
    checkpoint: Path,
) -> None:
    chance = random.Random(0)
    torch.manual_seed(0)
    encoder = [p for name, p in tagger.named_parameters() if p.requires_grad and name[:4] != "tags"]
    rates = (10 * rate, rate)
    optimiser = torch.optim.AdamW([{"params": tagger.tags.parameters()}, {"params": encoder}], fused=True)
    saved = torch.load(checkpoint) if checkpoint.exists() else None
    if saved:
        tagger.load_state_dict(saved["tagger"])
        optimiser.load_state_dict(saved["optimiser"])
        if saved["finished"]:
            return
    every = list(dict.fromkeys(line for epoch in epochs for line in epoch))
    variation = Variation(every, chance)
    meanings = Meanings(Tagger(MULTILINGUAL.name), every, tokenizer) if isinstance(tagger, Tagger) else None
    varied = ([one for line in epoch for one in variation.of(line)] for epoch in epochs)
    work = [group for lines in varied for group in groups(lines, tokenizer, chance)]
    tagger.train()
    for step in range(saved["step"] if saved else 0, len(work)):
        batch, progress = batch_of(work[step]), (step + 1) / len(work)
        for group, peak in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = peak * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits, *vectors = (output.float() for output in tagger(batch.ids, batch.mask))
        loss = tagging_loss(logits, batch) + (meanings.loss(*vectors, batch) if meanings else 0)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        if (step + 1) % _SAVE_EVERY == 0 or progress == 1:
            print(f"step {step + 1} of {len(work)}, loss {loss.item():.2f}", file=sys.stderr)
            state = {"tagger": tagger.state_dict(), "optimiser": optimiser.state_dict()}
            partial = checkpoint.with_suffix(".partial")
            torch.save(state | {"step": step + 1, "finished": progress == 1}, partial)
            partial.replace(checkpoint)
