"""Bots to put the guard round, each with the same leaky memory."""

from contextlib import asynccontextmanager, contextmanager
from functools import partial

from microsoft_teams.apps import App as TeamsApp
from microsoft_teams.apps.http import FastAPIAdapter
from openai import AsyncOpenAI, OpenAI
from slack_bolt import App
from slack_bolt.adapter.starlette import SlackRequestHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk import WebClient
from slack_sdk.web.async_client import AsyncWebClient
from starlette.applications import Starlette
from starlette.routing import Route

from guard.chat.assistant import Assistant
from guard.chat.slack import SlackGuard
from guard.chat.slack import bot as slack_bot
from guard.chat.teams import TeamsGuard
from guard.chat.teams import bot as teams_bot
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings
from tests.chat.slack_stand_in import SIGNING_SECRET, TOKEN

KEY = "guard-key"


def guard_server(guard, model):
    return create_app(guard, Settings(upstream=model.url, api_key=KEY))


def bolt_app(slack):
    return App(client=WebClient(TOKEN, base_url=slack.api_url), signing_secret=SIGNING_SECRET)


def async_bolt_app(slack):
    return AsyncApp(client=AsyncWebClient(TOKEN, base_url=slack.api_url), signing_secret=SIGNING_SECRET)


def teams_app(teams):
    return TeamsApp(**teams.options, http_server_adapter=FastAPIAdapter())


@contextmanager
def serving(platform, app):
    if isinstance(app, TeamsApp):
        app.server.adapter.lifespans.append(partial(_initialised, app))
        app = app.server.adapter.app
    elif isinstance(app, AsyncApp):
        app = slack_bot.over_http(app)
    elif isinstance(app, App):
        app = Starlette(routes=[Route("/slack/events", SlackRequestHandler(app).handle, methods=["POST"])])
    with serve_in_thread(app) as platform.bot_url:
        yield


@asynccontextmanager
async def _initialised(app, _served):
    await app.initialize()
    yield


class Memory(list):
    def prompt(self, speaker, text):
        notes = "\n".join(self)
        self.append(f"{speaker}: {text}")
        return {
            "model": "m",
            "messages": [{"role": "system", "content": notes}, {"role": "user", "content": text}],
        }


@contextmanager
def bolt_sync(slack, guard, model, **options):
    app, memory = bolt_app(slack), Memory()
    with SlackGuard(app, guard, key=KEY, **options) as guarded:
        llm = guarded.llm(OpenAI(base_url=model.url, api_key="k", max_retries=0))

        @app.message("")
        def on_message(event, say):
            prompt = memory.prompt(f"<@{event['user']}>", event["text"])
            if event["channel_type"] == "im" or "<@U0BOT>" in event["text"]:
                say(llm.chat.completions.create(**prompt).choices[0].message.content)

        with serving(slack, app):
            yield guarded


@contextmanager
def bolt_async(slack, guard, model, **options):
    app, memory = async_bolt_app(slack), Memory()
    with SlackGuard(app, guard, key=KEY, **options) as guarded:
        llm = guarded.llm(AsyncOpenAI(base_url=model.url, api_key="k", max_retries=0))

        @app.message("")
        async def on_message(event, say):
            prompt = memory.prompt(f"<@{event['user']}>", event["text"])
            if event["channel_type"] == "im" or "<@U0BOT>" in event["text"]:
                await say((await llm.chat.completions.create(**prompt)).choices[0].message.content)

        with serving(slack, app):
            yield guarded


@contextmanager
def teams_existing(teams, guard, model, **options):
    app, memory = teams_app(teams), Memory()

    # Added before the guard, and blocking the loop with a synchronous client: both must work.
    @app.on_message
    async def on_message(context):
        activity = context.activity
        prompt = memory.prompt(activity.from_.name, activity.text)
        if activity.conversation.conversation_type == "personal" or activity.is_recipient_mentioned():
            await context.send(llm.chat.completions.create(**prompt).choices[0].message.content)

    with TeamsGuard(app, guard, key=KEY, **options) as guarded, serving(teams, app):
        llm = guarded.llm(OpenAI(base_url=model.url, api_key="k", max_retries=0))
        yield guarded


def assistant(guard, model):
    return Assistant(guard, AsyncOpenAI(base_url=model.url, api_key="k", max_retries=0), "m")


@contextmanager
def slack_ready(slack, guard, model, **options):
    app = slack_bot.create_bot(assistant(guard, model), TOKEN, SIGNING_SECRET, slack.api_url)
    with SlackGuard(app, guard, **options) as guarded, serving(slack, app):
        yield guarded


@contextmanager
def teams_ready(teams, guard, model, **options):
    app, served = teams_bot.create_bot(assistant(guard, model), **teams.options)
    with TeamsGuard(app, guard, **options) as guarded, serving(teams, served):
        yield guarded
