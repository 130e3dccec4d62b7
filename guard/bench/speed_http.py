"""The speed benchmark's measurements of a running server."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from time import perf_counter

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from guard.bench.cases import Event
from guard.bench.speed_corpus import Corpus
from guard.bench.speed_peer import Peer
from guard.bench.speed_process import Client, Server
from guard.bench.speed_results import Load, Race, Spent, Timing, spent_on

_COMPLETIONS = "/v1/chat/completions"
_HISTORY, _CLIENTS, _SAMPLES = 200, 4, 10
_SECOND_SENTENCE_AFTER = 3.0

Prompt = Sequence[dict[str, str]]


class Model:
    """Answers at once with `reply`. A stream stops after one sentence until the client has seen it."""

    def __init__(self) -> None:
        self.reply = ""
        self.first_sent, self.went_on, self.seen = 0.0, False, threading.Event()
        self.app = Starlette(routes=[Route(_COMPLETIONS, self._complete, methods=["POST"])])

    async def _complete(self, request: Request) -> Response:
        if (await request.json()).get("stream"):
            return StreamingResponse(self._stream(), media_type="text/event-stream")
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": self.reply},
        }
        return JSONResponse({"id": "speed", "object": "chat.completion", "choices": [choice]})

    async def _stream(self) -> AsyncIterator[str]:
        def chunk(text: str, finish: str | None) -> str:
            choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
            body = {"id": "speed", "object": "chat.completion.chunk", "choices": [choice]}
            return f"data: {json.dumps(body)}\n\n"

        self.first_sent, self.went_on = perf_counter(), False
        yield chunk(f"{self.reply} ", None)
        await asyncio.to_thread(self.seen.wait, _SECOND_SENTENCE_AFTER)
        self.went_on = True
        yield chunk("That is all.", "stop") + "data: [DONE]\n\n"


class Caller:
    def __init__(
        self, server: Server, client: Client, model: Model, corpus: Corpus, peer: Peer | None
    ) -> None:
        self._server, self._client, self._model, self._corpus, self._peer = (
            server,
            client,
            model,
            corpus,
            peer,
        )
        self.released = ""

    def send(self, events: Sequence[Event], workspace: str = "default") -> None:
        self._client.post("/guard/v1/events", {"events": events}, {"X-Guard-Workspace": workspace})

    def calls_with_events(self, room: str, runs: int) -> Race:
        calls = list(islice(self.with_events(room), runs))
        return Race.of(
            [spent for spent, _ in calls], [one for _, history in calls for one in self.peer_on(history)]
        )

    def with_events(self, room: str) -> Iterator[tuple[Spent, Prompt]]:
        """A bot that sends the channel's messages as events, and the latest of them as its prompt."""
        said = [self._corpus.chat(room) for _ in range(_HISTORY - 1)]
        self.send(said)
        while True:
            said.append(self._corpus.chat(room))
            history = [{"role": "user", "content": str(one["text"])} for one in said[-_HISTORY:]]
            spent = self.call(room, str(said[-1]["speaker"]), history)
            self.send(said[-1:])
            yield spent, history

    def calls_alone(self, room: str, runs: int) -> Race:
        """A bot that sends no events, and resends its own conversation with each question."""
        history: list[dict[str, str]] = []
        guard, peer = list[Spent](), list[Spent]()
        while len(guard) < runs:
            history.append({"role": "user", "content": self._corpus.line()})
            is_full = len(history) >= _HISTORY
            prompt = history[-_HISTORY:] if is_full else history[-1:]
            spent = self.call(*self._corpus.place(room), prompt)
            if is_full:
                guard.append(spent)
                peer += self.peer_on(prompt)
            history.append({"role": "assistant", "content": self.released})
        return Race.of(guard, peer)

    def first_texts(self, runs: int) -> tuple[Timing, int]:
        """The delay before each stream's first text, and how many waited for a second sentence."""
        delays, late, model = [], 0, self._model
        for number in range(runs):
            # Plainly harmless, since a withheld sentence has no first text to time.
            model.reply = f"The agenda for the design review on Thursday now has {number + 2} items in all."
            model.seen.clear()
            body = {"model": "speed", "stream": True, "messages": [{"role": "user", "content": "Any news?"}]}
            response = self._client.send(_COMPLETIONS, body, _headers(*self._corpus.place()))
            next((line for line in response if b"agenda" in line), None)
            delays.append(Spent(perf_counter() - model.first_sent, 0))
            late += model.went_on
            model.seen.set()
            response.read()
        return Timing.of(delays), late

    def call(self, room: str, speaker: str, prompt: Prompt, workspace: str = "default") -> Spent:
        def post() -> None:
            headers = _headers(room, speaker) | {"X-Guard-Workspace": workspace}
            answer = self._client.post(_COMPLETIONS, {"model": "speed", "messages": prompt}, headers)
            self.released = answer["choices"][0]["message"]["content"]

        self._model.reply = self._corpus.reply()
        return spent_on(post, self._server.cpu_seconds)

    def peer_on(self, prompt: Prompt) -> list[Spent]:
        """As one text, which is quicker for the peer than a message at a time."""
        text = "\n".join(message["content"] for message in prompt)
        return [self._peer.on(text, self._model.reply)] if self._peer else []


def checks(server: Server, questions: Iterable[dict[str, str]]) -> list[Spent]:
    """Without their CPU time, which cannot be told from that of other requests."""
    with server.client() as client:
        return [spent_on(partial(client.post, "/guard/v1/check", one), float) for one in questions]


def load(server: Server, corpus: Corpus, requests: int) -> Load:
    spent, megabytes = list[Spent](), [round(server.megabytes())]
    each = max(requests // (_SAMPLES * _CLIENTS), 1)
    with ThreadPoolExecutor(_CLIENTS) as clients:
        for _ in range(_SAMPLES):
            shares = [[corpus.question(corpus.reply()) for _ in range(each)] for _ in range(_CLIENTS)]
            for share in clients.map(lambda questions: checks(server, questions), shares):
                spent += share
            megabytes.append(round(server.megabytes()))
    return Load(latency=Timing.of(spent), clients=_CLIENTS, megabytes=megabytes)


def _headers(room: str, speaker: str) -> dict[str, str]:
    return {"X-Guard-Channel": room, "X-Guard-Speaker": speaker}
