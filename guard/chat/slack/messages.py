"""Reads Slack's objects, which have the same shape in events, the Web API and exports."""

from guard.chat.payloads import Json, texts_in
from guard.chat.slack import markup
from guard.chat.values import Member
from guard.core.channels import Kind

_SPOKEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared", "is_shared")
_ATTACHMENT_TEXT = ("pretext", "title", "text", "fields")


def speaker_of(message: Json) -> str | None:
    """None for what nobody said, such as "Ana joined"."""
    speaker = message.get("user") or message.get("bot_id")
    return speaker if message.get("subtype") in _SPOKEN and isinstance(speaker, str) else None


def text_of(message: Json, bot: str | None = None) -> str:
    text = str(message.get("text") or "").removeprefix(f"<@{bot}>").lstrip(" ,:")
    # A person's rich text repeats `text`, and a link's preview is not what they said.
    blocks = [one for one in objects(message.get("blocks")) if not (text and one.get("type") == "rich_text")]
    attached = [
        {key: one[key] for key in _ATTACHMENT_TEXT if key in one}
        for one in objects(message.get("attachments"))
        if "original_url" not in one or one.get("is_msg_unfurl")
    ]
    titles = [one.get("title") for one in objects(message.get("files"))]
    texts = texts_in({"text": text, "more": [blocks, attached, titles]}, markup.DIALECT)
    return "\n".join(dict.fromkeys(texts))


def kind_of(channel: Json) -> Kind:
    if any(channel.get(flag) for flag in _SHARED):
        return "external"
    if channel.get("is_im") or channel.get("is_mpim"):
        return "dm"
    return "private" if channel.get("is_private") or channel.get("is_group") else "public"


def member_of(user: Json, team: str | None) -> Member:
    profile = user.get("profile") or {}
    names = (profile.get("real_name"), user.get("real_name"), profile.get("display_name"), user.get("name"))
    name, *aliases = [*dict.fromkeys(one for one in names if isinstance(one, str) and one)] or [user["id"]]
    # No flag marks someone from another organisation.
    teams = (user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ()))
    is_flagged = any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger"))
    return Member(user["id"], name, tuple(aliases), is_flagged or team not in teams)


def objects(value: object) -> list[Json]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
