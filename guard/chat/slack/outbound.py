"""Checks what a bot sends to Slack against the place that it is really going to."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from guard.chat.bridge import WorkspaceBridge
from guard.chat.failures import NOTICE, Withheld
from guard.chat.payloads import Json, screened, texts_in
from guard.chat.slack import markup
from guard.chat.slack.directory import SlackDirectory
from guard.chat.slack.references import screen_by_name
from guard.chat.values import NOBODY, Address

_WRITES = re.compile(
    r"(?:chat|views|dialog|files|canvases|bookmarks|reminders|calls|entity|agents|slackLists|assistant\.threads"
    r"|conversations\.(?:set|canvases|create|rename)|functions\.complete|workflows\.(?:step|updateStep)"
    r"|todos|usergroups\.(?:create|update)|users\.profile\.set)"
)
_READS = re.compile(r"\.(?:list|info|get(?!Upload)|lookup|delete|remove)[^.]*$")
_MESSAGES = (
    "chat.postMessage",
    "chat.postEphemeral",
    "chat.update",
    "chat.scheduleMessage",
    "chat.meMessage",
)
_UNFURLING = ("chat.postMessage", "chat.update", "chat.scheduleMessage")
_CONTENT = ("text", "markdown_text", "blocks", "attachments")
# Sent as JSON text by some callers, and by all form-encoded methods.
_STRUCTURED = (
    "blocks", "attachments", "view", "files", "unfurls", "chunks", "metadata", "dialog", "prompts", "changes",
    "document_content", "outputs", "profile", "loading_messages", "initial_fields", "cells",
)  # fmt: skip


def is_checked(method: str) -> bool:
    return bool(_WRITES.match(method)) and not _READS.search(method)


def as_json(fields: Json) -> Json:
    """With the SDK's model objects, and JSON given as text, turned into plain values."""
    given = {key: value for key, value in fields.items() if value is not None}
    plain: Json = json.loads(json.dumps(given, default=lambda model: model.to_dict()))
    try:
        return {k: json.loads(v) if k in _STRUCTURED and isinstance(v, str) else v for k, v in plain.items()}
    except ValueError:
        raise Withheld("blocks, attachments and the like must be valid JSON") from None


@dataclass(frozen=True, slots=True)
class Outbound:
    bridge: WorkspaceBridge
    directory: SlackDirectory
    # The request being answered.
    origin: Address
    previews: bool
    broadcasts: bool

    def call(self, method: str, fields: Json) -> Json:
        """The fields to send. For a message that may be a notice; otherwise `Withheld` is raised."""
        address = self.destination(method, fields)
        if method in _MESSAGES:
            fields = self.message(fields, address, unfurls=method in _UNFURLING)
            # An update keeps whatever it does not name.
            gone: Json = {key: [] for key in ("blocks", "attachments") if key not in fields}
            return fields | gone if method == "chat.update" and fields.get("text") == NOTICE else fields
        checked = self.content(fields, address)
        if checked.keys() - {"initial_comment"} != fields.keys() - {"initial_comment"}:
            raise Withheld(NOTICE)
        return checked

    def message(self, fields: Json, address: Address, *, unfurls: bool) -> Json:
        try:
            checked = self.content(fields, address)
            if any(fields.get(key) for key in _CONTENT) and not any(checked.get(key) for key in _CONTENT):
                raise Withheld(NOTICE)
        except Withheld as notice:
            routing = {
                k: v for k, v in fields.items() if k != "metadata" and not texts_in({k: v}, markup.DIALECT)
            }
            checked = {k: v for k, v in routing.items() if k not in _CONTENT} | {"text": str(notice)}
        # Slack fetches a link to preview it, which hands the link to its host without a click.
        return checked | (
            {"unfurl_links": False, "unfurl_media": False} if unfurls and not self.previews else {}
        )

    def content(self, fields: Json, address: Address) -> Json:
        checked = screened(fields, markup.DIALECT, self.screen_for(address))
        if "metadata" in checked and not self._is_for_anyone(checked["metadata"]):
            del checked["metadata"]
        return checked if self.broadcasts else markup.without_broadcasts(checked)

    def screen_for(self, address: Address) -> Callable[[Sequence[str]], list[str]]:
        return partial(screen_by_name, self.bridge, address=address)

    def destination(self, method: str, fields: Json) -> Address:
        speaker = self.origin.speaker
        if method == "views.publish":
            return Address.private(fields["user_id"])
        if method in ("views.open", "views.push", "dialog.open"):
            # The trigger that opens a dialog is the asker's. An update may be of anyone's.
            return Address() if speaker == NOBODY else Address.private(speaker)
        channel = fields.get("channel") or fields.get("channel_id") or fields.get("channels")
        if isinstance(channel, list) and len(channel) == 1:
            channel = channel[0]
        if not isinstance(channel, str) or "," in channel or len(_places(fields)) > 1:
            return Address(speaker=speaker)
        address = Address(self.directory.channel_id(channel), speaker, fields.get("thread_ts") or None)
        is_ephemeral = method == "chat.postEphemeral" and isinstance(fields.get("user"), str)
        return replace(address, audience=(fields["user"],)) if is_ephemeral else address

    def response(self, fields: Json, request: Json, *, unfurls: bool) -> Json:
        """Checks what is given to `ack` or `respond`."""
        speaker = self.origin.speaker
        if not any(fields.get(key) for key in _CONTENT):
            is_for_form = fields.keys() & {"view", "errors", "options", "option_groups"}
            return self.content(fields, Address.private(speaker)) if is_for_form else fields
        address = replace(self.origin, audience=(speaker,)) if _is_ephemeral(fields, request) else self.origin
        return self.message(fields, address, unfurls=unfurls)

    def _is_for_anyone(self, metadata: Any) -> bool:
        """Any app or member of the workspace can read a message's metadata."""
        texts = texts_in({"value": metadata}, replace(markup.DIALECT, inert_keys=frozenset()))
        try:
            return self.bridge.screen(texts, Address(speaker=self.origin.speaker)) == texts
        except Withheld:
            return False


def _places(fields: Json) -> set[str]:
    return {str(fields[key]) for key in ("channel", "channel_id", "channels") if fields.get(key)}


def _is_ephemeral(fields: Json, request: Json) -> bool:
    if fields.get("response_type") == "in_channel":
        return False
    if request.get("command") or (request.get("container") or {}).get("is_ephemeral"):
        return True
    # Otherwise the answer to a click takes the place of the message, which everyone sees.
    return fields.get("response_type") == "ephemeral" and fields.get("replace_original") is False
