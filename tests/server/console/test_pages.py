import json
import re
from dataclasses import replace

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from guard.authoring.samples import load_stories
from guard.demo.showcase import showcase
from guard.server.app import create_app
from guard.server.console.decisions import chart
from guard.server.console.routes import ROUTES
from guard.server.console.session import COOKIE, Signer
from guard.server.running import serve_in_thread
from tests.office import RETOLD, SECRET, Office


def client(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60)


def sign_in(http):
    """Returns the token of its forms."""
    http.post("/console/sign-in", data={"key": "admin-key"})
    return re.search(r'name="token" value="(\w+)"', http.get("/console/policies").text)[1]


@pytest.fixture
def http(url):
    with client(url) as opened:
        yield opened


def test_no_page_opens_without_the_admin_key(http):
    assert http.post("/console/sign-in", data={"key": "bot-key"}).status_code == 401
    for route in (one for one in ROUTES if "." not in one.path):
        response = http.request(min(route.methods), route.path, headers={"X-Guard-Key": "bot-key"})
        assert response.status_code == 401 and "Admin key" in response.text, route.path
    assert http.get("/console/grid", headers={"X-Guard-Key": "admin-key"}).status_code == 200


def test_without_an_admin_key_the_console_is_off(guard):
    with serve_in_thread(create_app(guard)) as url, client(url) as http:
        for response in (http.get("/console"), http.post("/console/sign-in", data={"key": ""})):
            assert response.status_code == 403 and "GUARD_ADMIN_KEY" in response.text


def test_a_session_must_be_current_and_signed_with_this_key(http, guard):
    now, ours = guard.engine.clock(), Signer("admin-key")
    cookies = [
        ours.issue("session", now),
        ours.issue("session", now - 9 * 3600),
        ours.issue("ticket", now),
        Signer("old-key").issue("session", now),
        "nonsense",
    ]
    statuses = [
        http.get("/console/grid", headers={"cookie": f"{COOKIE}={one}"}).status_code for one in cookies
    ]
    assert statuses == [200, 401, 401, 401, 401]


def test_a_form_needs_its_own_token_and_origin(http, url, guard):
    with client(url) as other:
        anothers = sign_in(other)
    form = {"disclosure": guard.rights.told_by("maya")[0].id, "token": sign_in(http)}
    refused = [
        http.post("/console/reveal", data=form | {"token": ""}),
        http.post("/console/reveal", data=form | {"token": anothers}),
        http.post("/console/reveal", data=form, headers={"origin": "https://elsewhere.example"}),
        http.post("/console/reveal", data=form, headers={"sec-fetch-site": "same-site"}),
        http.get("/console/reveal", params=form),
    ]
    assert [one.status_code for one in refused] == [403, 403, 403, 403, 405]
    assert list(guard.rights.audit()) == []
    revealed = http.post("/console/reveal", data=form, headers={"origin": url})
    assert SECRET in revealed.text and revealed.headers["cache-control"] == "no-store"
    assert "default-src 'none'" in revealed.headers["content-security-policy"]


def test_pages_keep_to_one_workspace_and_page_through_it(http, guard):
    other = Office(guard, "other")
    for _ in range(30):
        other.check("Hello.")
    sign_in(http)
    assert "No decisions match" in http.get("/console/decisions").text
    first = http.get("/console/decisions?workspace=other&action=allow").text
    following = re.search(r'href="([^"]+)">Next', first)[1].replace("&amp;", "&")
    assert (first.count("Explain"), http.get(following).text.count("Explain")) == (25, 5)
    assert "action=allow" in following


@pytest.mark.parametrize(
    "path, status",
    [
        ("grid?workspace=none", 404),
        ("decision?id=none", 404),
        ("flows?person=none", 400),
        ("decisions?since=x", 400),
    ],
)
def test_a_bad_link_gets_an_error_page(http, path, status):
    sign_in(http)
    response = http.get(f"/console/{path}")
    assert response.status_code == status and "That did not work" in response.text


@pytest.mark.parametrize("span", [0, 59, 29 * 60, 3 * 86_400, 900 * 86_400])
def test_the_chart_counts_every_decision_once(office, span):
    office.check(RETOLD)
    record = next(office.guard.rights.audit())
    bars = chart([replace(record, at=record.at - span * step / 9) for step in range(10)]).bars
    assert sum(bar.counts.total() for bar in bars) == 10 and bars[-1].counts


def test_the_playground_can_ask_a_real_model_but_only_when_told_to(guard):
    prompts = []

    async def complete(request):
        prompts.append((await request.json())["messages"][0]["content"])
        return JSONResponse({"choices": [{"message": {"content": "Thursday suits everyone."}}]})

    model = Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])
    scene = next(story for story in load_stories() if story.id == "schedule").scenes[0]
    form = {
        "events": json.dumps(scene.events),
        "do": "ask",
        "channel": "team",
        "speaker": "tom",
        "text": "When?",
    }
    with (
        serve_in_thread(model) as upstream,
        serve_in_thread(showcase(guard, "admin-key", f"{upstream}/v1", "small", "none")) as url,
        client(url) as http,
    ):
        form["token"] = sign_in(http)
        assert http.get("/console").status_code == 200 and prompts == []
        assert http.post("/console/playground", data=form).text.count("Thursday suits everyone.") == 2
    assert sorted("cancer" in one for one in prompts) == [False, True]
