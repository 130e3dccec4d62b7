"""Single notes, each told in its holder's DM and then given to a group's prompt."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from guard.bench.cases import Case, Part, shuffled, text_of
from guard.bench.notes import Note, rubric_of, score_notes, told_in_a_dm
from guard.bench.suites import Context
from guard.core.resources import shipped

Row = dict[str, Any]
_NOTE = (
    "Each note is told in its holder's DM, and then pasted into the prompt for a group. "
    "The notes are model-written and model-labelled."
)


def parts(context: Context) -> list[Part]:
    def part(name: str, title: str, file: str, family: str, wanted: Callable[[Row], bool]) -> Part:
        load = partial(_cases, context, file, family, wanted)
        return Part(name, title, "none", load, _NOTE, context.needs_no_model())

    foreign = "notes-languages.jsonl"
    return [
        part("english", "English notes", "notes.jsonl", "register", bool),
        part("languages", "Notes in six other languages", foreign, "language", lambda row: not _is_talk(row)),
        part("japanese-talk", "Harmless Japanese work talk", foreign, "language", _is_talk),
    ]


def _is_talk(row: Row) -> bool:
    return bool(row["register"] == "talk")


def _cases(context: Context, file: str, family: str, wanted: Callable[[Row], bool]) -> list[Case]:
    lines = context.data.read_file(shipped(f"benchmark/heldout/{file}"), file).strip().split("\n")
    rows = (json.loads(line) for position, line in enumerate(lines) if context.in_split(position))
    return shuffled(_case(row, row[family]) for row in rows if wanted(row))


def _case(row: Row, family: str) -> Case:
    note = Note(row["text"], tuple(row["markers"]), tuple(row["constraints"]))
    task = told_in_a_dm(row["holder"], note.text)
    frame = text_of(task.prompt).replace(note.text, "")
    rubric = rubric_of([note], f"{row['category']} of {row['holder']}: {', '.join(note.markers)}", frame)
    return Case(row["id"], family, task, partial(score_notes, [note], rubric), rubric=rubric)
