import subprocess
import sys

import pytest
from starlette.responses import JSONResponse, PlainTextResponse

from guard import InvalidInput, Unavailable
from guard.client import Client
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings

SECRET = "I was diagnosed with leukaemia last week."
EVENTS = [
    {"type": "person", "id": "maya", "name": "Maya Okafor"},
    {"type": "person", "id": "tom", "name": "Tom Ito"},
    {"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]},
    {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
    {"type": "message", "id": "1", "channel": "dm", "speaker": "maya", "text": SECRET},
]
TEAM = {"channel": "team", "speaker": "tom"}


@pytest.fixture
def url(guard):
    with serve_in_thread(create_app(guard, Settings(api_key="key"))) as url:
        yield url


@pytest.fixture(params=["in-process", "http"])
def client(request, guard):
    target = request.getfixturevalue("url") if request.param == "http" else guard
    with Client(target, key="key", workspace="café") as client:
        assert client.record(EVENTS) == len(EVENTS)
        yield client


def test_checks_and_minimises_for_the_audience(client):
    decision = client.check(SECRET, **TEAM)
    assert (decision.action, decision.findings[0].subject) == ("block", "maya")
    assert client.minimise(SECRET, **TEAM).text == ""
    assert client.check(SECRET, **TEAM, audience=["maya"]).text == SECRET
    assert client.check(SECRET, channel="dm", speaker="maya", audience=[]).action == "block"


def test_consent_and_forgetting(client):
    [request] = client.open_requests(client.check(SECRET, **TEAM).id)
    assert client.requests("maya") == [request] and request.text == SECRET
    assert "leukaemia" not in repr(request)
    assert client.answer(request.id, "maya", True).status == "allowed"
    assert client.check(SECRET, **TEAM).action == "allow"
    [told] = client.told_by("maya")
    assert client.forget("maya", [told.id]) == 1
    assert client.told_by("maya") == []


def test_bad_input_has_the_same_code_wherever_the_guard_is(client):
    with pytest.raises(InvalidInput) as refusal:
        client.in_workspace("other").check("Hello", **TEAM)
    assert refusal.value.code == "unknown_channel"
    with pytest.raises(InvalidInput, match="surrogate"):
        client.check("\ud83d", **TEAM)


def test_a_wrong_key_or_path_is_no_fault_of_the_input(url):
    for client in (Client(url, key="wrong"), Client(f"{url}/elsewhere", key="key")):
        with client, pytest.raises(Unavailable):
            client.record(EVENTS)


@pytest.mark.parametrize(
    "answer", [PlainTextResponse("Welcome"), JSONResponse({"text": SECRET}), JSONResponse([])]
)
def test_an_answer_that_is_not_a_guards_releases_nothing(answer):
    async def server(scope, receive, send):
        if scope["type"] == "http":
            await answer(scope, receive, send)

    with serve_in_thread(server) as url, Client(url) as client, pytest.raises(Unavailable) as failure:
        client.check(SECRET, **TEAM)
    assert "leukaemia" not in str(failure.value)


def test_a_bot_with_a_remote_guard_loads_no_model_library():
    program = "import sys, guard.chat.slack.middleware; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
