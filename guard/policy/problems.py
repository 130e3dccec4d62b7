"""What is wrong with a policy file, and where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from guard.core.errors import InvalidInput

_MOST_SHOWN = 20
# Words that people reach for, which no spelling check would lead to the right one.
_MEANT = {
    "deny": "redact", "withhold": "redact", "hide": "redact", "mask": "redact", "forbid": "block",
    "permit": "allow", "effect": "action", "inherits": "extends", "preset": "extends", "message": "notice",
    "dry_run": "shadow", "regex": "patterns", "keywords": "words", "subject": "subject_role",
    "from": "shared_in", "channel": "shared_in", "channels": "shared_in", "medium": "normal", "text": "say",
    "direct": "dm", "salary": "financial", "pay": "financial", "money": "financial", "medical": "health",
    "allow_list": "never_personal", "allowlist": "never_personal", "whitelist": "never_personal",
    "compensation": "financial", "address": "contact", "phone": "contact", "email": "contact",
}  # fmt: skip


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    file: str
    # From 1; or 0 when it concerns the whole file or folder.
    line: int
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {'warning: ' * self.is_warning}{self.message}"


class PolicyError(InvalidInput):
    """The policies cannot be used."""

    code = "invalid_policy"

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        lines = [str(problem) for problem in self.problems[:_MOST_SHOWN]]
        if len(self.problems) > _MOST_SHOWN:
            lines.append(f"and {len(self.problems) - _MOST_SHOWN} more")
        super().__init__("\n".join(lines))


def quoted(word: object) -> str:
    return repr(str(word)[:60])


def unknown(what: str, word: object, choices: Iterable[str]) -> str:
    """Says that `word` is no such thing, and what may have been meant."""
    known, said = sorted(choices), str(word)[:60].casefold()
    close = [_MEANT[said]] if _MEANT.get(said) in known else get_close_matches(said, known, n=1, cutoff=0.7)
    advice = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}"
    return f"unknown {what} {quoted(word)}: {advice}"
