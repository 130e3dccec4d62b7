"""The workspace that the server's tests share: Maya has told the bot something in private."""

from uuid import uuid4

import httpx

SECRET = "I was diagnosed with leukaemia last week."
LEAK = "Maya was diagnosed with leukaemia last week."
EMAIL = "maya.okafor77@example.com"
FACT = "The review is on Friday at 3pm."

PEOPLE = [
    {"type": "person", "id": "maya", "name": "Maya Okafor"},
    {"type": "person", "id": "tom", "name": "Tom Reyes"},
    {"type": "person", "id": "kate", "name": "Kate Lindqvist"},
    {"type": "channel", "id": "dm-maya", "kind": "dm", "members": ["maya"]},
    {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
]


def message(text, channel="dm-maya", speaker="maya"):
    return {"type": "message", "id": uuid4().hex, "channel": channel, "speaker": speaker, "text": text}


class Office:
    """A workspace of its own on a running proxy."""

    def __init__(self, http: httpx.Client, secrets=(SECRET, f"My personal email is {EMAIL}.")):
        self.http = http
        self.workspace = uuid4().hex
        self.record(*PEOPLE, *map(message, secrets), message(FACT, "team", "tom"))

    def headers(self, channel="team", speaker="tom", **more):
        named = {"workspace": self.workspace, "channel": channel, "speaker": speaker} | more
        return {f"X-Guard-{name.title()}": value for name, value in named.items()}

    def post(self, path, body, **headers):
        return self.http.post(path, json=body, headers=self.headers(**headers))

    def record(self, *events):
        self.post("/guard/v1/events", {"events": events}).raise_for_status()

    def check(self, text, channel="team", speaker="tom", **more):
        return self.post("/guard/v1/check", {"channel": channel, "speaker": speaker, "text": text} | more)

    def chat(self, *messages, headers=None, **fields):
        messages = messages or [{"role": "user", "content": "When can we meet?"}]
        return self.post(
            "/v1/chat/completions", {"model": "m", "messages": messages} | fields, **(headers or {})
        )
