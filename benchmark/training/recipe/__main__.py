"""Rebuilds the reader's weights: `python -m benchmark.training.recipe`. Run it again to resume."""

import argparse
import json
import os
import random
from pathlib import Path

import torch
from tokenizers import Tokenizer

from benchmark.training.recipe import corpus, judging, retellings, reviewing, skimming, weighing
from benchmark.training.recipe.network import Tagger, export, restore
from benchmark.training.recipe.stories import stories
from benchmark.training.recipe.training import train
from benchmark.training.recipe.variation import is_plain_claim
from guard.bench.data import Data
from guard.reader import skimmer
from guard.reader.local import LocalReader
from guard.reader.weighing import WEIGHTS_FILE as WEIGHING
from guard.reader.weights_folder import ENGLISH, MULTILINGUAL, SHIPPED
from guard.tracing.judgement import WEIGHTS_FILE as JUDGEMENT
from guard.tracing.retelling import WEIGHTS_FILE as RETELLING

ROOT = Path(__file__).parents[3]


# The part of `widening` that the last round dwells on.
_LAST = {"terms", "arrangements", "shorthand", "near_misses", "shortfalls", "routine_notes"}


def rounds(data: Data) -> list[tuple[float, list[list[corpus.Line]]]]:
    """Each round's peak learning rate and epochs. The harder text joins late, and the rest is sampled."""
    folders = map(corpus.written, ("text", "finishing", "polishing", "widening", "contrasts"))
    groundwork, public, text, finishing, polishing, widening, contrasts = (
        [line for line in lines if line.is_for_tagger]
        for lines in (corpus.groundwork(), corpus.public(data), *folders)
    )
    troubles, sample = [line for line in public if line.is_personal], random.Random(0).sample
    real = [*public, *troubles]
    claims = list(filter(is_plain_claim, (*groundwork, *text, *finishing, *polishing, *widening, *contrasts)))
    last, wide = ([line for line in widening if (line.file in _LAST) == wanted] for wanted in (True, False))

    def some(of_text: int, of_finishing: int, of_public: int, of_groundwork: int) -> list[corpus.Line]:
        sizes = ((text, of_text), (finishing, of_finishing), (public, of_public), (groundwork, of_groundwork))
        return [*troubles, *(line for lines, size in sizes for line in sample(lines, size))]

    return [
        (1.2e-4, [[*text, *some(0, 0, 3000, 4000)], [*text, *finishing, *some(0, 0, 3000, 12_000)]]),
        (7e-5, [[*polishing, *polishing, *finishing, *some(8000, 0, 600, 6500)]]),
        (1e-4, [[*text, *finishing, *polishing, *some(0, 0, 5000, 9000)]]),
        (1e-4, [[*wide, *polishing, *some(9000, 1800, 2000, 4000)] for _ in range(3)]),
        (7e-5, [[*last, *sample(wide, 3000), *some(5000, 1000, 2500, 12_000)] for _ in range(2)]),
        (1e-4, [[*contrasts, *sample(widening, 5000), *some(5000, 1000, 3000, 6000)]]),
        (9e-5, [[*contrasts, *sample(widening, 4500), *some(4500, 900, 1500, 7000)] for _ in range(2)]),
        # Real people's text, and then plain statements, have the last word.
        (6e-5, [[*real, *sample(contrasts, 8000), *sample(widening, 4500), *some(4500, 900, 0, 7000)]]),
        (3e-5, [[*claims, *sample(contrasts, 1700), *sample(widening, 900), *some(900, 0, 1800, 900)]]),
    ]


def main(options: argparse.Namespace) -> None:
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    options.work.mkdir(parents=True, exist_ok=True)
    tokenizer, tagger = _tokenizer(MULTILINGUAL.name), Tagger(MULTILINGUAL.name)
    data = Data(options.data)
    if options.from_round > 1:
        restore(tagger, SHIPPED / "tagger.onnx")
    remaining = list(enumerate(rounds(data), 1))[options.from_round - 1 :]
    for number, (rate, epochs) in remaining:
        train(tagger, epochs, rate, tokenizer, options.work / f"round-{number}.pt")
    if remaining:
        export(tagger, SHIPPED / "tagger.onnx")
    groundwork, detailed, public = corpus.groundwork(), corpus.written("*"), corpus.public(data)
    reviewer, epochs = reviewing.Reviewer(), reviewing.epochs(detailed, groundwork, public)
    train(reviewer, epochs, reviewing.RATE, _tokenizer(ENGLISH.name), options.work / "reviewer.pt")
    export(reviewer, SHIPPED / "reviewer.onnx")
    # Each is fitted on the output of those before it.
    written = [*groundwork, *detailed]
    lines = [*written, *public]
    _save(weighing.fit(lines, LocalReader()), WEIGHING)
    skimming.fit(lines, tagger.words, tokenizer, LocalReader(), skimmer.WEIGHTS)
    _save(retellings.fit(written, LocalReader()), RETELLING)
    _save(judging.fit(stories(), written, LocalReader()), JUDGEMENT)


def _tokenizer(encoder: str) -> Tokenizer:
    tokenizer = Tokenizer.from_pretrained(encoder)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _save(models: dict[str, dict[str, float]], file: Path) -> None:
    file.write_text(json.dumps(models, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "reader", help="for checkpoints")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("GUARD_BENCH_DATA"),
        help="a copy of the public text; otherwise it is downloaded",
    )
    parser.add_argument("--from-round", type=int, default=1, help="start there, from the shipped weights")
    parser.add_argument("--threads", type=int, default=2)
    main(parser.parse_args())
