"""Many calls at once."""

import asyncio
import json

import aiohttp
import pytest

from tests.server.clients import Prompt
from tests.server.formats import Answer, frames
from tests.server.office import Office
from tests.server.provider import streamed

STREAMS = 200


def test_concurrent_streams_in_several_workspaces_never_cross(http, provider, clients):
    emails = [
        f"{name}{number}@example.com" for number, name in enumerate(("heron", "otter", "lynx", "puffin"), 71)
    ]
    offices = [Office(http, [f"My personal email is {email}."]) for email in emails]
    apis = [clients[name] for name in ("Chat", "Responses", "Messages")]
    all_open = asyncio.Event()

    async def interleaved(call):
        if len(provider.calls) == STREAMS:
            all_open.set()
        await all_open.wait()
        number = int(call.body["model"])
        answer = Answer(f"Ticket {number} is closed. Write to {emails[number % 4]} today.", step=15)
        for frame in frames(call.events(answer)):
            yield frame
            await asyncio.sleep(0)

    async def ask(session, number):
        api, office = apis[number % 3], offices[number % 4]
        headers = office.headers("dm-maya", "maya") if number % 5 == 0 else office.headers()
        body = api.request(Prompt()) | {"stream": True, "model": str(number)}
        async with session.post(api.path, json=body, headers=headers) as response:
            return await response.text()

    async def ask_all():
        async with aiohttp.ClientSession(
            str(http.base_url), connector=aiohttp.TCPConnector(limit=0)
        ) as session:
            return await asyncio.gather(*(ask(session, number) for number in range(STREAMS)))

    provider.respond = lambda call: streamed(interleaved(call))
    for number, text in enumerate(asyncio.run(ask_all())):
        assert text.count("Ticket") == text.count(f"Ticket {number} is closed.") > 0
        assert [email for email in emails if email in text] == (
            [emails[number % 4]] if number % 5 == 0 else []
        )


@pytest.mark.parametrize(
    ("limit", "status", "others"), [("max_requests", 503, 503), ("max_workspace_requests", 429, 200)]
)
def test_overload_is_refused_at_once(proxy_with, provider, limit, status, others):
    http = proxy_with(**{limit: 1})
    busy, other = Office(http), Office(http)

    async def endless():
        await asyncio.sleep(300)
        yield b""

    provider.respond = lambda call: streamed(endless())
    body = json.dumps({"messages": [{"role": "user", "content": "Hello."}], "stream": True})
    with http.stream("POST", "/v1/chat/completions", content=body, headers=busy.headers()):
        refusal = busy.check("Hello.")
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (status, "1")
        assert other.check("Hello.").status_code == others
        assert http.get("/readyz").status_code == 200
    assert any(busy.check("Hello.").status_code == 200 for _ in range(5000))
