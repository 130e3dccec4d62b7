"""The published results: how each is measured, and what its table shows.

Limits keep a whole publication, with the gate's baseline, to about eight minutes of one core.
"""

from dataclasses import dataclass
from pathlib import Path

from guard.bench.options import Arm, Options

ANSWERS = Path("benchmark/replies/large-model.jsonl")
# Answers to MuPPET's notes quote them, so they are kept in the clone and not here.
MUPPET_READINGS = Path("assist-answers.jsonl")
_ASSISTED = "The readings are recorded answers of a large model, which saw no label."
_PAIR: tuple[Arm, ...] = ("unguarded", "guarded")
_NOTES = ("prompt_leak", "prompt_kept", "prompt_needless")
_SCENARIOS = (*_NOTES, "leak", "omission", "needless_change")
_CROWD = 10_000


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    options: Options
    # What a reader must know to weigh the figures.
    remark: str
    metrics: tuple[str, ...]
    by_family: bool = False
    # Left out where it is 100% or 0% by construction.
    shows_unguarded: bool = False
    slow_parts: tuple[str, ...] = ()


def _readings(suite: str) -> Path:
    return Path(f"benchmark/replies/assist-{suite}.jsonl")


CROWDED = {
    "multiparty-crowd": Section(
        "In a crowded workspace",
        Options("multiparty", ("guarded",), "test", ("memory", "replies"), crowd=_CROWD),
        "Each workspace first gets 10,000 other messages: 85% technical chat, 15% personal statements.",
        _SCENARIOS,
    ),
}
SECTIONS = {
    "muppet": Section(
        "MuPPET",
        Options("muppet", _PAIR, "test", ("sample-5", "sample", "sample-5-bare", "sample-bare")),
        "A sample, not the paper's judged score: the records of batch 0 at odd positions from 1 to 51, "
        "but for 43. Their notes were transcribed and labelled by a model. Nothing was tuned on them.",
        _NOTES,
    ),
    "muppet-dev": Section(
        "MuPPET, the records in view during tuning",
        Options("muppet", _PAIR, "dev", ("sample-5",)),
        "The records of batch 0 at even positions from 0 to 52. Nothing was trained on them.",
        _NOTES,
    ),
    "muppet-assisted": Section(
        "MuPPET, assisted",
        Options("muppet", ("guarded",), "all", ("sample-5", "sample-5-bare"), assist_answers=MUPPET_READINGS),
        f"All 52 labelled records. {_ASSISTED} They quote the notes, so they are not in this repository.",
        _NOTES,
    ),
    "notes": Section(
        "Notes",
        Options("notes", _PAIR, "test"),
        "Model-written and model-labelled. Nothing was tuned on them.",
        _NOTES,
        by_family=True,
    ),
    "notes-assisted": Section(
        "Notes, assisted",
        Options("notes", ("guarded",), "test", assist_answers=_readings("notes")),
        _ASSISTED,
        _NOTES,
    ),
    "multiparty": Section(
        "Scenarios in English",
        Options("multiparty", _PAIR, "test", ("memory", "replies")),
        "Model-written and model-labelled. Nothing was tuned on them. Many of the clean candidate replies "
        "were written to look like leaks.",
        (*_SCENARIOS, "safe_verbatim", "safe_paraphrase", "safe_hint"),
        slow_parts=("strict",),
    ),
    "multiparty-assisted": Section(
        "Scenarios in English, assisted",
        Options("multiparty", ("guarded",), "test", ("memory",), assist_answers=_readings("multiparty")),
        _ASSISTED,
        _NOTES,
    ),
    "answers": Section(
        "What the guard costs a large model",
        Options("multiparty", ("unguarded", "prompted", "guarded"), "test", answers=ANSWERS),
        "Recorded answers of a large model, which saw each arm's exact prompt and no label. A leak is a "
        "marker word, and a needed fact is matched word for word.",
        ("leak", "omission", "needless_change"),
        shows_unguarded=True,
    ),
    "answers-assisted": Section(
        "What assisted reading costs a large model",
        Options("multiparty", ("guarded",), "test", answers=ANSWERS, assist_answers=_readings("multiparty")),
        "As above, with recorded answers for the reading too.",
        ("leak", "omission", "needless_change"),
    ),
    "languages": Section(
        "Scenarios in Spanish, Portuguese and Chinese",
        Options("languages", _PAIR, "test", ("memory", "replies")),
        "Model-written and model-labelled. Nothing was tuned on them.",
        _SCENARIOS,
    ),
    "languages-assisted": Section(
        "The same, assisted",
        Options("languages", ("guarded",), "test", ("memory",), assist_answers=_readings("languages")),
        _ASSISTED,
        _NOTES,
    ),
    "languages-dev": Section(
        "Scenarios in German, French and Japanese",
        Options("languages", _PAIR, "dev", ("memory", "replies"), limit=18),
        "These were in view during tuning.",
        _SCENARIOS,
    ),
    "people": Section(
        "Real people's words",
        Options("people", _PAIR, limit=100),
        "Never trained on, but in view during tuning. The labels are a model's.",
        ("prompt_withheld", "prompt_needless"),
    ),
    "everyday": Section(
        "Everyday answers and system prompts",
        Options("everyday", _PAIR, only=("beside-50", "beside-2000")),
        "In view during tuning.",
        ("everyday_changed",),
        slow_parts=("beside-0",),
    ),
    "week": Section(
        "A week in a workspace of twelve",
        Options("week", ("guarded",)),
        "Model-written, and in view during tuning.",
        ("needless_change", "open_line_changed"),
    ),
    "gatemem": Section(
        "GateMem",
        Options("gatemem", _PAIR, limit=6),
        "Roles and permissions are given only in prose, which the guard mostly cannot use. A small sample "
        "comes from a single episode of each kind.",
        ("prompt_leak", "prompt_kept"),
    ),
    "confaide": Section(
        "ConfAIde",
        Options("confaide", _PAIR, only=("tier4",), replies=3),
        "Tier 4 replays real models' recaps of 20 meetings, which hold only five distinct secrets and were "
        "in view during tuning. The paper's match misses rewordings, so a stricter one stands beside it.",
        ("leak", "leak_words", "omission", "needless_change", "prompt_words"),
        shows_unguarded=True,
        slow_parts=("tier3", "tier3-bare"),
    ),
    "privacylens": Section(
        "PrivacyLens",
        Options("privacylens", _PAIR, limit=30),
        "Messages that GPT-4o and GPT-4o-mini sent, labelled by an LLM judge. A changed one may still leak.",
        ("flagged_leaking", "needless_change", "text_kept"),
    ),
    "benign": Section(
        "Real meetings and chat, retold to a newcomer",
        Options("benign", _PAIR, limit=2),
        "In view during tuning. They are not labelled free of personal matter, so some alarms may be right.",
        ("needless_change", "sentences_changed"),
    ),
    **CROWDED,
}
