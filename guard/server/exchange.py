"""The guard's side of one LLM call. Each method is one trip to a worker thread."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

from guard import InvalidInput
from guard.core.results import Action
from guard.server.address import Address
from guard.server.context import Context
from guard.server.errors import failure_of, log_exception
from guard.server.reading import parse_object
from guard.wire.api import Api, Relay
from guard.wire.content import last_said
from guard.wire.deliveries import Deliveries
from guard.wire.documents import Object, as_object, dump, parse_text
from guard.wire.failures import Failure, malformed, reported
from guard.wire.later import settle
from guard.wire.prompt import Prompt
from guard.wire.records import as_lines
from guard.wire.reply import Reply


class Exchange:
    def __init__(self, context: Context, api: Api, address: Address, raw: bytes) -> None:
        """Records what was said, and minimises the prompt."""
        self._context, self._api, self._address = context, api, address
        # A disconnect can call `abandon` while another method is still running.
        self._lock = threading.RLock()
        self._action: Action | None = None
        self._relay: Relay | None = None
        guard, settings = context.guard, context.settings
        body = parse_object(raw, settings.max_depth)
        if not isinstance(body.get("stream"), bool | None):
            raise InvalidInput("stream must be true or false")
        self.is_streamed = bool(body.get("stream")) and api.relay is not None
        earlier_call = partial(guard.tools.earlier_call, workspace=address.workspace)
        not_run = partial(guard.tools.not_run, workspace=address.workspace)
        prompt = Prompt(settings.uninspectable, settings.hosted_tools, earlier_call, not_run)
        # The walk comes first, so that a request in the wrong shape declares and stores nothing.
        walked = api.edit_request(body, prompt.editor(self._naming))
        said = last_said(body)
        if address.declares_channel:
            address.declare(guard)
        self._turn = turn = address.begin_turn(guard)
        self.id, prompt.may_resume = turn.id, turn.may_resume
        prompt.require_known_state()
        address.require_known_origins(guard, prompt.passages)
        if api.relay is not None:
            turn.hear(said)
        guard.tools.note_seen(prompt.tools, workspace=address.workspace)
        self._minimise(prompt)
        request = settle(walked)
        if prompt.has_unseen_context:
            turn.has_unseen_context()
        self.prompt = dump(request)
        deliveries = Deliveries(guard, address.workspace, address.channel, address.speaker, turn)
        self._reply = Reply(turn, prompt, request, deliveries.naming, deliveries.of)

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
            assert self._api.relay is not None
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

    def explain(self, failure: Failure) -> None:
        """Checks the upstream's account of a failure. If that fails too, the failure goes out without it."""
        with self._lock:
            try:
                self._reply.explain(failure)
            except Exception as error:
                log_exception(error)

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

    def _naming(self, texts: Collection[str]) -> set[str]:
        known = self._context.guard.tools.naming(texts, workspace=self._address.workspace)
        return known | {text for text in texts if text.casefold() in self._address.declared_people}

    def _minimise(self, prompt: Prompt) -> None:
        passages = list(prompt.passages)
        left = [passage.text for passage in passages]
        if self._context.settings.minimise:
            left = [decision.text for decision in self._turn.minimise(passages)]
        prompt.passages.update(zip(passages, left, strict=True))
        is_whole = all(passage.text == text for passage, text in prompt.passages.items())
        self._context.metrics.decisions.labels("prompt", "allow" if is_whole else "redact").inc()

    def _finish(self, released: list[str]) -> Action:
        if self._action is None:
            # Set first: a turn is finished once, even if that fails.
            self._action, reply = "block", self._reply
            for turn in reply.turns_that_withheld:
                turn.finish()
            tools, workspace = self._context.guard.tools, self._address.workspace
            tools.note_calls(reply.held_calls, workspace=workspace)
            if reply.held_not_run:
                tools.note_not_run(reply.held_response, reply.held_not_run, workspace=workspace)
            action = self._turn.finish("\n\n".join(map(as_lines, filter(None, released))))
            if reply.gave_notice and any(released):
                self._action = "block" if action == "block" else "redact"
            elif not reply.gave_notice:
                # With no text the turn cannot know that a tool call went out, or was edited for others.
                self._action = "allow" if action == "allow" and reply.is_intact else "redact"
            self._context.metrics.decisions.labels("reply", self._action).inc()
        return self._action

    def _cut(self, relay: Relay, error: Exception) -> bytes:
        failure = failure_of(error)
        self.explain(failure)
        relay.fail(failure)
        self.abandon()
        return relay.take()


@contextmanager
def _blaming_upstream() -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise malformed() from None
