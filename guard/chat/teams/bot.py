"""The ready assistant, as a Teams app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from microsoft_teams.apps import App
from microsoft_teams.apps.http import FastAPIAdapter
from starlette.applications import Starlette
from starlette.types import ASGIApp

from guard.chat.assistant import Assistant
from guard.chat.failures import report
from guard.chat.recent import Recent
from guard.chat.target import current_target
from guard.chat.teams import markup
from guard.chat.teams.inbound import text_of
from guard.chat.teams.middleware import directory_of
from guard.chat.teams.throttling import RetryWhenThrottled

_LONGEST_REPLY = 12_000


def create_bot(assistant: Assistant, **options: Any) -> tuple[App, Starlette]:
    """The app, and what serves it. `options` are the SDK's."""
    adapter = FastAPIAdapter()
    # The SDK would otherwise let an environment variable turn its token check off.
    app = App(**options, http_server_adapter=adapter, dangerously_allow_unauthenticated_requests=False)
    app.http_client.use(RetryWhenThrottled())
    answered: Recent[tuple[str, str], None] = Recent()
    running: set[asyncio.Task[None]] = set()

    async def answer(context: Any) -> None:
        target, activity = current_target(), context.activity
        question = text_of(activity.model_dump(by_alias=True, exclude_none=True), directory_of(target.bridge))
        try:
            reply = await assistant.answer(target, activity.id, question)
            await context.send(markup.marked(reply[:_LONGEST_REPLY]))
        except Exception as error:
            report("a reply was not posted", error)

    async def on_message(context: Any) -> None:
        activity = context.activity
        is_addressed = (
            activity.conversation.conversation_type == "personal"
            or activity.recipient.is_targeted
            or activity.is_recipient_mentioned()
        )
        if is_addressed and activity.text and answered.add((activity.conversation.id, activity.id), None):
            # The SDK answers Teams only when this returns.
            task = asyncio.create_task(answer(context))
            running.add(task)
            task.add_done_callback(running.discard)

    @asynccontextmanager
    async def lifespan(_: ASGIApp) -> AsyncIterator[None]:
        await app.initialize()
        yield
        await asyncio.gather(*running)

    app.on_message(on_message)
    adapter.lifespans.append(lifespan)
    return app, adapter.app
