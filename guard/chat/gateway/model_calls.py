"""Gives the bot's calls to its model the headers that they lack, and hands them to the proxy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from guard.chat.gateway.questions import Question
from guard.chat.gateway.workspace import SlackWorkspace
from guard.chat.recent import Recent
from guard.chat.target import ReplyTarget
from guard.chat.values import NOBODY, Address, Member
from guard.core.errors import Unavailable
from guard.core.people import ASSISTANT
from guard.policy.binding import PRESET_FOR_KIND
from guard.server.errors import error_response
from guard.server.reading import header, header_list, parse_object, read_body
from guard.wire.content import last_said

_APIS = ("/chat/completions", "/responses", "/messages")
_RESPONSE_ID = re.compile(rb'"id": ?"(resp_[\w-]{1,200})"')
_WIDEST_FIRST = ("external", "public", "private", "dm")
# A full member who is in no channel can read just what the whole workspace can.
_ANY_MEMBER = Member("guard:any-member")


@dataclass(frozen=True, slots=True)
class _Tie:
    headers: dict[str, str] = field(default_factory=dict)
    questions: Sequence[Question] = ()
    # Set when the reply has one known destination, for which owners can be asked.
    address: Address | None = None


class ModelCalls:
    def __init__(self, workspace: SlackWorkspace) -> None:
        self._workspace, self._bridge, self._server = workspace, workspace.bridge, workspace.server
        # A tool's result in the Responses API names the response before it, and no question.
        self._continued: Recent[str, Sequence[Question]] = Recent()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._server.vouch(scope)
        if not _is_model_call(scope) or not self._server.has_key(scope):
            await self._server.app(scope, receive, send)
            return
        request = Request({**scope, "app": self._server.app}, receive)
        try:
            raw = await read_body(request)
            tie = await run_in_threadpool(self._tie, request, raw)
        except ClientDisconnect:
            return
        except Exception as error:
            await error_response(error, scope["path"])(scope, receive, send)
            return
        headers = MutableHeaders(scope=scope)
        for name, value in tie.headers.items():
            headers.setdefault(name, value.encode().decode("latin-1"))
        await self._proxy(tie, raw, scope, receive, send)

    async def _proxy(self, tie: _Tie, raw: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": raw}]
        decision, is_named = None, False

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        async def watching(message: Message) -> None:
            nonlocal decision, is_named
            if message["type"] == "http.response.start":
                decision = (
                    dict(message["headers"]).get(b"x-guard-decision") if message["status"] < 300 else None
                )
            elif not is_named and (found := _RESPONSE_ID.search(message.get("body", b""))):
                is_named = True
                self._continued.add(found[1].decode(), tie.questions)
            await send(message)

        await self._server.app(scope, again, watching)
        if decision and tie.address:
            self._bridge.ask_owners(decision.decode(), tie.address)

    def _tie(self, request: Request, raw: bytes) -> _Tie:
        own = {"X-Guard-Workspace": self._bridge.client.workspace}
        if header(request, "X-Guard-Workspace") not in (None, self._bridge.client.workspace):
            return _Tie()
        if header(request, "X-Guard-Members") is not None or header(request, "X-Guard-Kind"):
            self._bridge.settle()
            return _Tie(own)
        if channel := header(request, "X-Guard-Channel"):
            speaker, audience = header(request, "X-Guard-Speaker"), header_list(request, "X-Guard-Audience")
            asker = speaker if speaker and speaker != ASSISTANT else NOBODY
            return self._tied_to(
                Address(channel, asker, None, None if audience is None else tuple(audience)), ()
            )
        body = parse_object(raw, self._server.settings.max_depth)
        said, previous = last_said(body), body.get("previous_response_id")
        questions = self._workspace.questions.tie(said) if said else self._continued.get(str(previous)) or ()
        try:
            return self._tied(questions)
        except Unavailable:
            self._apologise(questions)
            raise

    def _apologise(self, questions: Sequence[Question]) -> None:
        """The error also reaches the bot, which will most likely end without a word."""
        if len(questions) == 1 and questions[0].is_for_bot and not questions[0].has_had_notice:
            questions[0].has_had_notice = True
            if not questions[0].address.is_anywhere:
                self._bridge.apologise(questions[0].address)

    def _tied(self, questions: Sequence[Question]) -> _Tie:
        addresses = list(dict.fromkeys(one.address for one in questions))
        if len({one.channel for one in addresses}) > 1:
            return _Tie(self._headers(self._together(addresses)), questions)
        return self._tied_to(addresses[-1] if addresses else Address(), questions)

    def _tied_to(self, address: Address, questions: Sequence[Question]) -> _Tie:
        resolved = self._bridge.resolve(address)
        return _Tie(self._headers(resolved), questions, resolved)

    def _together(self, addresses: Sequence[Address]) -> Address:
        """An address read by everyone who can read any of these."""
        rooms = {one.channel: room for one in addresses if (room := self._bridge.room(one.channel))}
        if any(one.channel not in rooms for one in addresses):
            return self._bridge.resolve(Address(speaker=addresses[-1].speaker))
        for address in addresses:
            self._bridge.resolve(address)
        readers = {one.speaker for one in addresses} | {
            one.id for room in rooms.values() for one in room.members
        }
        if any(room.kind == "public" for room in rooms.values()):
            self._bridge.member_changed(_ANY_MEMBER)
            self._bridge.settle()
            readers.add(_ANY_MEMBER.id)
        # One channel's policy governs a call, so it is the one most likely to be strictest.
        lead = min(
            addresses,
            key=lambda one: (
                not self._has_own_policy(one.channel),
                _WIDEST_FIRST.index(rooms[one.channel].kind),
            ),
        )
        return replace(lead, thread=None, audience=tuple(sorted(readers)))

    def _has_own_policy(self, channel: str) -> bool:
        inspector = self._server.guard.inspector
        with inspector.reading(self._bridge.client.workspace) as view:
            known = view.channel(channel)
        governing = inspector.policies.governing(channel, known.name, known.setting)
        return any(policy.name not in PRESET_FOR_KIND.values() for policy in governing)

    def _headers(self, resolved: Address) -> dict[str, str]:
        return ReplyTarget(self._bridge, resolved).headers(resolved)


def _is_model_call(scope: Scope) -> bool:
    path = scope["path"]
    if scope.get("method") != "POST" or not path.startswith(("/v1/", "/openai/")):
        return False
    return any(part in path for part in _APIS)
