"""The Slack app's manifest."""

from guard.chat.payloads import Json

PATH = "/slack/events"
_CONVERSATIONS = ("channels", "groups", "im", "mpim")
SCOPES = (
    *(f"{kind}:{access}" for kind in _CONVERSATIONS for access in ("history", "read")),
    "app_mentions:read", "chat:write", "files:read", "im:write", "users:read",
)  # fmt: skip
AUDIENCE_EVENTS = (
    "member_joined_channel", "member_left_channel", "channel_shared", "channel_unshared",
    "channel_id_changed", "channel_rename", "group_rename", "user_change", "team_join",
)  # fmt: skip
EVENTS = ("app_mention", *(f"message.{kind}" for kind in _CONVERSATIONS), *AUDIENCE_EVENTS)


def manifest(name: str, url: str | None) -> Json:
    """`url` is the bot's public address. Without one, the app uses Socket Mode."""
    delivery = {"request_url": url.rstrip("/").removesuffix(PATH) + PATH} if url else {}
    return {
        "display_information": {"name": name, "description": "An assistant that keeps confidences."},
        "features": {
            "bot_user": {"display_name": name, "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {"scopes": {"bot": sorted(SCOPES)}},
        "settings": {
            "event_subscriptions": delivery | {"bot_events": list(EVENTS)},
            "interactivity": delivery | {"is_enabled": True},
            "socket_mode_enabled": not url,
        },
    }
