"""The ready assistant, as a Bolt app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from starlette.applications import Starlette
from starlette.routing import Route

from guard.chat.assistant import Assistant
from guard.chat.failures import report
from guard.chat.payloads import Json
from guard.chat.recent import Recent
from guard.chat.slack import markup
from guard.chat.slack.manifest import AUDIENCE_EVENTS, PATH
from guard.chat.slack.messages import speaker_of, text_of
from guard.chat.target import current_target

_LONGEST_REPLY = 12_000


def create_bot(assistant: Assistant, token: str, signing_secret: str | None, api_url: str) -> AsyncApp:
    """With no signing secret it is for Socket Mode, and must not be served over HTTP."""
    app = AsyncApp(
        token=token, signing_secret=signing_secret, request_verification_enabled=signing_secret is not None
    )
    app.client.base_url = api_url.rstrip("/") + "/"
    app.client.retry_handlers.append(AsyncRateLimitErrorRetryHandler(max_retry_count=3))
    answered: Recent[tuple[str, str], None] = Recent()

    async def on_message(event: Json, context: Any, say: Any) -> None:
        bot = context.bot_user_id
        is_addressed = event.get("channel_type") == "im" or bot in markup.mentions(event.get("text") or "")
        if not is_addressed or speaker_of(event) is None or event.get("bot_id") or event.get("edited"):
            return
        # A mention arrives as two events, and either may be retried.
        if answered.add((event["channel"], event["ts"]), None):
            reply = await assistant.answer(current_target(), event["ts"], text_of(event, bot))
            await say(markup.marked(reply[:_LONGEST_REPLY]), thread_ts=event.get("thread_ts"))

    async def ignore() -> None:
        """The guard has already taken note."""

    async def on_error(error: Exception) -> None:
        report("a reply was not posted", error)

    app.event("message")(on_message)
    app.event("app_mention")(on_message)
    for name in AUDIENCE_EVENTS:
        app.event(name)(ignore)
    app.error(on_error)
    return app


def over_http(app: AsyncApp) -> Starlette:
    return Starlette(routes=[Route(PATH, AsyncSlackRequestHandler(app).handle, methods=["POST"])])


def on_socket(app: AsyncApp, app_token: str) -> Starlette:
    """An app with no routes, which is connected to Slack for as long as it is served."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        connection = asyncio.create_task(over_socket(app, app_token, asyncio.Event()))
        connection.add_done_callback(_report_end)
        yield
        connection.cancel()
        await asyncio.gather(connection, return_exceptions=True)

    return Starlette(lifespan=lifespan)


async def over_socket(app: AsyncApp, app_token: str, stop: asyncio.Event) -> None:
    handler = AsyncSocketModeHandler(app, app_token)
    try:
        await handler.connect_async()  # type: ignore[no-untyped-call]
        await stop.wait()
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


def _report_end(connection: asyncio.Task[None]) -> None:
    if not connection.cancelled() and (error := connection.exception()):
        report("the connection to Slack has ended", error)
