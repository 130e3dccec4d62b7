"""A privacy guard for assistants in group chat.

The guard is told who said what, and where (`Guard.record`). Before a model is called it removes from the
prompt what the reply's audience may not have (`Guard.minimise`), and afterwards it checks the reply
(`Guard.check`). The supported surface is the names below.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from guard.core.errors import GuardError, InvalidInput, Unavailable
from guard.core.results import Decision, Finding

if TYPE_CHECKING:
    from guard.assist.options import AssistOptions
    from guard.core.events import Limits
    from guard.facade import Guard
    from guard.turn import Passage, Turn

__all__ = [
    "AssistOptions", "Decision", "Finding", "Guard", "GuardError", "InvalidInput", "Limits", "Passage",
    "Turn", "Unavailable",
]  # fmt: skip

# Loaded on first use, so that `guard --help` and the HTTP client do not wait for the model libraries.
_LAZY = {
    "AssistOptions": "guard.assist.options",
    "Guard": "guard.facade",
    "Limits": "guard.core.events",
    "Passage": "guard.turn",
    "Turn": "guard.turn",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'guard' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
