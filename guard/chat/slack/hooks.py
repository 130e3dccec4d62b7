"""Puts the checks in front of each way that Bolt lets a handler speak."""

import asyncio
import inspect
import json
from collections.abc import Callable
from typing import Any

from slack_bolt import Ack
from slack_bolt.async_app import AsyncAck
from slack_sdk.web import SlackResponse
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from guard.chat.failures import Withheld
from guard.chat.payloads import Json
from guard.chat.slack.calls import CheckedCall, Streams
from guard.chat.slack.files import checked_upload
from guard.chat.slack.outbound import Outbound, as_json, is_checked

_CONTAINERS = ("params", "data", "json")


def _arguments(given: Json, fields: Json) -> Json:
    """The arguments of `api_call`, with `fields` in the place that the old ones had."""
    rest = {key: value for key, value in given.items() if key not in _CONTAINERS}
    if given.get("json") is not None:
        return rest | {"json": fields}
    encoded = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in fields.items()}
    return rest | {"params" if given.get("data") is None else "data": encoded}


def _unsent(client: Any, shape: Callable[..., Any], data: Json) -> Any:
    return shape(
        client=client, http_verb="POST", api_url="", req_args={}, data=data, headers={}, status_code=200
    )


def guard_web_client(
    client: Any, outbound: Callable[[], Outbound], open_streams: Streams, binary_files: bool
) -> None:
    """Changes the client itself, since `say` and Bolt's other helpers already hold it."""
    send = client.api_call

    def prepare(method: str, given: Json) -> CheckedCall:
        if given.get("files"):
            raise Withheld("this upload cannot be checked: use files_upload_v2")
        fields = {key: value for name in _CONTAINERS for key, value in (given.get(name) or {}).items()}
        return CheckedCall(method, fields, outbound(), open_streams)

    def api_call(api_method: str, **given: Any) -> Any:
        if not is_checked(api_method := api_method.lstrip("/")):
            return send(api_method, **given)
        call = prepare(api_method, given)
        if own := call.own_answer:
            return _unsent(client, SlackResponse, own)
        response = send(api_method, **_arguments(given, call.fields))
        call.sent(response.get("ts"))
        return response

    async def async_api_call(api_method: str, **given: Any) -> Any:
        if not is_checked(api_method := api_method.lstrip("/")):
            return await send(api_method, **given)
        call = await asyncio.to_thread(prepare, api_method, given)
        if own := call.own_answer:
            return _unsent(client, AsyncSlackResponse, own)
        response = await send(api_method, **_arguments(given, call.fields))
        call.sent(response.get("ts"))
        return response

    client.api_call = async_api_call if inspect.iscoroutinefunction(send) else api_call
    upload = client.files_upload_v2
    client.files_upload_v2 = _preceded(
        lambda **given: checked_upload(given, outbound(), binary_files),
        lambda checked: upload(**checked),
        inspect.iscoroutinefunction(upload),
    )


def guard_responses(context: Any, request: Json, outbound: Callable[[], Outbound], is_async: bool) -> None:
    ack, respond = context.ack, context.respond

    def check_response(*values: Any, **named: Any) -> Json:
        return outbound().response(_fields(respond, values, named), request, unfurls=True)

    def check_ack(*values: Any, **named: Any) -> Json:
        return outbound().response(_fields(ack, values, named), request, unfurls=True)

    # Bolt reads the answer off the `ack` object, so a plain function will not do.
    class GuardedAck(Ack):
        def __call__(self, *values: Any, **named: Any) -> Any:
            return super().__call__(check_ack(*values, **named) or "" if values or named else "")

    class GuardedAsyncAck(AsyncAck):
        async def __call__(self, *values: Any, **named: Any) -> Any:
            checked = await asyncio.to_thread(check_ack, *values, **named) if values or named else None
            return await super().__call__(checked or "")

    context["ack"] = (GuardedAsyncAck if is_async else GuardedAck)()
    context["respond"] = _preceded(check_response, respond, is_async)


def _preceded(check: Callable[..., Json], send: Callable[[Json], Any], is_async: bool) -> Callable[..., Any]:
    def call(*values: Any, **named: Any) -> Any:
        return send(check(*values, **named))

    async def async_call(*values: Any, **named: Any) -> Any:
        return await send(await asyncio.to_thread(check, *values, **named))

    return async_call if is_async else call


def _fields(speak: Callable[..., Any], values: tuple[Any, ...], named: Json) -> Json:
    """`ack` and `respond` take either a message's fields, or the whole message in place of its text."""
    given = dict(inspect.signature(speak).bind(*values, **named).arguments)
    if isinstance(given.get("text"), dict):
        return as_json(given["text"])
    return as_json({key: value for key, value in given.items() if value != ""})
