"""Slack's Web API, as the bot sees it."""

import hmac
import re
from dataclasses import replace
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from guard.chat.failures import Withheld, log
from guard.chat.gateway import methods, uploads
from guard.chat.gateway.forms import Form, read_form
from guard.chat.gateway.sockets import SOCKET
from guard.chat.gateway.workspace import Answer, SlackWorkspace
from guard.chat.payloads import Json
from guard.chat.recent import Recent
from guard.chat.slack.calls import CheckedCall, Streams
from guard.chat.slack.inbound import Inbound
from guard.chat.values import NOBODY, Address
from guard.core.errors import InvalidInput
from guard.server.errors import json_response

_METHOD = re.compile(r"[a-zA-Z][a-zA-Z0-9]*+(?:\.[a-zA-Z0-9]++){1,6}")
_OPEN_SOCKET = "apps.connections.open"


class WebApi:
    def __init__(self, workspace: SlackWorkspace, held: uploads.Uploads) -> None:
        self._workspace, self._uploads = workspace, held
        self._inbound = Inbound(workspace.bridge, workspace.directory)
        self._streams: Streams = Recent()
        self._other_tokens: Recent[str, bool] = Recent()

    async def call(self, request: Request) -> Response:
        """A refusal has Slack's shape, so the bot's SDK raises it as it would Slack's own."""
        method = request.path_params["method"]
        if not _METHOD.fullmatch(method) or len(method) > 100:
            return _refusal("unknown_method")
        try:
            form = await read_form(request, self._workspace.server.settings.max_depth)
            if not form.token or not form.token.isascii() or not form.token.isprintable():
                return _refusal("not_authed")
            if method == _OPEN_SOCKET:
                return await self._open_socket(form, request)
            if not await self._is_of_this_workspace(form):
                return _refusal("invalid_auth")
            if method in methods.SHOWING:
                return await self._show(method, form)
            if method in methods.REFUSED or (
                method not in methods.SILENT and methods.carries_text(form.decoded)
            ):
                log.warning("%s was refused: the gateway cannot check what it would show", method)
                return _refusal(
                    "guard_unknown_method", "the gateway cannot check what this method would show"
                )
            return await self._read(method, form)
        except Withheld as notice:
            return _refusal("guard_withheld", str(notice))
        except InvalidInput as error:
            return _refusal("invalid_arguments", str(error))

    async def _show(self, method: str, form: Form) -> Response:
        fields, questions = form.decoded, self._workspace.questions
        channel = self._workspace.directory.channel_id(str(fields.get("channel") or fields.get("channel_id")))
        trigger = fields.get("trigger_id") or fields.get("interactivity_pointer")
        asker = self._workspace.triggers.get(str(trigger)) if trigger else questions.asker_in(channel)
        outbound = self._workspace.outbound(Address(speaker=asker or NOBODY))
        try:
            call = await run_in_threadpool(CheckedCall, method, fields, outbound, self._streams)
        except (KeyError, TypeError, AttributeError):
            raise InvalidInput("an argument is missing, or is not of the kind that Slack takes") from None
        if own := call.own_answer:
            return json_response(own)
        sending = call.fields
        if method == uploads.COMPLETE:
            sending = await self._uploads.completed(sending, outbound, partial(self._begin_upload, form))
        # Before Slack has it, since someone may answer the post at once.
        questions.posted_in(channel)
        answer = await self._send(method, form, sending)
        if (result := answer.fields).get("ok"):
            call.sent(result.get("ts"))
            if method == uploads.BEGIN:
                return json_response(self._uploads.begun(sending, result))
            if method == uploads.COMPLETE:
                self._uploads.forget(call.fields)
        return _passed_on(answer)

    async def _read(self, method: str, form: Form) -> Response:
        answer = await self._send(method, form, form.fields)
        if (result := answer.fields).get("ok") and (
            found := list(methods.messages_in(method, form.fields, result))
        ):
            await run_in_threadpool(self._inbound.read, found)
        return _passed_on(answer)

    async def _open_socket(self, form: Form, request: Request) -> Response:
        """Another app's connection would put its events in this workspace's ledger."""
        server, expected = self._workspace.server, self._workspace.settings.app_token
        server.vouch(request.scope)
        if not (
            hmac.compare_digest(str(form.token), expected) if expected else server.has_key(request.scope)
        ):
            return _refusal("invalid_auth", "give the gateway the bot's SLACK_APP_TOKEN")
        answer = await self._send(_OPEN_SOCKET, form, {})
        if not (result := answer.fields).get("ok"):
            return _passed_on(answer)
        url = self._workspace.tickets.url(SOCKET, url=result["url"])
        return json_response(result | {"url": "ws" + url.removeprefix("http")})

    async def _is_of_this_workspace(self, form: Form) -> bool:
        """Besides the bot's own token there are its users', and those of its workflow steps."""
        token = str(form.token)
        if hmac.compare_digest(token, self._workspace.settings.bot_token) or self._other_tokens.get(token):
            return True
        who = (await self._send("auth.test", form, {})).fields
        home = self._workspace.directory.installation.home
        is_ours = bool(who.get("ok")) and home in (who.get("team_id"), who.get("enterprise_id"))
        if is_ours:
            self._other_tokens.add(token, True)
        return is_ours

    async def _begin_upload(self, form: Form, fields: Json) -> Json:
        return (await self._send(uploads.BEGIN, replace(form, is_json=False), fields)).fields

    async def _send(self, method: str, form: Form, fields: Json) -> Answer:
        url = f"{self._workspace.settings.api_url.rstrip('/')}/{method}"
        return await self._workspace.post(url, *form.encoded(fields))


def _passed_on(answer: Answer) -> Response:
    return Response(answer.body, answer.status, answer.headers)


def _refusal(error: str, reason: str | None = None) -> Response:
    explained = {"response_metadata": {"messages": [f"[ERROR] {reason}"]}} if reason else {}
    return json_response({"ok": False, "error": error} | explained)
