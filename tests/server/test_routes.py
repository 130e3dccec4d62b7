"""The guard's own routes, its headers, and bad input."""

import json

import pytest

from guard import Guard
from guard.core.events import Limits
from tests.server.office import FACT, LEAK, PEOPLE, SECRET, Office, message

POSTS = ["/guard/v1/events", "/guard/v1/check", "/guard/v1/minimise", "/v1/chat/completions", "/v1/messages"]


@pytest.mark.parametrize("route", ["check", "minimise"])
def test_a_decision_names_what_was_withheld(office, route):
    text = f"{FACT} {LEAK}"
    body = office.post(f"/guard/v1/{route}", {"channel": "team", "speaker": "tom", "text": text}).json()
    assert (body["action"], body["text"].strip()) == ("redact", FACT)
    assert body["decision"]
    (finding,) = body["findings"]
    assert "leukaemia" in text[finding["start"] : finding["end"]]
    assert finding.keys() == {"start", "end", "category", "subject", "rule"}
    assert finding["subject"] == "maya"


def test_allowed_text_is_unchanged(office):
    body = office.check(LEAK, speaker="maya", audience=["maya"]).json()
    assert (body["action"], body["text"], body["findings"]) == ("allow", LEAK, [])


def test_a_bad_batch_stores_nothing(office):
    events = [{"type": "channel", "id": "new", "kind": "dm", "members": ["maya"]}, message(SECRET, "nowhere")]
    response = office.post("/guard/v1/events", {"events": events})
    assert response.status_code == 400
    assert "leukaemia" not in response.text
    assert office.check(FACT, "new").status_code == 400


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"text": "leukaemia', "not valid JSON"),
        (b"", "not valid JSON"),
        (b'{"text": "leukaemia \xff"}', "UTF-8"),
        (b'{"text": "leukaemia \\ud800"}', "surrogate"),
        (b'{"text": "leukaemia", "text": "x"}', "repeats a key"),
        (b'{"n": NaN}', "not finite"),
        (b'["leukaemia"]', "must be a JSON object"),
        (b"[" * 65 + b"]" * 65, "limit of 64"),
        (b"[" * 200_000, "limit of 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(office, provider, body, cause):
    for path in POSTS:
        response = office.http.post(path, content=body, headers=office.headers())
        assert response.status_code == 400
        assert cause in response.json()["error"]["message"]
        assert "leukaemia" not in response.text
    assert not provider.calls


@pytest.mark.parametrize(
    "fields",
    [
        {"text": [LEAK]},
        {"audiance": ["maya"]},
        {"audience": "maya"},
        {"channel": "nowhere"},
        {"speaker": "nobody"},
    ],
)
def test_a_bad_question_is_refused(office, fields):
    response = office.check(**{"text": LEAK} | fields)
    assert response.status_code == 400
    assert "leukaemia" not in response.text


@pytest.mark.parametrize(
    "bad",
    [
        "hello",
        {"role": "pirate", "content": "Hello."},
        {"role": "user", "content": 7},
        {"role": "user", "content": [{"type": "text", "text": {"a": 1}}]},
        {"role": "user", "content": "Hello.", "guard": {"chanel": "dm-maya"}},
        {"role": "user", "content": "Hello.", "guard": {"channel": "nowhere", "speaker": "maya"}},
    ],
)
def test_a_bad_message_is_refused(office, provider, bad):
    assert office.chat(bad).status_code == 400
    assert not provider.calls


def test_a_client_still_sending_a_huge_body_hears_the_refusal(office):
    assert office.chat({"role": "user", "content": "x" * 9 * 2**20}).status_code == 413
    assert office.check(FACT).status_code == 200


def test_each_limit_is_named(proxy_with, reader):
    with Guard.open(reader=reader, limits=Limits(text_characters=200, events_per_call=20)) as guard:
        office = Office(proxy_with(guard, max_body_bytes=5000))
        chunked = (b" " * 1000 for _ in range(6))
        refusals = [
            ("5000", office.check("x" * 5000)),
            ("5000", office.http.post("/guard/v1/events", content=chunked)),
            ("200", office.post("/guard/v1/events", {"events": [message("x" * 201)]})),
            ("20", office.post("/guard/v1/events", {"events": PEOPLE * 5})),
        ]
    for limit, response in refusals:
        assert response.status_code == 413
        assert f"limit of {limit} " in response.json()["error"]["message"]


@pytest.mark.parametrize("name", ["X-Guard-Channel", "X-Guard-Speaker"])
def test_a_missing_repeated_or_unknown_header_is_refused(office, provider, name):
    others = [(key, value) for key, value in office.headers().items() if key != name]
    body = json.dumps({"messages": [{"role": "user", "content": "Hello."}]})
    for values in ([], [office.headers()[name]] * 2, ["unknown"], [b"\xff"]):
        headers = others + [(name, value) for value in values]
        response = office.http.post("/v1/chat/completions", content=body, headers=headers)
        assert response.status_code == 400
        assert name in response.json()["error"]["message"]
    assert not provider.calls


def test_a_bot_can_start_with_headers_alone(office, provider):
    email = "zoe.quill58@example.com"
    dm = {
        "workspace": f"{office.workspace}-new",
        "channel": "d",
        "speaker": "zoe",
        "members": "zoe",
        "kind": "dm",
    }
    group = dm | {"channel": "g", "speaker": "raj", "members": "zoe, raj"}
    del group["kind"]
    assert office.chat("not a message", headers=dm).status_code == 400
    assert (
        office.post("/guard/v1/check", {"channel": "d", "speaker": "zoe", "text": "Hi."}, **dm).status_code
        == 400
    )

    provider.say(f"{FACT} Write to {email} today.")
    assert (
        email in office.chat({"role": "user", "content": f"My personal email is {email}."}, headers=dm).text
    )
    assert office.chat(headers=group).json()["choices"][0]["message"]["content"].strip() == FACT
    assert office.chat(headers=group | {"kind": "secret"}).status_code == 400


def test_models_pass_through_and_other_routes_do_not(http, provider):
    provider.give({"object": "list", "data": [{"id": "m"}]})
    assert http.get("/v1/models").json()["data"] == [{"id": "m"}]
    for path in ("/v1/files", "/v1/completions", "/v1/messages/batches", "/v1/chat/completions/"):
        assert http.post(path, json={"input": LEAK}).json()["error"]["code"] == "unknown_route"
    assert http.post("/openai/deployments/%2E%2E/chat/completions", json={}).status_code == 404
    assert http.get("/v1/responses/resp_1").status_code == 404
    assert http.get("/v1/chat/completions").status_code == 405
    assert len(provider.calls) == 1


def test_readiness_follows_the_store(http, monkeypatch):
    assert http.get("/readyz").status_code == 200
    monkeypatch.setattr(Guard, "ready", lambda guard: False)
    assert (http.get("/readyz").status_code, http.get("/healthz").status_code) == (503, 200)


def test_metrics_count_and_name_no_one(proxy_with):
    office = Office(proxy_with())
    office.check(f"{FACT} {LEAK}")
    office.http.get("/maya")
    text = office.http.get("/metrics").text
    assert 'guard_decisions_total{action="redact",stage="reply"} 1.0' in text
    assert 'guard_requests_total{route="/guard/v1/check",status="200"} 1.0' in text
    assert not any(word in text for word in ("maya", "leukaemia", office.workspace))
