"""Rebuilds the reader's weights: `python -m benchmark.training.recipe`. Run it again to resume."""

import argparse
import json
import os
import random
from pathlib import Path

import torch
from tokenizers import Tokenizer

from benchmark.training.recipe import corpus, retellings
from benchmark.training.recipe.calibration import calibrate
from benchmark.training.recipe.network import Tagger, export
from benchmark.training.recipe.training import train
from guard.bench.data import Data
from guard.reader.local import LocalReader
from guard.reader.weights_folder import ENCODER, SHIPPED
from guard.tracing.retelling import WEIGHTS_FILE

ROOT = Path(__file__).parents[3]


def rounds(data: Data) -> list[tuple[float, list[list[corpus.Line]]]]:
    """Each round's peak learning rate and epochs. The harder text joins late, and the rest is sampled."""
    folders = map(corpus.written, ("text", "finishing", "polishing"))
    groundwork, public, text, finishing, polishing = (
        [line for line in lines if line.is_for_tagger]
        for lines in (corpus.groundwork(), corpus.public(data), *folders)
    )
    troubles, sample = [line for line in public if line.is_personal], random.Random(0).sample
    first = [*text, *troubles, *sample(public, 3000), *sample(groundwork, 4000)]
    second = [*text, *finishing, *troubles, *sample(public, 3000), *sample(groundwork, 12_000)]
    samples = (*finishing, *sample(text, 8000), *sample(public, 600), *sample(groundwork, 6500))
    return [(1.2e-4, [first, second]), (7e-5, [[*polishing, *polishing, *troubles, *samples]])]


def main(options: argparse.Namespace) -> None:
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    options.work.mkdir(parents=True, exist_ok=True)
    tokenizer, tagger = Tokenizer.from_pretrained(ENCODER), Tagger(ENCODER)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    for number, (rate, epochs) in enumerate(rounds(Data(options.data)), 1):
        train(tagger, epochs, rate, tokenizer, options.work / f"round-{number}.pt")
    written = [*corpus.groundwork(), *corpus.written("*")]
    print(f"Threshold moved by {calibrate(tagger, written, tokenizer):.2f}")
    export(tagger, SHIPPED / "tagger.onnx")
    fitted = retellings.fit(written, LocalReader())
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "reader", help="for checkpoints")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("GUARD_BENCH_DATA"),
        help="a copy of the public text; otherwise it is downloaded",
    )
    parser.add_argument("--threads", type=int, default=2)
    main(parser.parse_args())
