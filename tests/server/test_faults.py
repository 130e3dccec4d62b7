"""Upstreams, clients and parts of the guard that fail."""

import asyncio
import socket
import threading

import pytest
from starlette.responses import PlainTextResponse, RedirectResponse

from guard import Unavailable
from guard.turn import Turn
from tests.server.clients import ERRORS, Prompt
from tests.server.formats import Answer, frames
from tests.server.office import FACT, LEAK, Office
from tests.server.provider import streamed

PATIENCE = 60


def opening(call, text=f"{FACT} Lunch is at noon. Maya was diagnosed with leuk"):
    """A stream's events, up to its last piece of text."""
    events = call.events(Answer(text, step=1000))
    last = next(position for position, event in enumerate(events) if text in str(event))
    return frames(events[: last + 1])


async def until(event):
    await asyncio.to_thread(event.wait, PATIENCE)


def open_stream(office, api):
    return office.http.stream(
        "POST", api.path, json=api.request(Prompt()) | {"stream": True}, headers=office.headers()
    )


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_an_upstream_error_keeps_its_shape_and_loses_its_secrets(api, stream, office, provider, status):
    error = {"message": f"Bad prompt: {LEAK}", "type": "some_error", "code": "some_code", "param": LEAK}
    provider.give({"error": error}, status, {"Retry-After": "7", "X-Debug": "leukaemia"})
    with pytest.raises(ERRORS) as raised:
        api.ask(Prompt(), office.headers(), stream)
    response = raised.value.response
    assert (response.status_code, response.headers["Retry-After"]) == (status, "7")
    assert response.json()["error"]["type"] == "some_error"
    assert (response.json().get("type") == "error") == (api.path == "/v1/messages")
    assert "leukaemia" not in response.text + str(response.headers)


@pytest.mark.parametrize(
    "response",
    [PlainTextResponse(LEAK), PlainTextResponse(f'{{"note": "{LEAK}"}}'), RedirectResponse("/v1/elsewhere")],
    ids=["not JSON", "another shape", "a redirect"],
)
def test_a_reply_that_cannot_be_read_is_not_released(api, office, provider, response):
    provider.respond = lambda call: response
    answer = office.post(api.path, api.request(Prompt()))
    assert (answer.status_code, len(provider.calls)) == (502, 1)
    assert "leukaemia" not in answer.text


@pytest.mark.parametrize(
    "ending", [b"", b"data: {broken\n\n", *frames([{"type": "error", "error": {"message": LEAK}}])]
)
def test_a_cut_stream_is_an_error_and_releases_no_half_sentence(api, office, provider, ending):
    provider.respond = lambda call: streamed([*opening(call), ending])
    with pytest.raises(ERRORS):
        api.ask(Prompt(), office.headers(), True)
    with open_stream(office, api) as response:
        text = response.read().decode()
    assert FACT in text
    assert "leuk" not in text


def test_a_slow_or_absent_upstream_is_reported(proxy_with, provider):
    async def never(scope, receive, send):
        await receive()

    provider.respond = lambda call: never
    assert Office(proxy_with(upstream_timeout=0.1)).chat().status_code == 504
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        office = Office(proxy_with(upstream=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))
        assert office.chat().json()["error"]["code"] == "upstream_unreachable"


def test_an_endless_reply_is_cut_off(proxy_with, provider):
    provider.say(FACT * 100)
    assert Office(proxy_with(max_reply_bytes=1000)).chat().json()["error"]["code"] == "upstream_too_large"


def test_sentences_flow_before_the_end_and_leaving_cancels_the_upstream(api, office, provider):
    cancelled = threading.Event()

    async def endless(call):
        try:
            yield b"".join(opening(call))
            await asyncio.sleep(PATIENCE * 3)
        finally:
            cancelled.set()

    provider.respond = lambda call: streamed(endless(call))
    with open_stream(office, api) as response:
        assert any(FACT in line for line in response.iter_lines())
        assert not cancelled.is_set()
    assert cancelled.wait(PATIENCE)


def test_leaving_before_any_answer_cancels_the_upstream(office, provider):
    arrived, cancelled = threading.Event(), threading.Event()

    async def thinking(scope, receive, send):
        arrived.set()
        await receive()
        cancelled.set()

    provider.respond = lambda call: thinking
    body = '{"messages": [{"role": "user", "content": "Hello."}]}'
    headers = office.headers() | {"Host": "localhost", "Content-Length": len(body)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection(("127.0.0.1", office.http.base_url.port)) as connection:
        connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n{body}".encode())
        assert arrived.wait(PATIENCE)
    assert cancelled.wait(PATIENCE)


def test_a_join_while_the_model_answers_governs_the_rest(api, office, provider):
    joined = threading.Event()
    office.record({"type": "channel", "id": "pair", "kind": "private", "members": ["maya"]})

    async def slowly(call):
        await until(joined)
        yield b"".join(frames(call.events(Answer(f"{FACT} {LEAK}"))))

    provider.respond = lambda call: streamed(slowly(call))
    body = api.request(Prompt()) | {"stream": True}
    with office.http.stream("POST", api.path, json=body, headers=office.headers("pair", "maya")) as response:
        office.record({"type": "join", "channel": "pair", "person": "tom"})
        joined.set()
        text = response.read().decode()
    assert FACT in text
    assert "leukaemia" not in text


@pytest.mark.parametrize(
    "error", [RuntimeError(LEAK), Unavailable("the store is away")], ids=["bug", "store"]
)
@pytest.mark.parametrize("steps", [["hear"], ["minimise"], ["check", "stream"]], ids=lambda steps: steps[0])
def test_a_failing_guard_releases_nothing(api, stream, office, provider, monkeypatch, caplog, steps, error):
    def fail(*args):
        raise error

    provider.say(LEAK)
    for step in steps:
        monkeypatch.setattr(Turn, step, fail)
    response = office.post(api.path, api.request(Prompt()) | {"stream": stream})
    assert '"error":{' in response.text
    assert bool(provider.calls) == ("check" in steps)
    assert "leukaemia" not in response.text + caplog.text
    assert caplog.text
