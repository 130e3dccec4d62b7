"""Reads Slack's objects, which have the same shape in events, the Web API and exports."""

from guard.chat.payloads import Json, texts_in
from guard.chat.slack import markup
from guard.chat.values import Member
from guard.core.channels import Kind

_SPOKEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message", "reply_broadcast")
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared", "is_shared")
_FILE_TEXT = ("subject", "preview", "plain_text")
_ATTACHMENT_TEXT = ("pretext", "title", "text", "fields")


def speaker_of(message: Json) -> str | None:
    """None for what nobody said, such as "Ana joined"."""
    speaker = message.get("user") or message.get("bot_id")
    return speaker if (message.get("subtype") or None) in _SPOKEN and isinstance(speaker, str) else None


def text_of(message: Json, bot: str | None = None) -> str:
    text = str(message.get("text") or "").removeprefix(f"<@{bot}>").lstrip(" ,:")
    # A person's rich text repeats `text`, and a link's preview is not what they said.
    blocks = [one for one in objects(message.get("blocks")) if not (text and one.get("type") == "rich_text")]
    attached = [
        {key: one[key] for key in _ATTACHMENT_TEXT if key in one}
        for one in objects(message.get("attachments"))
        if "original_url" not in one or one.get("is_msg_unfurl")
    ]
    files = objects(message.get("files"))
    titles = [one.get("title") for one in files]
    texts = texts_in({"text": text, "more": [blocks, attached, titles]}, markup.DIALECT)
    # A file's text has no markup.
    shown = (one[key] for one in files for key in _FILE_TEXT if isinstance(one.get(key), str) and one[key])
    return "\n".join(dict.fromkeys([*texts, *shown]))


def typed_in(interaction: Json) -> list[str]:
    """What was typed into a modal, the App Home or a message's inputs. A choice is in the bot's words."""
    states = (interaction.get("state"), (interaction.get("view") or {}).get("state"))
    blocks = [
        block for one in states if isinstance(one, dict) for block in (one.get("values") or {}).values()
    ]
    fields = [*(field for block in blocks for field in block.values()), *objects(interaction.get("actions"))]
    inputs = [one for one in fields if str(one.get("type")).endswith("_input")]
    rich = texts_in({"value": [one.get("rich_text_value") for one in inputs]}, markup.DIALECT)
    # A dialog is the modal's forerunner.
    plain = [*(one.get("value") for one in inputs), *(interaction.get("submission") or {}).values()]
    return list(dict.fromkeys(one for one in (*plain, *rich) if isinstance(one, str) and one.strip()))


def kind_of(channel: Json) -> Kind:
    if any(channel.get(flag) for flag in _SHARED):
        return "external"
    if channel.get("is_im") or channel.get("is_mpim"):
        return "dm"
    return "private" if channel.get("is_private") or channel.get("is_group") else "public"


def member_of(user: Json, home: str | None) -> Member:
    """`home` is the id of a workspace, or of a whole organisation."""
    profile = user.get("profile") or {}
    names = (profile.get("real_name"), user.get("real_name"), profile.get("display_name"), user.get("name"))
    name, *aliases = [*dict.fromkeys(one for one in names if isinstance(one, str) and one)] or [user["id"]]
    # No flag marks someone from another organisation.
    homes = (user.get("team_id"), *teams_of(user), *filter(None, [organisation_of(user)]))
    is_flagged = any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger"))
    return Member(user["id"], name, tuple(aliases), is_flagged or home not in homes)


def teams_of(user: Json) -> frozenset[str]:
    listed = (user.get("enterprise_user") or {}).get("teams") or user.get("teams") or [user.get("team_id")]
    return frozenset(one for one in listed if isinstance(one, str))


def organisation_of(user: Json) -> str | None:
    return (user.get("enterprise_user") or {}).get("enterprise_id") or user.get("enterprise_id") or None


def workspace_members(team: str) -> Member:
    """Stands for whoever else is in one workspace of an organisation, or joins it later."""
    return Member(f"guard:workspace-members:{team}")


def objects(value: object) -> list[Json]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []
