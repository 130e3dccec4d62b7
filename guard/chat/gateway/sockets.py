"""Socket Mode: each of the bot's connections is paired with one of the gateway's own to Slack."""

import asyncio
import json
from typing import Any

import aiohttp
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from guard.chat.failures import report
from guard.chat.gateway.inbox import Inbox
from guard.chat.gateway.workspace import SlackWorkspace
from guard.chat.payloads import Json

SOCKET = "socket"
_HEARTBEAT_SECONDS = 20
_LONGEST_ACK_SECONDS = 120


async def relay(workspace: SlackWorkspace, inbox: Inbox, bot: WebSocket) -> None:
    """Ends when either side does. The bot's SDK then opens a new connection, as it would to Slack."""
    ticket = workspace.tickets.open(SOCKET, bot.path_params["ticket"])
    try:
        if ticket is not None:
            async with workspace.http.ws_connect(
                ticket["url"], proxy=workspace.directory.web.proxy, heartbeat=_HEARTBEAT_SECONDS
            ) as slack:
                await bot.accept()
                await _Pair(inbox, slack, bot).run()
    except WebSocketDisconnect:
        return
    except Exception as error:
        report("a Socket Mode connection failed", error)
    if bot.client_state != WebSocketState.DISCONNECTED:
        await bot.close()


class _Pair:
    def __init__(self, inbox: Inbox, slack: aiohttp.ClientWebSocketResponse, bot: WebSocket) -> None:
        self._inbox, self._slack, self._bot = inbox, slack, bot
        self._awaited: dict[str, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        sides = [asyncio.create_task(self._from_slack()), asyncio.create_task(self._from_bot())]
        try:
            ended, _ = await asyncio.wait(sides, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            # What the bot did not acknowledge, Slack sends again.
            unfinished: list[asyncio.Future[Any]] = [*sides, *self._tasks, *self._awaited.values()]
            for one in unfinished:
                one.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _from_slack(self) -> None:
        async for message in self._slack:
            if message.type != aiohttp.WSMsgType.TEXT:
                continue
            frame = message.json()
            if "envelope_id" not in frame:
                await self._bot.send_text(message.data)
                continue
            envelope, body = frame["envelope_id"], frame.get("payload")
            try:
                passed = self._inbox.admit(body)
            except (KeyError, TypeError, AttributeError) as error:
                report("a frame was not in Slack's format, so the bot did not get it", error)
                continue
            if passed is None:
                await self._slack.send_json({"envelope_id": envelope})
                continue
            answer = self._awaited[envelope] = asyncio.get_running_loop().create_future()
            task = asyncio.create_task(self._acknowledge(envelope, body, answer))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            await self._bot.send_text(json.dumps(frame | {"payload": passed}))

    async def _from_bot(self) -> None:
        """Acknowledgements are all that a bot sends. Anything else goes no further."""
        async for text in self._bot.iter_text():
            frame = json.loads(text)
            answer = self._awaited.get(frame.get("envelope_id"))
            if answer is not None and not answer.done():
                payload = frame.get("payload") or {}
                answer.set_result(payload if isinstance(payload, dict) else {"text": str(payload)})

    async def _acknowledge(self, envelope: str, body: Json, answer: asyncio.Future[Json]) -> None:
        async def from_bot() -> Json:
            try:
                return await asyncio.wait_for(answer, _LONGEST_ACK_SECONDS)
            finally:
                self._awaited.pop(envelope, None)

        try:
            payload = await self._inbox.acknowledgement(body, from_bot())
            await self._slack.send_json({"envelope_id": envelope} | ({"payload": payload} if payload else {}))
        except Exception as error:
            report("a request was not acknowledged", error)
