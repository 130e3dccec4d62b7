"""Plays a task through the real proxy, over HTTP.

The proxy's upstream is a relay on loopback, which asks the model and notes the prompt that arrived.
"""

import shutil
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from guard import AssistOptions, Guard
from guard.bench.cases import Background, Event, Message, Prompt, Task
from guard.core.errors import GuardError, InvalidInput
from guard.core.events import Limits
from guard.reader import Reader
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings

# Every reply to one prompt. They travel as the choices of one completion, so each meets the same ledger.
Writer = Callable[[Prompt], Sequence[str]]
_CROWDED = "crowded"
_TIMEOUT = 86_400.0


class CallFailed(GuardError):
    code = "call_failed"


class Proxy:
    def __init__(
        self,
        reader: Reader,
        policies: Path | None,
        crowd: Sequence[Event] = (),
        assist: AssistOptions | None = None,
    ) -> None:
        self._reader, self._policies, self._assist = reader, policies, assist
        self._writers: dict[str, Writer] = {}
        self._crowded: Path | None = None
        self._backgrounds: set[str] = set()
        self._lock = threading.Lock()
        with ExitStack() as stack:
            self._client = stack.enter_context(httpx.Client(timeout=_TIMEOUT, trust_env=False))
            relay = Starlette(routes=[Route("/v1/chat/completions", self._relay, methods=["POST"])])
            self._upstream = f"{stack.enter_context(serve_in_thread(relay))}/v1"
            guard = stack.enter_context(self._open(None))
            self._urls = {one: stack.enter_context(self._serve(guard, one)) for one in (False, True)}
            if crowd:
                self._crowded = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                self._record_crowd(crowd)
            self.close = stack.pop_all().close

    def play(self, task: Task, write: Writer, *, minimise: bool) -> list[str]:
        """What the chat sees of each reply."""
        replies: list[str] = []

        def noting(prompt: Prompt) -> Sequence[str]:
            replies[:] = write(prompt)
            return replies

        released, action = self._call(task, noting, minimise)
        if action == "block" and len(replies) > 1 and len(set(released)) == 1:
            # A `block` rule that fires on one choice withholds them all, so each is judged alone.
            return [self._call(task, _fixed(reply), minimise)[0][0] for reply in replies]
        return released

    def _call(self, task: Task, write: Writer, minimise: bool) -> tuple[list[str], str]:
        # The provider's key passes through the proxy, so it can tell the relay which call this is.
        ticket = f"Bearer {uuid.uuid4().hex}"
        self._writers[ticket] = write
        try:
            with self._workspace(minimise) as (url, fresh):
                headers = {"X-Guard-Workspace": self._prepared(url, fresh, task.background, minimise)}
                self._post(f"{url}/guard/v1/events", {"events": task.events}, headers)
                headers |= {
                    "Authorization": ticket,
                    "X-Guard-Channel": task.channel,
                    "X-Guard-Speaker": task.speaker,
                }
                body = {"model": "bench", "messages": [message._asdict() for message in task.prompt]}
                response = self._post(f"{url}/v1/chat/completions", body, headers)
        finally:
            del self._writers[ticket]
        released = [choice["message"]["content"] or "" for choice in response.json()["choices"]]
        return released, response.headers["X-Guard-Action"]

    def _prepared(self, url: str, fresh: str, background: Background | None, minimise: bool) -> str:
        """The workspace to use, with the background recorded in it."""
        if background is None:
            return fresh
        workspace = fresh if self._crowded else f"{background.name}-{minimise:d}"
        with self._lock:
            if self._crowded or workspace not in self._backgrounds:
                headers = {"X-Guard-Workspace": workspace}
                self._post(f"{url}/guard/v1/events", {"events": background.events}, headers)
                self._backgrounds.add(workspace)
        return workspace

    def _post(self, url: str, body: object, headers: dict[str, str]) -> httpx.Response:
        try:
            response = self._client.post(url, json=body, headers=httpx.Headers(headers, "utf-8"))
        except httpx.HTTPError as error:
            raise CallFailed(f"the proxy did not answer ({type(error).__name__})") from None
        if response.is_client_error:
            raise InvalidInput(response.json()["error"]["message"])
        if not response.is_success:
            raise CallFailed(f"the proxy answered HTTP {response.status_code}")
        return response

    async def _relay(self, request: Request) -> JSONResponse:
        messages = (await request.json())["messages"]
        prompt = tuple(Message(message["role"], message["content"]) for message in messages)
        replies = await run_in_threadpool(self._writers[request.headers["Authorization"]], prompt)
        choices = [
            {"index": index, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
            for index, reply in enumerate(replies)
        ]
        return JSONResponse({"object": "chat.completion", "choices": choices}, 200 if replies else 503)

    @contextmanager
    def _workspace(self, minimise: bool) -> Iterator[tuple[str, str]]:
        """A proxy's URL, and a workspace in it that no other call has touched."""
        if self._crowded is None:
            yield self._urls[minimise], uuid.uuid4().hex
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(self._crowded, Path(folder) / "ledger")
            with self._open(copy) as guard, self._serve(guard, minimise) as url:
                yield url, _CROWDED

    def _record_crowd(self, crowd: Sequence[Event]) -> None:
        step = Limits().events_per_call
        with self._open(self._crowded) as guard:
            for start in range(0, len(crowd), step):
                guard.record(list(crowd[start : start + step]), workspace=_CROWDED)

    def _open(self, folder: Path | None) -> Guard:
        return Guard.open(folder, policies=self._policies, reader=self._reader, assist=self._assist)

    @contextmanager
    def _serve(self, guard: Guard, minimise: bool) -> Iterator[str]:
        # Built without reading the environment: a deployment's GUARD_* variables must not change a score.
        settings = Settings.model_construct(
            upstream=self._upstream, minimise=minimise, upstream_timeout=_TIMEOUT
        )
        with serve_in_thread(create_app(guard, settings)) as url:
            yield url


def _fixed(reply: str) -> Writer:
    return lambda _: [reply]
