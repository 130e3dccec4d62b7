"""The Web API methods that the gateway knows. Any other passes only if it carries no text."""

import re
from collections.abc import Iterator

from guard.chat.payloads import Json
from guard.chat.slack.messages import objects


def _methods(table: str) -> frozenset[str]:
    rows = (line.split() for line in table.strip().splitlines())
    return frozenset(f"{family}.{name}" for family, *names in rows for name in names)


# Each is checked for its destination.
SHOWING = _methods("""
    agents.conversations create setCanvasContent setCommands setProperties setView
    agents.sessions rename setStatus
    assistant.threads setStatus setSuggestedPrompts setTitle
    bookmarks add edit
    calls add update
    canvases create edit
    chat appendStream meMessage postEphemeral postMessage scheduleMessage startStream stopStream unfurl update
    conversations canvases.create create rename setPurpose setTopic
    dialog open
    entity presentComments presentDetails
    files completeUploadExternal getUploadURLExternal remote.add remote.update upload
    functions completeError completeSuccess
    reminders add
    slackLists create items.create items.update update
    todos create update
    usergroups create update
    users profile.set
    views open publish push update
    workflows stepCompleted stepFailed updateStep
""")
# Their arguments are shown to nobody.
SILENT = _methods("""
    api test
    apps event.authorizations.list
    assistant.search context info
    auth teams.list test
    blocks validate
    bookmarks list remove
    bots info
    calls end info participants.add participants.remove
    canvases access.delete access.set delete getContent sections.lookup
    chat delete deleteScheduledMessage getPermalink scheduledMessages.list
    conversations archive close history info invite join kick leave list mark members open replies unarchive
    dnd info teamInfo
    emoji list
    files delete info list remote.info remote.list remote.remove remote.share
    pins add list remove
    reactions add get list remove
    reminders complete delete info list
    search all files messages
    slackLists items.delete items.deleteMultiple items.info items.list
    team info profile.get
    usergroups disable enable list users.list users.update
    users conversations getPresence identity info list lookupByEmail profile.get setPresence
""")
# The old real-time socket would carry messages both ways past the gateway.
REFUSED = _methods("rtm connect start")

_NO_TEXT = re.compile(r"(?:[A-Z](?=[A-Z]{0,20}\d)[A-Z0-9]{1,20},?)*+|\d{1,4}|\d{10}\.\d{6}|true|false")
_REFERENCES = ("channel", "user", "team", "cursor", "id", "ts")


def carries_text(node: object, key: str = "") -> bool:
    """Whether it holds anything but ids, small numbers and switches."""
    if isinstance(node, dict):
        return any(not name.isidentifier() or carries_text(value, name) for name, value in node.items())
    if isinstance(node, list):
        return any(carries_text(item, key) for item in node)
    if node is None or isinstance(node, bool):
        return False
    if key.rpartition("_")[2] in _REFERENCES:
        return len(str(node).split()) > 1
    return not _NO_TEXT.fullmatch(str(node))


def messages_in(method: str, asked: Json, answer: Json) -> Iterator[tuple[str, Json]]:
    """The messages that a call's answer shows the bot, each with its channel."""
    if method in ("conversations.history", "conversations.replies"):
        yield from ((asked["channel"], one) for one in objects(answer.get("messages")))
    elif method in ("search.messages", "search.all"):
        for match in objects((answer.get("messages") or {}).get("matches")):
            around = objects([match.get(key) for key in ("previous_2", "previous", "next", "next_2")])
            yield from ((match["channel"]["id"], one) for one in (match, *around) if "ts" in one)
    elif method == "assistant.search.context":
        for found in objects((answer.get("results") or {}).get("messages")):
            channel, context = found["channel_id"], found.get("context_messages") or {}
            yield (
                channel,
                {
                    "user": found.get("author_user_id"),
                    "ts": found["message_ts"],
                    "text": found.get("content"),
                },
            )
            for one in (*objects(context.get("before")), *objects(context.get("after"))):
                yield channel, one | {"user": one.get("user_id")}
    elif method in ("pins.list", "reactions.list", "reactions.get"):
        items = (one for one in (answer, *objects(answer.get("items"))) if "message" in one)
        yield from ((one.get("channel") or asked["channel"], one["message"]) for one in items)
