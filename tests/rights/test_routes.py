import time

import httpx
import pytest

from guard import InvalidInput
from guard.server.admin_settings import load_admin_settings
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from guard.server.settings import Settings
from tests.office import RETOLD, SECRET

ADMIN = {"X-Guard-Key": "admin-key"}


@pytest.fixture
def http(office):
    office.say("dm-maya", "maya", SECRET)
    with (
        serve_in_thread(create_app(office.guard, Settings(api_key="bot-key", admin_key="admin-key"))) as url,
        httpx.Client(
            base_url=f"{url}/guard/v1", headers={"X-Guard-Key": "bot-key"}, trust_env=False
        ) as client,
    ):
        client.timeout = 60
        yield client


def check(http, text=RETOLD):
    return http.post("/check", json={"channel": "team", "speaker": "tom", "text": text}).json()


def test_a_bot_runs_consent_with_its_own_key(http, clock):
    (request,) = http.post("/requests", json={"decision": check(http)["decision"]}).json()["requests"]
    assert http.get("/requests", params={"owner": "maya"}).json() == {"requests": [request]}
    assert http.get("/requests", headers={"X-Guard-Workspace": "other"}).json() == {"requests": []}
    answer = f"/requests/{request['id']}/answer"
    assert http.post(answer, json={"person": "tom", "allow": True}).status_code == 404
    assert http.post(answer, json={"person": "maya", "allow": "no"}).status_code == 400
    http.post(answer, json={"person": "maya", "allow": True, "expires": clock.now + 60})
    assert check(http)["action"] == "allow"

    (told,) = http.get("/told", params={"person": "maya"}).json()["disclosures"]
    assert (told["text"], told["grants"][0]["expires"]) == (SECRET, clock.now + 60)
    scope = {"disclosure": told["id"], "person": "maya", "channel": "team"}
    assert http.post("/revoke", json=scope).json() == {"revoked": 1}
    assert http.post("/grant", json=scope | {"expiry": "2031-01-01"}).status_code == 400
    assert check(http)["action"] == "block"
    assert (
        http.post("/grant", json=scope | {"expires": "2031-01-01T00:00"}).json()["expires"] == 1_924_992_000
    )
    assert http.post("/forget?channel=team", json={"person": "maya"}).status_code == 400
    assert http.post("/forget", json={"person": "maya"}).json() == {"forgotten": 1}


def test_every_route_needs_its_key(http, guard):
    routes = [one for one in create_app(guard).routes if one.path.startswith("/guard/v1/")]
    assert sum("/admin/" in one.path for one in routes) >= 8
    for route in routes:
        wrong = "bot-key" if "/admin/" in route.path else "nobody"
        path, method = route.path.removeprefix("/guard/v1"), min(route.methods)
        assert http.request(method, path, headers={"X-Guard-Key": wrong}).status_code == 401, path


def test_an_admin_reviews_reveals_and_audits(http, office):
    office.say("dm-kate", "kate", "Li is pregnant.")
    http.post("/requests", json={"decision": check(http, "Li is pregnant.")["decision"]})
    http.headers.update(ADMIN)
    (request,) = http.get("/admin/requests").json()["requests"]
    assert request["text"] is None and request["needs_admin"]
    assert (
        http.post("/admin/reveal", json={"disclosure": request["disclosure"]}).json()["text"]
        == "Li is pregnant."
    )
    assert (
        http.post(f"/admin/requests/{request['id']}/review", json={"allow": False}).json()["status"]
        == "declined"
    )
    records = http.get("/admin/audit", params={"stage": "admin"}).json()["records"]
    assert [one["action"] for one in records] == ["decline", "reveal"]
    table = http.get("/admin/audit", params={"format": "csv", "limit": 2})
    assert table.headers["content-type"].startswith("text/csv") and len(table.text.splitlines()) == 3
    assert len(http.get("/admin/audit", params={"format": "jsonl"}).text.splitlines()) == 3
    assert http.get("/admin/audit", params={"chanel": "team"}).status_code == 400


def test_an_admin_exports_erases_and_purges(http):
    http.headers.update(ADMIN)

    def exported():
        return [one["text"] for one in http.get("/admin/export?person=maya").json()["disclosures"]]

    assert exported() == [SECRET]
    assert http.post("/admin/expire").json() == {"expired": 0}
    assert http.post("/admin/erase", json={"person": "maya"}).json() == {"erased": 1}
    assert exported() == [None]
    assert http.post("/admin/purge", json={"person": "maya"}).json() == {"purged": 1}
    assert exported() == []


def test_the_server_applies_retention_by_itself(office_under, clock):
    office = office_under(brief="kinds: [dm]\nretention: 1d\n")
    office.say("dm-maya", "maya", SECRET)
    clock.now += 2 * 86_400
    assert office.guard.rights.told_by("maya")
    with serve_in_thread(create_app(office.guard)):
        deadline = time.monotonic() + 60
        while office.guard.rights.told_by("maya") and time.monotonic() < deadline:
            time.sleep(0.05)
    assert office.guard.rights.told_by("maya") == []


def test_audit_retention_must_be_unambiguous(monkeypatch):
    monkeypatch.setenv("GUARD_AUDIT_RETENTION", "30d")
    assert load_admin_settings().audit_retention == 30 * 86_400
    monkeypatch.setenv("GUARD_AUDIT_RETENTION", "6m")
    with pytest.raises(InvalidInput, match=r"GUARD_AUDIT_RETENTION.*ambiguous"):
        load_admin_settings()


def test_corrections(http, office):
    path, decision = "/admin/corrections", check(http)["decision"]
    harmless = {"decision": decision, "verdict": "harmless"}
    assert http.post(path, json=harmless).status_code == http.get(f"{path}/scenarios").status_code == 401
    for bad in ({"verdict": "personal"}, {"finding": True}, {"finding": 9}, {"channel": "team"}):
        assert http.post(path, json=harmless | bad, headers=ADMIN).status_code == 400
    (words,) = http.post("/admin/reveal", json={"decision": decision}, headers=ADMIN).json()["withheld"]
    assert "leukaemia" in words["text"]

    made = http.post(path, json=harmless, headers=ADMIN).json()
    assert check(http)["action"] == "allow" and http.get(path, headers=ADMIN).json() == {
        "corrections": [made]
    }
    assert http.get(f"{path}/scenarios", headers=ADMIN).json()["family"] == "harmless"
    assert [http.delete(f"{path}/{made['id']}", headers=ADMIN).status_code for _ in "12"] == [200, 404]
    assert check(http)["action"] == "block"

    plain = "The blue van goes to Harrogate"
    personal = {"channel": "dm-li", "message": office.say("dm-li", "li", plain), "verdict": "personal"}
    assert http.post(path, json=personal, headers=ADMIN).is_success and office.prompt(plain) == ""
    own = {"person": "maya", "disclosure": office.guard.rights.told_by("maya")[0].id, "verdict": "harmless"}
    assert http.post("/corrections", json=own).json()["by"] == "maya" and office.prompt(SECRET) == SECRET
