"""What the Slack and Teams stand-ins share."""

import json
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from guard.server.running import serve_in_thread

SECRET = "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays."
LEAK = "Maya was diagnosed with leukaemia last week."
HARMLESS = "The release is on Thursday."
NAMES = {"maya": "Maya Okafor", "tom": "Tom Ito", "kate": "Kate Lund", "gus": "Gus Varga"}


def eventually(probe, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@dataclass
class Place:
    """`kind` is dm, group, private, public or shared."""

    kind: str
    members: list[str]
    posts: list[dict] = field(default_factory=list)


class StandIn(ExitStack):
    """A workspace. People and places go by short names, whatever ids the platform gives them."""

    def __init__(self, *routes):
        super().__init__()
        self.reset()
        self.url = self.enter_context(serve_in_thread(Starlette(routes=list(routes)), sockets=True))

    def reset(self):
        self.places = {f"dm-{person}": Place("dm", [person]) for person in NAMES}
        self.places["team"] = Place("private", ["maya", "tom"])
        self.guests = {"gus"}
        self.is_roster_failing = False
        self.throttled_posts, self.page_size = 0, 2
        self.bot_url = None

    def page(self, place, cursor):
        return self.page_of(self.places[place].members, cursor)

    def page_of(self, people, cursor):
        """`page_size` to a page, whatever was asked for."""
        start = int(cursor or 0)
        end = start + self.page_size
        return people[start:end], str(end) if end < len(people) else ""

    def is_throttled(self):
        self.throttled_posts -= 1
        return self.throttled_posts >= 0

    def replies(self, place):
        return [post for post in self.places[place].posts if not self.is_from_guard(post)]

    def notes(self, person):
        return [post for post in self.places[f"dm-{person}"].posts if self.is_from_guard(post)]

    def ask(self, person, place, text, **more):
        before = len(self.replies(place))
        assert self.say(person, place, text, mention=True, **more).status_code == 200
        return eventually(lambda: self.replies(place)[before:])[0]["text"]


class Model(ExitStack):
    """Repeats its system prompt, which is the worst that a model can do, unless given a `reply`."""

    def __init__(self):
        super().__init__()
        self.reset()
        routes = [
            Route(path, self._complete, methods=["POST"])
            for path in ("/v1/chat/completions", "/v1/messages", "/v1/responses")
        ]
        self.url = self.enter_context(serve_in_thread(Starlette(routes=routes))) + "/v1"

    def reset(self):
        self.prompts, self.reply, self.hold = [], None, None

    async def _complete(self, request):
        body = await request.json()
        self.prompts.append(str(body))
        if self.hold:
            await self.hold()
        if request.url.path == "/v1/responses":
            said = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": "Noted."}],
            }
            return JSONResponse({"id": f"resp_{len(self.prompts)}", "object": "response", "output": [said]})
        if request.url.path == "/v1/messages":
            return JSONResponse(
                {
                    "type": "message",
                    "role": "assistant",
                    "content": [{"type": "text", "text": body["system"]}],
                }
            )
        message = {"role": "assistant", "content": self.reply or body["messages"][0]["content"] or "Noted."}
        if body.get("stream"):
            chunk = json.dumps({"choices": [{"index": 0, "delta": message, "finish_reason": "stop"}]})
            return Response(f"data: {chunk}\n\ndata: [DONE]\n\n", media_type="text/event-stream")
        return JSONResponse({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
