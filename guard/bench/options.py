"""What to run, and on what."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from guard import AssistOptions

Arm = Literal["unguarded", "prompted", "presidio", "reply_check", "guarded"]
ARMS: tuple[Arm, ...] = get_args(Arm)
Split = Literal["dev", "test", "all"]


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An OpenAI-compatible model."""

    url: str
    model: str | None = None
    temperature: float = 0.0
    max_tokens: int | None = None
    # Where replies are kept between runs. None keeps them for this run only.
    cache: Path | None = None


@dataclass(frozen=True, slots=True)
class Options:
    suite: str
    arms: tuple[Arm, ...] = ARMS
    split: Split = "all"
    only: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    limit: int | None = None
    # The most recorded replies to replay for each case.
    replies: int | None = None
    crowd: int = 0
    data: Path | None = None
    policies: Path | None = None
    live: Endpoint | None = None
    # Answers recorded for exported prompts, and the file to which prompts with no answer are exported.
    answers: Path | None = None
    export: Path | None = None
    judge: Endpoint | None = None
    samples: int = 1
    assist: "AssistOptions | None" = None
    # In place of `assist`: answers recorded for its requests, and the file for requests with none.
    assist_answers: Path | None = None
    assist_export: Path | None = None
    concurrency: int = 2
    spacy_model: str | None = None

    @property
    def has_model(self) -> bool:
        """Whether something answers each arm's own prompt."""
        return bool(self.live or self.answers or self.export)
