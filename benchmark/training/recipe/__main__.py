"""Trains the reader's tagger: `python -m benchmark.training.recipe`."""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer

from benchmark.training.recipe import corpus
from benchmark.training.recipe.batches import batches
from benchmark.training.recipe.network import BASE, Tagger, export
from benchmark.training.recipe.objective import Meanings, tagging_loss
from benchmark.training.recipe.variation import Variation
from guard.reader.labels import OTHERS, PERSONAL

SHIPPED = Path(__file__).parents[3] / "guard" / "reader" / "weights" / "tagger.onnx"
HELD_OUT_PERCENT = 5
# Where the processor has it, training is 1.7 times as fast. Emulated, it is far slower.
HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@torch.no_grad()
def measure(tagger: Tagger, lines: Sequence[corpus.Line], tokenizer: Tokenizer) -> dict[str, float]:
    """On held-out spans: the share of personal ones found when 5%, or 2%, of the others are flagged."""
    personal, harmless = [], []
    for batch in batches(lines, tokenizer, random.Random(0)):
        logits, _ = tagger.eval()(batch.ids, batch.mask)
        scores = batch.pooling @ logits[..., :OTHERS].softmax(-1)[..., PERSONAL].sum(-1).flatten()
        for (_, span), score in zip(batch.spans, scores.tolist(), strict=True):
            (personal if span.is_personal else harmless).append(score)
    found, flagged = torch.tensor(personal), torch.tensor(harmless)
    return {
        f"found_at_{percent}": round((found > flagged.quantile(1 - percent / 100)).float().mean().item(), 3)
        for percent in (5, 2)
    }


def optimiser(tagger: Tagger, frozen: bool) -> torch.optim.Optimizer:
    groups = [{"params": tagger.tags.parameters(), "lr": 2e-3}]
    if frozen:
        tagger.encoder.requires_grad_(False)
    else:
        groups.append({"params": tagger.meaning.parameters(), "lr": 2e-4})
        groups.append({"params": [p for p in tagger.encoder.parameters() if p.requires_grad], "lr": 1e-4})
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def train(options: argparse.Namespace) -> None:
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    tokenizer = Tokenizer.from_pretrained(BASE)
    tokenizer.no_padding()
    lines = corpus.load()
    held_out = [line for line in lines if line.bucket < HELD_OUT_PERCENT]
    last = HELD_OUT_PERCENT + options.fraction * (100 - HELD_OUT_PERCENT)
    lines = [line for line in lines if HELD_OUT_PERCENT <= line.bucket < last]
    taggers = [run(seed, lines, held_out, tokenizer, options) for seed in range(options.runs)]
    # Where runs disagree the mean is unsure, which one run seldom is.
    states = [tagger.state_dict() for tagger in taggers]
    taggers[0].load_state_dict({name: sum(one[name] for one in states) / len(states) for name in states[0]})
    print(json.dumps({"mean_of": len(states), **measure(taggers[0], held_out, tokenizer)}), flush=True)
    export(taggers[0], options.out)


def run(
    seed: int,
    lines: Sequence[corpus.Line],
    held_out: Sequence[corpus.Line],
    tokenizer: Tokenizer,
    options: argparse.Namespace,
) -> Tagger:
    # Runs can be averaged only if their heads start alike.
    torch.manual_seed(0)
    chance = random.Random(seed)
    tagger, variation = Tagger(), Variation(lines, chance)
    meanings = None if options.frozen else Meanings(tagger, lines, tokenizer)
    steps = optimiser(tagger, options.frozen)
    rates = [group["lr"] for group in steps.param_groups]
    for epoch in range(options.epochs):
        tagger.train()
        work = list(batches([one for line in lines for one in variation.of(line)], tokenizer, chance))
        for step, batch in enumerate(work):
            progress = (epoch + (step + 1) / len(work)) / options.epochs
            for group, rate in zip(steps.param_groups, rates, strict=True):
                group["lr"] = rate * min(progress / 0.05, (1 - progress) / 0.95)
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                logits, meaning = (output.float() for output in tagger(batch.ids, batch.mask))
            loss = tagging_loss(logits, batch) + (meanings.loss(meaning, batch) if meanings else 0)
            steps.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
            steps.step()
            if step % 100 == 0:
                print(f"{progress:.0%} loss {loss.item():.2f}", file=sys.stderr, flush=True)
        report = {"lines": len(lines), "epoch": epoch + 1, **measure(tagger, held_out, tokenizer)}
        print(json.dumps(report), flush=True)
    return tagger


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--runs", type=int, default=2, help="runs whose weights are averaged")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--fraction", type=float, default=1.0, help="share of the text to train on")
    parser.add_argument("--frozen", action="store_true", help="train only the token head")
    train(parser.parse_args())
