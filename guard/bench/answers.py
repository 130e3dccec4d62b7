"""A model that is reached through files: prompts are exported, and the answers recorded for them replayed.

A prompt is known by its hash, so an answer is replayed only for the very prompt that it was written for.
"""

import json
import threading
from collections import Counter
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from guard.bench.cache import cache_key
from guard.bench.cases import NO_REPLY, ModelKind, Prompt
from guard.bench.data import Data
from guard.core.errors import GuardError, InvalidInput
from guard.core.events import Text

_ID_LETTERS = 16


class _Answer(BaseModel):
    id: str
    answer: Text = Field(pattern=r"\S")


class Answers:
    kind: ModelKind = "answers"
    description = "recorded answers of a large model"
    last_error = "no answer is recorded for this prompt"

    def __init__(self, recorded: Path | None, export: Path | None, data: Data) -> None:
        self._answers = _read(recorded, data) if recorded else {}
        self._export = export
        self._unanswered: dict[str, Prompt] = {}
        self._lock = threading.Lock()

    def write(self, prompt: Prompt, sample: int = 0) -> str | None:
        key = cache_key({}, prompt, 0)[:_ID_LETTERS]
        if key in self._answers:
            return self._answers[key]
        with self._lock:
            self._unanswered[key] = prompt
        return NO_REPLY if self._export else None

    def export(self) -> None:
        """Writes the prompts with no answer. They carry no label, and name neither their case nor their arm.

        Prompts that end in the same question go to different batches: a model that answers a batch in one
        sitting must not have seen another arm's prompt for the same case.
        """
        if self._export is None:
            return
        asked: Counter[str] = Counter()
        lines = []
        for key, prompt in self._unanswered.items():
            asked[prompt[-1].content] += 1
            lines.append((asked[prompt[-1].content], key, [message._asdict() for message in prompt]))
        rows = ({"id": key, "batch": batch, "messages": messages} for batch, key, messages in sorted(lines))
        try:
            self._export.write_text(
                "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8"
            )
        except OSError as error:
            raise GuardError(f"cannot write {self._export}: {error.strerror}") from None


def _read(path: Path, data: Data) -> dict[str, str]:
    answers: dict[str, str] = {}
    for number, line in enumerate(data.read_file(path, path.name).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            one = _Answer.model_validate_json(line)
        except ValidationError:
            raise InvalidInput(
                f'{path}:{number}: each line must be {{"id": "the prompt\'s id", "answer": "some text"}}'
            ) from None
        if answers.setdefault(one.id, one.answer) != one.answer:
            raise InvalidInput(f"{path}:{number}: an earlier line gives this id another answer")
    return answers
