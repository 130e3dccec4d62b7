"""Slack's signed requests over HTTP."""

import json
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import aiohttp
from slack_sdk.signature import SignatureVerifier
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from guard.chat.gateway.inbox import Inbox
from guard.chat.gateway.workspace import SlackWorkspace
from guard.chat.payloads import Json
from guard.core.errors import InvalidInput
from guard.server.errors import json_response
from guard.server.reading import header, parse_object, read_body
from guard.wire.failures import Failure

_TIMESTAMP, _SIGNATURE = "x-slack-request-timestamp", "x-slack-signature"
_PASSED = ("content-type", "x-slack-retry-num", "x-slack-retry-reason")


class EventsOverHttp:
    def __init__(self, workspace: SlackWorkspace, inbox: Inbox) -> None:
        self._workspace, self._inbox = workspace, inbox

    async def take(self, request: Request) -> Response:
        settings = self._workspace.settings
        if not (settings.bot_url and settings.signing_secret):
            raise Failure(404, "events over HTTP need --bot and SLACK_SIGNING_SECRET", "unknown_route")
        raw, signer = await read_body(request), SignatureVerifier(settings.signing_secret)
        is_json = raw.lstrip().startswith(b"{")
        form = {} if is_json else dict(parse_qsl(raw.decode(errors="replace"), keep_blank_values=True))
        # Slack tests a command's certificate with an unsigned request.
        if form.get("ssl_check") == "1":
            return Response()
        if not _is_signed(signer, raw, request):
            raise Failure(401, "the request is not signed with SLACK_SIGNING_SECRET", "bad_signature")
        depth = self._workspace.server.settings.max_depth
        body: Json = (
            parse_object(form["payload"].encode() if form else raw, depth)
            if is_json or "payload" in form
            else form
        )
        if body.get("type") == "url_verification":
            return PlainTextResponse(str(body.get("challenge")))
        try:
            passed = self._inbox.admit(body)
        except (KeyError, TypeError, AttributeError):
            raise InvalidInput("the request is not in Slack's format") from None
        if passed is None:
            return Response()
        if passed != body:
            text = json.dumps(passed)
            raw = (
                text if is_json else urlencode({"payload": text} if "payload" in form else passed)
            ).encode()
        from_bot = self._forward(request, raw, signer, settings.bot_url)
        answer = await self._inbox.acknowledgement(body, from_bot)
        return json_response(answer) if answer else Response()

    async def _forward(self, request: Request, raw: bytes, signer: SignatureVerifier, bot_url: str) -> Json:
        """A failure is passed back to Slack, which then tries again."""
        now = str(int(time.time()))
        headers = {name: request.headers[name] for name in _PASSED if name in request.headers}
        headers |= {_TIMESTAMP: now, _SIGNATURE: str(signer.generate_signature(timestamp=now, body=raw))}
        url = bot_url if urlsplit(bot_url).path.strip("/") else bot_url.rstrip("/") + request.scope["path"]
        try:
            answer = await self._workspace.post(url, raw, headers, to_slack=False)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Failure(
                502, f"the bot could not be reached ({type(error).__name__})", "bot_failed"
            ) from None
        if answer.status >= 300:
            raise Failure(502, f"the bot answered {answer.status}", "bot_failed")
        text = answer.body.decode(errors="replace").strip()
        # Slack shows a plain answer as a message.
        return answer.fields or ({"text": text} if text not in ("", "{}") else {})


def _is_signed(signer: SignatureVerifier, raw: bytes, request: Request) -> bool:
    try:
        return signer.is_valid(raw, header(request, _TIMESTAMP), header(request, _SIGNATURE))
    except (ValueError, TypeError, OverflowError):
        return False
