"""Takes in what Slack sends, however it came, and checks what the bot says in answer."""

import asyncio
from collections.abc import Awaitable
from dataclasses import asdict

from starlette.concurrency import run_in_threadpool

from guard.chat.failures import report
from guard.chat.gateway.workspace import Answer, SlackWorkspace
from guard.chat.payloads import Json
from guard.chat.slack import markup
from guard.chat.slack.inbound import Inbound
from guard.chat.slack.messages import objects, speaker_of, typed_in
from guard.chat.slack.outbound import as_json
from guard.chat.values import NOBODY, Address
from guard.core.errors import Unavailable

RESPOND = "respond"
# Slack waits three seconds, and the way there and back takes some.
ACK_SECONDS = 2.5
# An empty acknowledgement of these would close a form that the bot may yet refuse, or show no options.
_NEED_THE_BOTS_ANSWER = ("view_submission", "dialog_submission", "block_suggestion", "dialog_suggestion")


class Inbox:
    def __init__(self, workspace: SlackWorkspace) -> None:
        self._workspace = workspace
        self._inbound = Inbound(workspace.bridge, workspace.directory)
        self._late: set[asyncio.Task[None]] = set()

    def admit(self, body: Json) -> Json | None:
        """Records it, and gives what to pass to the bot. None if it was meant for the guard."""
        if self._inbound.take(body):
            return None
        address = _address_of(body)
        self._note_question(body, address)
        pointer = (body.get("interactivity") or {}).get("interactivity_pointer")
        for trigger in filter(None, (body.get("trigger_id"), pointer)):
            self._workspace.triggers.add(trigger, address.speaker)
        passed = dict(body)
        if body.get("response_url"):
            passed["response_url"] = self._ticket(body["response_url"], address, body)
        if body.get("response_urls"):
            passed["response_urls"] = [
                one
                | {
                    "response_url": self._ticket(
                        one["response_url"], Address(one["channel_id"], address.speaker), {}
                    )
                }
                for one in objects(body["response_urls"])
            ]
        return passed

    async def acknowledgement(self, body: Json, from_bot: Awaitable[Json]) -> Json:
        """The bot's, checked. If that would come too late, the gateway's own, or else `Unavailable`."""

        async def checked() -> Json:
            fields = await from_bot
            # Slack shows nobody the answer to an event.
            if not fields or "event" in body:
                return {}
            return await run_in_threadpool(self._checked, fields, _address_of(body), body)

        task = asyncio.create_task(checked())
        if (await asyncio.wait([task], timeout=ACK_SECONDS))[0]:
            return task.result()
        following = asyncio.create_task(self._deliver_late(task, body))
        self._late.add(following)
        following.add_done_callback(self._late.discard)
        if body.get("type") in _NEED_THE_BOTS_ANSWER:
            raise Unavailable("the bot's answer to a form was not ready within Slack's three seconds")
        return {}

    async def respond(self, ticket: Json, fields: Json) -> Answer:
        """Checks what the bot sent to a `response_url`, and sends it on."""
        address = Address(**ticket["address"])
        checked = await run_in_threadpool(self._checked, fields, address, ticket["request"])
        return await self._workspace.post_json(ticket["url"], checked)

    async def close(self) -> None:
        for task in self._late:
            task.cancel()
        await asyncio.gather(*self._late, return_exceptions=True)

    def _checked(self, fields: Json, address: Address, request: Json) -> Json:
        checked = self._workspace.outbound(address).response(as_json(fields), request, unfurls=True)
        self._workspace.questions.posted_in(address.channel)
        return checked

    async def _deliver_late(self, checking: Awaitable[Json], body: Json) -> None:
        try:
            if (fields := await checking) and body.get("command") and body.get("response_url"):
                await self._workspace.post_json(body["response_url"], fields)
        except Exception as error:
            report("the bot did not acknowledge a request", error)

    def _ticket(self, url: str, address: Address, body: Json) -> str:
        # Only what decides who will see the response.
        request = {
            "command": bool(body.get("command")),
            "container": {"is_ephemeral": bool((body.get("container") or {}).get("is_ephemeral"))},
        }
        return self._workspace.tickets.url(RESPOND, url=url, address=asdict(address), request=request)

    def _note_question(self, body: Json, address: Address) -> None:
        questions, event = self._workspace.questions, body.get("event")
        if event is None:
            shortcut = body.get("message", {}).get("text") if body.get("type") == "message_action" else None
            for text in typed_in(body) or [body.get("text") or shortcut or ""]:
                questions.note(body.get("trigger_id") or object(), address, text, is_for_bot=True)
            return
        message, installation = event.get("message") or event, self._workspace.directory.installation
        speaker = speaker_of(message) if event.get("type") in ("message", "app_mention") else None
        is_own = speaker == installation.bot_user or message.get("bot_id", "") == installation.bot_id
        if speaker and not is_own:
            text = message.get("text") or ""
            is_for_bot = event.get("channel_type") == "im" or installation.bot_user in markup.mentions(text)
            questions.note((address.channel, message["ts"]), address, text, is_for_bot=is_for_bot)


def _address_of(body: Json) -> Address:
    """Where a reply will most likely go."""
    if isinstance(event := body.get("event"), dict):
        message = event["message"] if isinstance(event.get("message"), dict) else event
        channel, person, thread = event.get("channel"), message.get("user"), message.get("thread_ts")
    else:
        channel = body.get("channel_id") or (body.get("channel") or {}).get("id")
        person = body.get("user_id") or (body.get("user") or {}).get("id")
        thread = (body.get("message") or {}).get("thread_ts")
    speaker = person if isinstance(person, str) else NOBODY
    return Address(channel, speaker, thread) if isinstance(channel, str) else Address(speaker=speaker)
