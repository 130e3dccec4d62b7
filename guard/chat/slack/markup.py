"""Slack's mrkdwn and rich text. Every pattern here runs in linear time."""

import re
from typing import Any

from guard.chat.payloads import Dialect, Json, unescaped

_TOKEN = re.compile(r"<([^<>]*+)>")
_MENTION = re.compile(r"<@([\w-]{1,40})[|>]")
_CHANNEL = re.compile(r"#[\w-]{1,40}")
_ESCAPED_REFERENCE = re.compile(r"&lt;([@#][\w-]{1,40})&gt;")
_COMMAND = re.compile(r"<!(?!date\^)([^<>]*+)>")
_LOOSE_COMMAND = re.compile(r"<(?=!(?!date\^))")
# With `link_names`, and in blocks, Slack turns these into broadcasts by itself. A link is matched first,
# to be left alone.
_BARE_BROADCAST = re.compile(
    r"(https?://[^\s<>|]*+|<mailto:[^\s<>|]*+)|(?<![a-z0-9])@(?=(?:channel|here|everyone|group)(?![a-z0-9]))",
    re.IGNORECASE,
)
_JOINER = "\u2060"
_RUNS = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_INERT = """type channel channel_id channels user user_id users ts thread_ts message_ts token team_id block_id
action_id callback_id trigger_id view_id external_id hash id file_id canvas_id list_id style color parse
response_type response_action private_metadata recipient_team_id recipient_user_id post_at initial_user
initial_users initial_channel initial_channels initial_conversation initial_conversations mrkdwn_in operation
function_execution_id interactivity_pointer metadata"""


def plain(text: str) -> str:
    """What a person reads, with link targets spelt out. A mention stays `<@ID>`, which the guard resolves."""
    return unescaped(_TOKEN.sub(lambda token: _read(token[1]), text))


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def marked(text: str) -> str:
    """Plain text as mrkdwn in which only mentions of people and channels are live."""
    return _ESCAPED_REFERENCE.sub(r"<\1>", escaped(text))


def mentions(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_MENTION.findall(text)))


def defused(text: str) -> str:
    """The text, unable to notify a whole channel or a user group."""
    text = _LOOSE_COMMAND.sub("&lt;", _COMMAND.sub(lambda command: _command(command[1]), text))
    return _BARE_BROADCAST.sub(lambda found: found[1] or f"@{_JOINER}", text)


def without_broadcasts(payload: Json) -> Json:
    quiet: Json = _quiet(payload)
    return quiet


def _read(token: str) -> str:
    target, _, label = token.partition("|")
    if target.startswith("!"):
        return _command(token[1:])
    if label and _CHANNEL.fullmatch(target):
        return f"#{label}"
    if target.startswith(("@", "#")):
        target = f"<{target}>"
    target = target.removeprefix("mailto:").removeprefix("tel:")
    return f"{target} ({label})" if label and label != target else target


def _command(command: str) -> str:
    name, _, label = command.partition("|")
    if name.startswith("date^"):
        # Its format string and link are shown too.
        return " ".join(part for part in [*name.split("^")[1:], label] if part and not part.isdecimal())
    return "@" + (label.removeprefix("@") or name)


def _quiet(node: Any) -> Any:
    if isinstance(node, str):
        return defused(node)
    if isinstance(node, list):
        return list(map(_quiet, node))
    if not isinstance(node, dict):
        return node
    if node.get("type") in ("broadcast", "usergroup"):
        return {"type": "text", "text": defused(f"@{node.get('range', 'group')}")}
    return {key: value if _is_data(node, key) else _quiet(value) for key, value in node.items()}


def _is_data(node: Json, key: str) -> bool:
    """Whether it goes as it is to the bot or a browser. Only an attachment's field shows its `value`."""
    is_value = key == "initial_value" or (key == "value" and ("text" in node or "type" in node))
    return is_value or key in DIALECT.inert_keys or key.endswith(("url", "link"))


def _joined(node: Json) -> str | None:
    if node.get("type") not in _RUNS or not isinstance(node.get("elements"), list):
        return None
    return "".join(_run(element) for element in node["elements"] if isinstance(element, dict))


def _run(element: Json) -> str:
    match element.get("type"):
        case "text":
            return str(element.get("text", ""))
        case "user":
            return f"<@{element.get('user_id')}>"
        case "emoji":
            return f":{element.get('name')}:"
    shown = (value for key, value in element.items() if key not in DIALECT.inert_keys)
    return " ".join(value for value in shown if isinstance(value, str)) + " "


def _rejoined(node: Json, text: str) -> Json:
    parts = re.split(r"<@([\w-]{1,40})>", text)
    elements = [
        {"type": "user", "user_id": part} if position % 2 else {"type": "text", "text": part}
        for position, part in enumerate(parts)
        if part
    ]
    return node | {"elements": elements}


_OPTIONAL = frozenset({"accessory", "fallback", "footer", "pretext", "title_link"})
DIALECT = Dialect(frozenset(_INERT.split()), plain, marked, _joined, _rejoined, _OPTIONAL)
