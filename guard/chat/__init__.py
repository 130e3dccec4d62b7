"""Puts the guard round a chat bot. Use `guard.chat.slack.SlackGuard` or `guard.chat.teams.TeamsGuard`.

A platform's package turns its events and outgoing calls into plain values. Everything else is shared: each
workspace's `WorkspaceBridge` records events in order on a thread of its own, so a bot acknowledges at once,
and each model call or post first waits for all that came before it. A `ReplyTarget` says where the running
handler's answer will be read.
"""

__all__: list[str] = []
