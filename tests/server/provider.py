"""A stand-in for the LLM providers, which notes what reaches it."""

import json
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, StreamingResponse

from tests.server.formats import STREAMED, WHOLE, Answer, frames


@dataclass
class Call:
    path: str
    query: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    def events(self, answer):
        return list(STREAMED[self.path.rsplit("/", 1)[1]](answer))

    def response(self, answer):
        if self.body.get("stream"):
            return streamed(frames(self.events(answer)))
        return JSONResponse(WHOLE[self.path.rsplit("/", 1)[1]](answer))


def streamed(chunks):
    async def listed():
        for chunk in chunks:
            yield chunk

    return StreamingResponse(listed() if isinstance(chunks, list) else chunks, media_type="text/event-stream")


class Provider:
    url = ""

    def __init__(self):
        self.reset()

    def reset(self):
        self.calls = []
        self.say()

    def say(self, *args, **kwargs):
        self.respond = lambda call: call.response(Answer(*args, **kwargs))

    def give(self, body, status=200, headers=None):
        self.respond = lambda call: JSONResponse(body, status, headers)

    def stream(self, *events):
        self.respond = lambda call: streamed(frames(events))

    @property
    def last(self):
        return self.calls[-1]

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            body = json.loads(await request.body() or "{}")
            self.calls.append(call := Call(scope["path"], request.url.query, dict(request.headers), body))
            await self.respond(call)(scope, receive, send)
