"""Keys, and what stands in for one on loopback."""

import pytest
from starlette.routing import Route

from guard import InvalidInput
from guard.server import app
from guard.server.access import require_admin_key
from guard.server.errors import json_response
from guard.server.settings import load_settings

EVENTS = {"url": "/guard/v1/events", "json": {"events": []}}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "guard.example"},
        {"Host": "localhost.guard.example"},
        {"Host": "guard.example@localhost"},
        {"Origin": "https://guard.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_a_key_foreign_hosts_and_origins_are_refused(http, headers):
    assert http.post(**EVENTS, headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_a_key_loopback_is_served(http, host):
    assert http.post(**EVENTS, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_with_a_key_every_route_but_the_probes_needs_it(proxy_with, provider):
    http = proxy_with(api_key="bot-key", admin_key="admin-key")
    for route in (*app.routes.ROUTES, *app.proxy.ROUTES):
        method, path = "POST" if "POST" in route.methods else "GET", route.path.format(deployment="m")
        for headers in ({}, {"X-Guard-Key": "admin-key"}):
            expected = 200 if path in ("/healthz", "/readyz") else 401
            assert http.request(method, path, headers=headers).status_code == expected, path
    assert not provider.calls
    assert http.post(**EVENTS, headers={"X-Guard-Key": "bot-key", "Host": "guard.example"}).status_code == 200


def test_the_admin_key_is_separate(proxy_with, monkeypatch):
    async def private(request):
        require_admin_key(request)
        return json_response({})

    monkeypatch.setattr(app, "ROUTES", [Route("/private", private)])
    assert proxy_with().get("/private").status_code == 403
    http = proxy_with(api_key="bot-key", admin_key="admin-key")
    statuses = [
        http.get("/private", headers={"X-Guard-Key": key}).status_code for key in ("bot-key", "admin-key")
    ]
    assert statuses == [401, 200]
    with pytest.raises(InvalidInput, match="must differ"):
        proxy_with(api_key="same", admin_key="same")


def test_settings_come_from_the_environment_and_hide_keys(monkeypatch):
    monkeypatch.setenv("GUARD_HOSTED_TOOLS", "web_search, mcp")
    monkeypatch.setenv("GUARD_API_KEY", "bot-key")
    settings = load_settings(port=9, upstream=None)
    assert (settings.hosted_tools, settings.api_key, settings.port) == (("web_search", "mcp"), "bot-key", 9)
    assert "bot-key" not in repr(settings)
    with pytest.raises(InvalidInput, match="GUARD_UPSTREAM") as raised:
        load_settings(upstream="https://me:hunter2@provider.example/v1")
    assert "hunter2" not in str(raised.value)
