"""The guard for a Microsoft Teams app. Needs the `teams` extra."""

from guard.chat.teams.middleware import TeamsGuard

__all__ = ["TeamsGuard"]
