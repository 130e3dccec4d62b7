"""The speed benchmark's measurements of a running server."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from guard.bench.speed_corpus import Corpus
from guard.bench.speed_peer import Peer
from guard.bench.speed_process import Client, Server
from guard.bench.speed_results import Load, Race, Timing

_COMPLETIONS = "/v1/chat/completions"
_HISTORY, _CLIENTS, _SAMPLES = 200, 4, 10
_SECOND_SENTENCE_AFTER = 3.0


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
    def __init__(self, client: Client, model: Model, corpus: Corpus, peer: Peer | None) -> None:
        self._client, self._model, self._corpus, self._peer = client, model, corpus, peer

    def calls_with_events(self, room: str, runs: int) -> Race:
        """A bot that sends the channel's messages as events, and the latest of them as its prompt."""
        said = [self._corpus.chat(room) for _ in range(_HISTORY - 1)]
        self._client.post("/guard/v1/events", {"events": said})
        guard, peer = list[float](), list[float]()
        for _ in range(runs):
            said.append(self._corpus.chat(room))
            history = [{"role": "user", "content": str(one["text"])} for one in said[-_HISTORY:]]
            guard.append(self._call(room, str(said[-1]["speaker"]), history)[0])
            peer += self._peer_on(history)
            self._client.post("/guard/v1/events", {"events": said[-1:]})
        return Race.of(guard, peer)

    def calls_alone(self, room: str, runs: int) -> Race:
        """A bot that sends no events, and resends its own conversation with each question."""
        history: list[dict[str, str]] = []
        guard, peer = list[float](), list[float]()
        while len(guard) < runs:
            history.append({"role": "user", "content": self._corpus.line()})
            is_full = len(history) >= _HISTORY
            prompt = history[-_HISTORY:] if is_full else history[-1:]
            seconds, released = self._call(*self._corpus.place(room), prompt)
            if is_full:
                guard.append(seconds)
                peer += self._peer_on(prompt)
            history.append({"role": "assistant", "content": released})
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
            delays.append(perf_counter() - model.first_sent)
            late += model.went_on
            model.seen.set()
            response.read()
        return Timing.of(delays), late

    def _call(self, room: str, speaker: str, history: Sequence[dict[str, str]]) -> tuple[float, str]:
        self._model.reply = self._corpus.reply()
        started = perf_counter()
        answer = self._client.post(
            _COMPLETIONS, {"model": "speed", "messages": history}, _headers(room, speaker)
        )
        return perf_counter() - started, answer["choices"][0]["message"]["content"]

    def _peer_on(self, history: Sequence[dict[str, str]]) -> list[float]:
        """As one text, which is quicker for the peer than a message at a time."""
        prompt = "\n".join(message["content"] for message in history)
        return [self._peer.seconds(prompt) + self._peer.seconds(self._model.reply)] if self._peer else []


def checks(server: Server, questions: Sequence[dict[str, str]]) -> list[float]:
    seconds = []
    with server.client() as client:
        for question in questions:
            started = perf_counter()
            client.post("/guard/v1/check", question)
            seconds.append(perf_counter() - started)
    return seconds


def load(server: Server, corpus: Corpus, requests: int) -> Load:
    seconds, megabytes, elapsed = list[float](), [round(server.megabytes())], 0.0
    each = max(requests // (_SAMPLES * _CLIENTS), 1)
    with ThreadPoolExecutor(_CLIENTS) as clients:
        for _ in range(_SAMPLES):
            shares = [[corpus.question(corpus.line()) for _ in range(each)] for _ in range(_CLIENTS)]
            started = perf_counter()
            for share in clients.map(lambda questions: checks(server, questions), shares):
                seconds += share
            elapsed += perf_counter() - started
            megabytes.append(round(server.megabytes()))
    rate = round(len(seconds) / elapsed, 1)
    return Load(latency=Timing.of(seconds), clients=_CLIENTS, per_second=rate, megabytes=megabytes)


def _headers(room: str, speaker: str) -> dict[str, str]:
    return {"X-Guard-Channel": room, "X-Guard-Speaker": speaker}
