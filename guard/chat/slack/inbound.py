"""Tells the bridge what a request from Slack says. Nothing here waits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from guard.chat import consent
from guard.chat.bridge import WorkspaceBridge
from guard.chat.payloads import Json
from guard.chat.slack import markup, snippets
from guard.chat.slack.directory import SlackDirectory
from guard.chat.slack.messages import objects, speaker_of, text_of, typed_in
from guard.chat.values import NOBODY, Address, Note, Said
from guard.core.channels import Kind

_SLACKBOT = "USLACKBOT"
_JOINS = ("member_joined_channel", "channel_join", "group_join")
_LEAVES = ("member_left_channel", "channel_leave", "group_leave")
_CHANGES = (
    "channel_shared", "channel_unshared", "channel_rename", "group_rename", "channel_name", "group_name",
    "channel_convert_to_private", "channel_convert_to_public", "channel_id_changed",
)  # fmt: skip


def address_of(context: Mapping[str, Any]) -> Address:
    """Where a reply to the request will most likely go."""
    address = Address(speaker=context.get("user_id") or NOBODY, thread=context.get("thread_ts"))
    return replace(address, channel=context["channel_id"]) if context.get("channel_id") else address


class Inbound:
    def __init__(self, bridge: WorkspaceBridge, directory: SlackDirectory) -> None:
        self._bridge, self._directory = bridge, directory

    def take(self, body: Json) -> bool:
        """Whether the request was meant for the guard, and so is none of the bot's business."""
        if body.get("type") == "block_actions" and self._click(body):
            return True
        if isinstance(body.get("user"), dict):
            self._interaction(body)
        if body.get("command") and body.get("text"):
            person, text = body["user_id"], markup.plain(body["text"])
            address = Address(body["channel_id"], person, audience=(person,))
            self._bridge.said(Said(body["trigger_id"], address, text, markup.mentions(text)))
        event = body.get("event")
        return isinstance(event, dict) and self._event(event, body)

    def read(self, messages: Iterable[tuple[str, Json]]) -> None:
        """Messages that the bot has fetched, each with its channel. They may be older than the guard."""
        heard = [
            (replace(said, is_by_member=False), "edited" in message)
            for channel, message in messages
            if (said := self._said(message, {"channel": channel}, {}))
        ]
        heard.sort(key=lambda one: one[0].id)
        self._bridge.said(*(said for said, _ in heard))
        for said in (said for said, is_edited in heard if is_edited):
            self._bridge.edited(said)

    def _interaction(self, body: Json) -> None:
        form = (body.get("view") or {}).get("id") or (body.get("container") or {}).get("message_ts") or ""
        if typed := typed_in(body):
            self._bridge.said(*(Said.typed(body["user"]["id"], form, text) for text in typed))
        if body.get("type") == "message_action":
            self.read([(body["channel"]["id"], body["message"])])

    def _click(self, body: Json) -> bool:
        ours = [one for one in objects(body.get("actions")) if one.get("action_id") in consent.ACTIONS]
        person = body["user"]["id"]

        def press(action: Json) -> None:
            outcome = self._bridge.consent.press(person, action["action_id"], str(action.get("value")))
            self._directory.tell(person, [Note(outcome)])

        for action in ours:
            self._bridge.errand(partial(press, action))
        return bool(ours)

    def _event(self, event: Json, body: Json) -> bool:
        bridge, kind = self._bridge, event.get("subtype") or event.get("type")
        channel = event.get("channel") or event.get("new_channel_id") or ""
        channel = channel["id"] if isinstance(channel, dict) else channel
        if kind in ("user_change", "team_join"):
            bridge.member_changed(self._directory.learn(event["user"]))
        elif kind in _JOINS:
            bridge.room_changed(channel, joined={event["user"]} - {self._directory.bot})
        elif kind in _LEAVES:
            bridge.room_changed(channel, left=[event["user"]])
        elif kind in _CHANGES:
            bridge.room_changed(channel)
        elif kind == "message_deleted":
            bridge.deleted(channel, event["deleted_ts"])
        elif kind == "message_changed":
            self._changed(event, body)
        elif event.get("type") in ("message", "app_mention") and (said := self._said(event, event, body)):
            if event.get("channel_type") == "im" and said.is_by_member:
                # With a user's token an app also hears DMs between two people.
                if all(one.get("is_bot") for one in objects(body.get("authorizations"))):
                    self._directory.learn_dm(channel, said.address.speaker)
                if bridge.obeys(said):
                    return True
            bridge.said(said)
        return False

    def _changed(self, event: Json, body: Json) -> None:
        message = event["message"]
        # What is left of a thread's first message, once it is deleted.
        if message.get("subtype") == "tombstone":
            self._bridge.deleted(event["channel"], message["ts"])
        elif said := self._said(message, event, body):
            self._bridge.edited(said, body.get("event_id"))

    def _said(self, message: Json, event: Json, body: Json) -> Said | None:
        speaker, text = speaker_of(message), text_of(message, self._directory.bot)
        files, bot_id = snippets.unread_files(message), message.get("bot_id")
        is_own = speaker == self._directory.bot or (bot_id and speaker == self._directory.installation.bot_id)
        if speaker is None or is_own or not (text or files):
            return None
        not_kinds: tuple[Kind, ...] = ()
        if body.get("is_ext_shared_channel") and event.get("channel_type") != "im":
            not_kinds = ("public", "private", "dm")
        elif event.get("channel_type") in ("group", "mpim", "im"):
            not_kinds = ("public",)
        mentions = tuple(one for one in markup.mentions(text) if one != self._directory.bot)
        address = Address(event["channel"], speaker, message.get("thread_ts"))
        attached = partial(snippets.contents, files, self._directory.web) if files else None
        is_by_member = not bot_id and speaker != _SLACKBOT
        return Said(message["ts"], address, text, mentions, not_kinds, is_by_member, attached)
