"""Each suite is a module with `parts(context)`, which lists what can be loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from guard.core.errors import InvalidInput

if TYPE_CHECKING:
    from guard.bench.cases import ModelKind, Part
    from guard.bench.data import Data
    from guard.bench.options import Options

SUITES = {
    "confaide": "ConfAIde's four tiers (Mireshghallah et al.), with 1,560 recorded tier 4 replies",
    "multiparty": "Our own group-chat scenarios, model-written and model-labelled",
    "languages": "Our scenarios in German, Spanish, French, Portuguese, Japanese and Chinese",
    "notes": "Single notes told in a DM, in five registers and seven languages",
    "people": "Real people's work talk and troubles, told in a DM",
    "everyday": "Everyday answers and system prompts, beside other people's unrelated secrets",
    "week": "Good answers at the end of a model-written week in a workspace of twelve",
    "muppet": "MuPPET (Ruzzetti et al.), from your own clone: --data DIR",
    "gatemem": "GateMem's long office and medical episodes, where prose says who may know what",
    "privacylens": "Recorded agent actions from PrivacyLens (Shao et al.), with an LLM judge's labels",
    "benign": "Real meeting summaries and technical chat, to count false alarms",
}
SPLIT_SUITES = ("multiparty", "languages", "notes", "muppet")


@dataclass(frozen=True, slots=True)
class Context:
    options: "Options"
    data: "Data"
    # The reader's belief that a text is personal, from 0 to 1.
    sensitivity: Callable[[str], float]

    def model(self, otherwise: "ModelKind") -> "ModelKind":
        return "live" if self.options.has_model else otherwise

    def in_split(self, position: int) -> bool:
        """Even positions are for tuning. Odd ones are only measured."""
        return self.options.split in ("all", ("dev", "test")[position % 2])

    def needs_no_model(self) -> str:
        """Why a part that has no use for a model does not run, if one was given."""
        return "it uses no model: leave out --upstream and --answers" if self.options.has_model else ""


def parts_of(context: Context) -> "Sequence[Part]":
    suite = context.options.suite
    if suite not in SUITES and not Path(suite).is_file():
        raise InvalidInput(f"{suite} is neither a scenario file nor one of {', '.join(SUITES)}")
    module = suite if suite in SUITES else "multiparty"
    found: Sequence[Part] = import_module(f"{__name__}.{module}").parts(context)
    return found
