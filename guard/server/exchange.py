"""The guard's side of one LLM call. Each method is one trip to a worker thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from guard import InvalidInput, Passage
from guard.core.results import Action, strictest
from guard.server.address import Address
from guard.server.context import Context
from guard.server.errors import failure_of, log_exception
from guard.server.reading import parse_object
from guard.wire.api import Api, Relay, Reply
from guard.wire.documents import Object, as_object, as_objects, dump, parse_text
from guard.wire.editor import Editor, edit_in_batches
from guard.wire.failures import Failure, malformed, reported


class Exchange:
    def __init__(self, context: Context, api: Api, address: Address, raw: bytes) -> None:
        """Records what was said, and minimises the prompt."""
        self._context, self._api = context, api
        # A disconnect can call `abandon` while another method is still running.
        self._lock = threading.RLock()
        self._action: Action | None = None
        self._relay: Relay | None = None
        body = parse_object(raw, context.settings.max_depth)
        if not isinstance(body.get("stream"), bool | None):
            raise InvalidInput("stream must be true or false")
        self.is_streamed = bool(body.get("stream"))
        editor = Editor(
            judge=lambda passage: passage.text,
            may_resume=lambda _: True,
            uninspectable=context.settings.uninspectable,
            hosted_tools=context.settings.hosted_tools,
        )
        if address.declares_channel:
            # A trial run, so that a request in the wrong shape declares nothing.
            api.edit_request(body, editor)
            address.declare(context.guard)
        self._turn = turn = address.begin_turn(context.guard)
        self.id = turn.id
        editor = replace(editor, may_resume=turn.may_resume, remember=turn.remember_state)
        request = self._minimised(body, editor, address)
        self.prompt = dump(request)
        checker = replace(editor, judge=self._checked, role="assistant", tool_names=_tool_names(request))
        self._reply = Reply(turn, checker, request)

    def answer(self, raw: bytes) -> tuple[Object, Action]:
        """Checks a whole reply."""
        with self._lock:
            with _blaming_upstream():
                body = as_object(parse_text(raw.decode(errors="replace")), "the reply")
                if body.get("error") and body.get("object") != "response":
                    raise reported(502, body)
                checked = self._api.edit_reply(body, self._reply)
            return checked, self._finish(self._reply.released)

    def relay(self, chunk: bytes | Failure) -> tuple[bytes, bool]:
        """Takes the next bytes, or what stopped them. Gives the bytes to send, and if they are the last."""
        with self._lock:
            relay = self._relay = self._relay or self._api.relay(self._reply)
            try:
                if isinstance(chunk, Failure):
                    raise chunk
                with _blaming_upstream():
                    relay.feed(chunk)
            except Exception as error:
                return self._cut(relay, error), True
            output = relay.take()
            if relay.ended:
                try:
                    self._finish(relay.released())
                except Exception as error:
                    return self._cut(relay, error), True
            return output, relay.ended

    def abandon(self) -> None:
        """Audits a call that did not run to its end, with whatever it had released."""
        with self._lock:
            self._context.metrics.unfinished_calls.inc()
            try:
                self._finish(self._relay.released() if self._relay else [])
            except Exception as error:
                log_exception(error)

    @property
    def is_finished(self) -> bool:
        return self._action is not None

    def _minimised(self, body: Object, editor: Editor, address: Address) -> Object:
        batches: list[Action] = []

        def judge_all(passages: list[Passage]) -> list[str]:
            if not batches:
                # Only now is the request known to be well formed, so a bad one stores nothing.
                address.require_known_origins(self._context.guard, passages)
                self._turn.hear(self._api.last_said(body))
            if not self._context.settings.minimise:
                batches.append("allow")
                return [passage.text for passage in passages]
            decisions = self._turn.minimise(passages)
            batches.append(strictest(decision.action for decision in decisions))
            return [decision.text for decision in decisions]

        request = edit_in_batches(
            lambda judge: self._api.edit_request(body, replace(editor, judge=judge)), judge_all
        )
        action = "allow" if strictest(batches) == "allow" else "redact"
        self._context.metrics.decisions.labels("prompt", action).inc()
        return request

    def _checked(self, passage: Passage) -> str:
        return self._turn.check(passage.text).text

    def _finish(self, released: list[str]) -> Action:
        if self._action is None:
            # Set first: a turn is finished once, even if that fails.
            self._action = "block"
            action = self._turn.finish("\n\n".join(filter(None, released)))
            if not self._reply.gave_notice or any(released):
                # With no text the turn cannot know that a tool call went out.
                self._action = "redact" if action == "block" and not self._reply.gave_notice else action
            self._context.metrics.decisions.labels("reply", self._action).inc()
        return self._action

    def _cut(self, relay: Relay, error: Exception) -> bytes:
        failure = failure_of(error)
        relay.fail(failure)
        self.abandon()
        return relay.take()


@contextmanager
def _blaming_upstream() -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise malformed() from None


def _tool_names(request: Object) -> frozenset[str]:
    tools = [*as_objects(request.get("tools"), "tools"), *as_objects(request.get("functions"), "functions")]
    named = (tool.get("function") or tool.get("custom") or tool for tool in tools)
    return frozenset(str(tool["name"]) for tool in named if isinstance(tool, dict) and "name" in tool)
