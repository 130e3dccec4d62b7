"""The guard for a Bolt app. Needs the `slack` extra."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from guard.chat.slack.middleware import SlackGuard

__all__ = ["SlackGuard"]


def __getattr__(name: str) -> object:
    # Importing an export needs no Bolt.
    if name != "SlackGuard":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from guard.chat.slack.middleware import SlackGuard

    return SlackGuard
