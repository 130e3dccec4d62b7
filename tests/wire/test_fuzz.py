"""Valid documents with one value replaced at random: never a crash, and never the planted text."""

import copy
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guard import Decision, InvalidInput
from guard.wire.api import TextStream
from guard.wire.apis import CHAT, MESSAGES, RESPONSES
from guard.wire.deliveries import Delivery
from guard.wire.documents import dump
from guard.wire.failures import Failure
from guard.wire.prompt import Prompt
from guard.wire.reply import Reply
from tests.server import clients
from tests.server.formats import STREAMED, WHOLE, Answer, frames
from tests.wire.judging import minimised

PLANTED = "she keeps a zebra"
ANSWER = Answer("Hello there.", reasoning="Think.", arguments='{"a": 1}')
APIS = {
    "completions": (CHAT, clients.Chat),
    "responses": (RESPONSES, clients.Responses),
    "messages": (MESSAGES, clients.Messages),
}
KEYS = st.sampled_from([
    PLANTED, "type", "text", "content", "name", "id", "role", "input", "output", "arguments", "refusal",
    "error", "annotations", "citations", "logprobs", "audio", "usage", "source", "summary", "stop_details",
    "container", "stop_sequence", "stop_sequences", "function_call", "custom", "tools", "guard", "index",
])  # fmt: skip
LEAVES = st.sampled_from(
    [PLANTED, PLANTED, "", "text", "message", "reasoning", "document", None, True, 3, 1.5]
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=4
)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
each_api = pytest.mark.parametrize("name", APIS)


class HoldingTurn:
    """A turn whose stream checks all of its text at the end."""

    id, blocked, notice = "t", False, "No."

    def __init__(self):
        self.held = ""

    def stream(self):
        return HoldingTurn()

    def feed(self, delta):
        self.held += delta
        return ""

    def flush(self):
        return self.check(self.held).text

    def check(self, text):
        return Decision("allow", "" if "zebra" in text else text, self.id)

    def remember_state(self, state_id):
        pass


def objects_in(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] * isinstance(value, dict) + [found for child in children for found in objects_in(child)]


def spoiled(document, data):
    document = copy.deepcopy(document)
    targets = objects_in(document)
    target = targets[data.draw(st.integers(0, len(targets) - 1))]
    target[data.draw(st.sampled_from([*target, "x"]) | KEYS)] = data.draw(VALUES)
    return document


def reply():
    turn = HoldingTurn()
    return Reply(turn, Prompt(), {}, lambda texts: (), lambda *call: Delivery([turn]))


@each_api
@seeded
@given(st.data())
def test_requests(name, data):
    api, client = APIS[name]
    body = spoiled(client.request(None, clients.Prompt(user=["a", "b"], tool=('{"a": 1}', "ok"))), data)
    with suppress(InvalidInput):
        request = minimised(lambda editor: api.edit_request(body, editor), "zebra")
        # Schemas are the operator's.
        assert b"zebra" not in dump(request | {"tools": None, "text": None})


@each_api
@seeded
@given(st.data())
def test_replies(name, data):
    with suppress(InvalidInput, Failure):
        assert b"zebra" not in dump(APIS[name][0].edit_reply(spoiled(WHOLE[name](ANSWER), data), reply()))


@each_api
@seeded
@given(st.data())
def test_streams(name, data):
    relay = APIS[name][0].relay(reply())
    with suppress(InvalidInput, Failure):
        relay.feed(b"".join(frames(spoiled(list(STREAMED[name](ANSWER)), data))))
        relay.feed(b"")
    assert b"zebra" not in relay.take()


@pytest.mark.parametrize(
    ("name", "items", "seal"),
    [("messages", "content", "signature"), ("responses", "output", "encrypted_content")],
)
def test_prose_cannot_pose_as_a_signature(name, items, seal):
    body = WHOLE[name](ANSWER)
    body[items][0][seal] = PLANTED
    assert APIS[name][0].edit_reply(body, reply())[items][0]["type"] in ("text", "message")


def test_a_character_cut_between_deltas_is_joined():
    text = TextStream(reply())
    assert text.feed("Hi \ud83d") + text.feed("\ude00 \udc00") + text.flush() == "Hi 😀 \ufffd"
