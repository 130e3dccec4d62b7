"""Tells the bridge what an activity from Teams says. Nothing here waits."""

from dataclasses import replace

from guard.chat import consent
from guard.chat.bridge import WorkspaceBridge
from guard.chat.payloads import Json, with_strings
from guard.chat.teams import markup
from guard.chat.teams.directory import THREAD, Conversation, TeamsDirectory
from guard.chat.values import NOBODY, Address, Said

_BUTTON_DATA = ("action", "verb", "type", "id", "reaction")
_ROSTER_EVENTS = (
    "application/vnd.microsoft.meetingParticipantJoin",
    "application/vnd.microsoft.meetingParticipantLeave",
)


def address_in(conversation_id: str, speaker: str) -> Address:
    channel, _, thread = conversation_id.partition(THREAD)
    return Address(channel, speaker, thread or None)


def tenant_of(activity: Json) -> str | None:
    tenant: str | None = activity["conversation"].get("tenantId") or _data(activity, "tenant").get("id")
    return tenant


def text_of(activity: Json, directory: TeamsDirectory) -> str:
    names = {}
    for entity in activity.get("entities", ()):
        if entity.get("type") == "mention" and (account := entity.get("mentioned")):
            name = directory.member(directory.person(account["id"])).name or account.get("name", "")
            names[entity.get("text", "")] = "" if account["id"] == activity["recipient"]["id"] else name
    html = (
        one.get("content") for one in activity.get("attachments", ()) if one.get("contentType") == "text/html"
    )
    return markup.spoken(activity.get("text") or str(next(html, None) or ""), names)


def locate(activity: Json, bridge: WorkspaceBridge, directory: TeamsDirectory) -> Address:
    """Where the activity happened, and so where a reply will go."""
    sender, conversation = activity["from"], activity["conversation"]
    is_person = bool(sender.get("id")) and sender["id"] != activity["recipient"]["id"]
    address = address_in(conversation["id"], directory.meet(sender) if is_person else NOBODY)
    kind, channel = conversation.get("conversationType"), _data(activity, "channel")
    # News of another channel arrives in the team's first one.
    about = channel.get("id") or address.channel
    is_shared = activity.get("channelData", {}).get("eventType") == "channelShared"
    is_own_chat = kind == "personal" and is_person and activity["type"] != "invoke"
    seen = Conversation(
        service_url=activity["serviceUrl"],
        type=kind,
        team=_data(activity, "team").get("id"),
        is_meeting=bool(_data(activity, "meeting")) or address.channel.startswith("19:meeting_"),
        partner=address.speaker if is_own_chat else None,
    )
    detailed = {
        "name": channel.get("name", ""),
        "channel_type": "shared" if is_shared else channel.get("type"),
    }
    for name, facts in ({address.channel: seen} | {about: replace(seen, **detailed)}).items():
        if directory.learn(name, facts):
            bridge.room_changed(name)
    is_targeted = activity["recipient"].get("isTargeted")
    return replace(address, audience=(address.speaker,)) if is_targeted else address


def take(activity: Json, address: Address, bridge: WorkspaceBridge, directory: TeamsDirectory) -> bool:
    """Whether the activity was meant for the guard, and so is none of the bot's business."""
    kind = activity["type"]
    if typed := _typed_in(activity):
        form = activity.get("replyToId") or ""
        bridge.said(*(Said.typed(address.speaker, form, text) for text in typed))
    if kind == "messageDelete":
        bridge.deleted(address.channel, activity["id"])
    elif kind == "conversationUpdate" or activity.get("name") in _ROSTER_EVENTS:
        _roster_changed(activity, address, bridge, directory)
    elif kind in ("message", "messageUpdate") and (text := text_of(activity, directory)):
        said = Said(activity["id"], address, text)
        if kind == "messageUpdate":
            bridge.edited(said)
        elif directory.conversations[address.channel].partner and bridge.obeys(said):
            return True
        else:
            bridge.said(said)
    return False


def click_in(activity: Json) -> tuple[str, str] | None:
    """The action and value of a click on one of the guard's own buttons."""
    if activity["type"] != "invoke" or activity.get("name") != "adaptiveCard/action":
        return None
    action = activity["value"]["action"]
    if action.get("verb") not in consent.ACTIONS:
        return None
    return action["verb"], str((action.get("data") or {}).get("value"))


def _typed_in(activity: Json) -> list[str]:
    """What was typed into a card or a dialog. Teams mixes it with the data of the button that was pressed."""
    value = activity.get("value")
    if activity["type"] == "invoke" and isinstance(value, dict):
        action = value.get("action")
        value = [
            action.get("data") if isinstance(action, dict) else None,
            value.get("data"),
            value.get("actionValue"),
        ]
    elif activity["type"] != "message":
        return []
    found: list[str] = []

    def collect(key: str, text: str) -> str:
        if text.strip() and not (key in _BUTTON_DATA and len(text.split()) == 1):
            found.append(text)
        return text

    with_strings(value, collect)
    return list(dict.fromkeys(found))


def _roster_changed(
    activity: Json, address: Address, bridge: WorkspaceBridge, directory: TeamsDirectory
) -> None:
    arrivals = activity.get("membersAdded", [])
    if activity.get("name") == _ROSTER_EVENTS[0]:
        arrivals = [one["user"] for one in activity["value"]["members"]]
    joined = [directory.meet(one) for one in arrivals if not one["id"].startswith("28:")]
    left = [directory.meet(one) for one in activity.get("membersRemoved", ())]
    channel = _data(activity, "channel").get("id") or address.channel
    bridge.room_changed(channel, joined, left)
    # Joining a team is joining all its standard channels.
    team = _data(activity, "team").get("id")
    for other, known in list(directory.conversations.items()) if team and (joined or left) else ():
        if known.team == team and other != channel:
            is_whole_team = channel == team and known.channel_type == "standard"
            bridge.room_changed(other, joined if is_whole_team else (), left)


def _data(activity: Json, key: str) -> Json:
    found: Json = activity.get("channelData", {}).get(key) or {}
    return found
