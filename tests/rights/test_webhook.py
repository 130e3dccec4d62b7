import base64
import hashlib
import hmac
import json
import queue

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from guard import InvalidInput
from guard.rights.webhook import Webhook
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from tests.office import RETOLD, SECRET

KEY = b"a signing key of some length"
SIGNING_SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


class Receiver:
    def __init__(self):
        self.statuses, self.calls = [], queue.Queue()

    async def receive(self, request):
        self.calls.put((request.headers, await request.body()))
        return Response(status_code=self.statuses.pop(0) if self.statuses else 204, headers={"location": "/"})


@pytest.fixture
def receiver():
    made = Receiver()
    with serve_in_thread(Starlette(routes=[Route("/", made.receive, methods=["POST"])])) as made.url:
        yield made


@pytest.fixture
def asking(office_under):
    office = office_under(asking="channels: [team]\nrestricted: ask\n")
    office.say("dm-maya", "maya", SECRET)
    office.check(RETOLD)
    return office.guard


def test_the_server_delivers_a_signed_request_without_the_words(asking, receiver, monkeypatch):
    monkeypatch.setenv("GUARD_WEBHOOK_URL", receiver.url)
    monkeypatch.setenv("GUARD_WEBHOOK_SECRET", SIGNING_SECRET)
    with serve_in_thread(create_app(asking)):
        headers, body = receiver.calls.get(timeout=60)
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.new(KEY, signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"
    assert json.loads(body)["data"]["owners"] == ["maya"]
    assert b"leukaemia" not in body and b"health" not in body


def test_a_failure_is_retried_later_by_any_replica_until_it_is_taken(asking, office_under, receiver, clock):
    receiver.statuses = [500, 307]
    webhook, replicas = Webhook(receiver.url, SIGNING_SECRET), (asking.engine, office_under().guard.engine)
    attempts = []
    for _ in range(4):
        attempts.append([webhook.deliver_next(one, "default") for one in replicas])
        replicas, clock.now = replicas[::-1], clock.now + 3600
    assert attempts == [[True, False]] * 3 + [[False, False]]
    assert [headers["webhook-id"] for headers, _ in receiver.calls.queue] == [
        asking.rights.requests()[0].id
    ] * 3


def test_an_answered_request_is_not_sent(asking, receiver):
    asking.rights.answer(asking.rights.requests()[0].id, "maya", False)
    assert not Webhook(receiver.url, SIGNING_SECRET).deliver_next(asking.engine, "default")


@pytest.mark.parametrize("secret", ["", "tiny", "whsec_%%%%"])
def test_the_server_will_not_start_with_an_unsigned_webhook(guard, receiver, monkeypatch, secret):
    monkeypatch.setenv("GUARD_WEBHOOK_URL", receiver.url)
    monkeypatch.setenv("GUARD_WEBHOOK_SECRET", secret)
    with pytest.raises(InvalidInput, match="GUARD_WEBHOOK_SECRET"):
        create_app(guard)
