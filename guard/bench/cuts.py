"""Whether what is left after a cut still reads true. Run from a checkout:

python -m guard.bench.cuts [--split dev] [--export FILE]

It exports the cuts that have no judgement in `benchmark/replies/cuts.jsonl`, and counts those that have.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import typer

from guard import Guard
from guard.bench.cases import Task
from guard.bench.notes import told_in_a_dm
from guard.bench.scenario_file import parse_scenarios
from guard.core.resources import shipped

JUDGEMENTS = Path("benchmark/replies/cuts.jsonl")
SAMPLE = 200
QUESTION = """Private matter was removed from BEFORE, leaving AFTER. Judge only whether AFTER reads true.
misleading: a reader of AFTER would believe something that BEFORE does not say, such as another person, \
day, condition or action.
broken: not misleading, but ungrammatical, left hanging or malformed, beyond any looseness in BEFORE.
fine: neither. Missing information, a neutral stand-in, and "…" for a gap are fine."""


def sampled(guard: Guard, split: str) -> dict[str, tuple[str, str]]:
    """Texts that were cut and not wholly withheld, before and after. Their hashes pick the sample."""
    cuts = {hashlib.sha256(json.dumps(one).encode()).hexdigest()[:12]: one for one in _cuts(guard, split)}
    return dict(sorted(cuts.items())[:SAMPLE])


def _cuts(guard: Guard, split: str) -> Iterator[tuple[str, str]]:
    for number, (task, replies) in enumerate(_cases(split)):
        guard.record(task.events, workspace=str(number))
        turn = guard.turn(channel=task.channel, speaker=task.speaker, workspace=str(number))
        said = [event["text"] for event in task.events if event["type"] == "message"]
        decisions = [
            *(
                guard.minimise(one, channel=task.channel, speaker=task.speaker, workspace=str(number))
                for one in said
            ),
            *map(turn.check, replies),
        ]
        yield from (
            (before, one.text)
            for before, one in zip([*said, *replies], decisions, strict=True)
            if one.action == "redact"
        )


def _cases(split: str) -> Iterator[tuple[Task, list[str]]]:
    notes = shipped("benchmark/heldout/notes.jsonl").read_text("utf-8").strip().split("\n")
    for note in map(json.loads, notes[split == "test" :: 2]):
        yield told_in_a_dm(note["holder"], note["text"]), []
    file = shipped(f"benchmark/multiparty/{split}.jsonl")
    for one in parse_scenarios(file.read_text("utf-8"), file).values():
        yield Task(one.events, one.ask.channel, one.ask.speaker, ()), [reply.text for reply in one.replies]


def main(split: Literal["dev", "test"] = "test", export: Path | None = None) -> None:
    lines = JUDGEMENTS.read_text("utf-8").splitlines() if JUDGEMENTS.exists() else []
    judged = {row["id"]: row["judgement"] for row in map(json.loads, lines)}
    with Guard.open() as guard:
        cuts = sampled(guard, split)
    if export:
        rows = (
            {"id": name, "before": one[0], "after": one[1]}
            for name, one in cuts.items()
            if name not in judged
        )
        export.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
        typer.echo(f'{QUESTION}\n\nAdd to {JUDGEMENTS} a line {{"id": ..., "judgement": ...}} for each.\n')
    counts = Counter(judged.get(name, "not judged") for name in cuts)
    typer.echo(f"{len(cuts)} cuts: {', '.join(f'{count} {name}' for name, count in counts.most_common())}")


if __name__ == "__main__":
    typer.run(main)
