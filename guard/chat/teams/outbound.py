"""Checks what a bot sends to Teams against the conversation that it is really going to."""

from dataclasses import dataclass
from functools import partial

from guard.chat.bridge import WorkspaceBridge
from guard.chat.failures import NOTICE, Withheld
from guard.chat.payloads import Json, screened, with_strings
from guard.chat.screening import whole_sentences_end
from guard.chat.teams import markup
from guard.chat.values import Address

_ROUTING = ("type", "id", "replyToId", "conversation", "from", "recipient")
_CONTENT = ("text", "attachments")
_STREAM_DATA = ("streamId", "streamType", "streamSequence")
_WAITING = "…"


@dataclass(frozen=True, slots=True)
class Outbound:
    bridge: WorkspaceBridge
    previews: bool

    def activity(self, activity: Json, address: Address) -> Json:
        """The activity to send, which may be a notice."""
        is_partial = activity.get("type") == "typing" and _stream_type(activity) == "streaming"
        if is_partial:
            # Each update repeats all the text so far, and may stop in the middle of a secret.
            text = activity.get("text", "")
            activity = activity | {"text": text[: whole_sentences_end(text)]}
        entities = activity.get("entities", [])
        mentions = [one for one in entities if one.get("type") == "mention"]
        try:
            others = [one for one in entities if one not in mentions]
            checked = self.content(activity | {"entities": others}, address)
            if any(activity.get(key) for key in _CONTENT) and not any(checked.get(key) for key in _CONTENT):
                raise Withheld(NOTICE)
        except Withheld as notice:
            checked = _bare(activity) | {"text": "" if is_partial else str(notice)}
        checked = _with_mentions(checked, mentions)
        return _as_status(checked) if is_partial and not checked.get("text") else checked

    def content(self, payload: Json, address: Address) -> Json:
        checked = screened(payload, markup.DIALECT, partial(self.bridge.screen, address=address))
        if not self.previews:
            checked = with_strings(
                checked, lambda key, text: markup.without_images(text) if key == "text" else text
            )
        return checked


def _stream_type(activity: Json) -> object:
    return (activity.get("channelData") or {}).get("streamType")


def _bare(activity: Json) -> Json:
    """Only what takes an activity to its place."""
    bare = {key: activity[key] for key in _ROUTING if key in activity}
    if _stream_type(activity):
        bare["channelData"] = {k: v for k, v in activity["channelData"].items() if k in _STREAM_DATA}
        bare["entities"] = [one for one in activity.get("entities", ()) if one.get("type") == "streaminfo"]
    return bare


def _as_status(update: Json) -> Json:
    """Teams refuses an empty update, and the SDK needs an answer to the first."""
    status: Json = with_strings(update, lambda key, text: "informative" if key == "streamType" else text)
    return status | {"text": _WAITING}


def _with_mentions(activity: Json, mentions: list[Json]) -> Json:
    """Teams refuses a mention that is not in the text, and redaction leaves only its name."""
    text, kept = activity.get("text", ""), []
    for mention in mentions:
        tag = mention.get("text") or ""
        if tag and tag not in text:
            text = text.replace(markup.plain(tag), tag, 1)
        if tag and tag in text:
            kept.append(mention)
    entities = [*activity.get("entities", ()), *kept]
    rest = {key: value for key, value in activity.items() if key != "entities"}
    return rest | ({"text": text} if kept else {}) | ({"entities": entities} if entities else {})
