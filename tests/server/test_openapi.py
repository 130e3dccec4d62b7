import re

import httpx
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from guard.server.app import ROUTES, create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings

LEAK = "Maya was diagnosed with leukaemia."
EVENTS = [
    {"type": "person", "id": "maya", "name": "Maya Okafor"},
    {"type": "person", "id": "tom", "roles": ["hr"], "at": 1700000000},
    {"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]},
    {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"], "policy": None},
    {
        "type": "message",
        "id": "1",
        "channel": "dm",
        "speaker": "maya",
        "text": "I was diagnosed with leukaemia.",
    },
]


@pytest.fixture
def http(guard):
    app = create_app(guard, Settings(api_key="key", admin_key="admin"))
    with serve_in_thread(app) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


@pytest.fixture
def document(http):
    return http.get("/openapi.json").json()


def operations(document):
    return {(method, path): one for path, item in document["paths"].items() for method, one in item.items()}


def test_it_is_valid_and_names_every_route_but_the_consoles(document):
    validate(document)
    served = {(method.lower(), route.path) for route in ROUTES for method in route.methods - {"HEAD"}}
    assert set(operations(document)) == {one for one in served if not one[1].startswith("/console")}


def test_each_route_asks_for_the_key_that_it_says(http, document):
    for (method, path), operation in operations(document).items():
        answer = http.request(method, re.sub(r"\{\w+\}", "x", path))
        named = [name for option in operation["security"] for name in option]
        code = answer.json().get("error", {}).get("code")
        assert named == {"invalid_guard_key": ["key"], "invalid_admin_key": ["adminKey"], None: []}[code], (
            path
        )


def test_real_requests_and_answers_fit_their_schemas(http, document):
    def fits(value, content):
        schema = content["application/json"]["schema"] | {"components": document["components"]}
        return Draft202012Validator(schema).is_valid(value)

    def call(method, path, request_id="", is_good=True, **fields):
        operation = document["paths"][f"/guard/v1/{path}"][method]
        if method == "post":
            assert fits(fields, operation["requestBody"]["content"]) == is_good, path
        else:
            query = {one["name"]: one["required"] for one in operation["parameters"] if one["in"] == "query"}
            assert {name for name in query if query[name]} <= fields.keys() <= query.keys(), path
        answer = http.request(
            method,
            f"/guard/v1/{path}".format(request_id=request_id),
            headers={"X-Guard-Key": "key", "X-Guard-Admin-Key": "admin"},
            **{"json" if method == "post" else "params": fields},
        )
        assert answer.is_success == is_good, answer.text
        assert fits(answer.json(), operation["responses"]["200" if is_good else "default"]["content"]), path
        return answer.json()

    where = {"channel": "team", "speaker": "tom", "text": LEAK}
    call("post", "events", events=EVENTS)
    call("post", "events", is_good=False, events=[{"type": "join", "channel": "team"}])
    call("post", "check", is_good=False, audiance=["tom"], **where)
    call("post", "minimise", **where)
    [request] = call("post", "requests", decision=call("post", "check", **where)["decision"])["requests"]
    assert call("get", "requests", owner="maya")["requests"] and call("get", "admin/requests")["requests"]
    call("post", "requests/{request_id}/answer", request["id"], person="maya", allow=True)
    scope = {"person": "maya", "disclosure": request["disclosure"], "people": ["tom"]}
    call("post", "grant", expires="2999-01-01T00:00:00Z", **scope)
    assert call("get", "told", person="maya")["disclosures"][0]["grants"]
    call("post", "revoke", **scope)
    call("post", "admin/reveal", disclosure=request["disclosure"])
    call("post", "admin/corrections", channel="dm", message="1", verdict="personal")
    assert call("get", "admin/corrections")["corrections"]
    call("get", "admin/audit", limit=5)
    call("get", "admin/export", person="maya")
    call("post", "admin/expire")
    for path in ("forget", "admin/erase", "admin/purge"):
        call("post", path, person="maya")
