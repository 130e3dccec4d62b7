import re
import time
from dataclasses import replace

import httpx
import pytest

from guard import Guard, InvalidInput
from guard.server.admin_settings import load_admin_settings
from guard.server.app import create_app
from guard.server.console import policy_form
from guard.server.console.chart import chart
from guard.server.console.routes import ROUTES
from guard.server.console.session import COOKIE
from guard.server.running import serve_in_thread
from tests.chat.stand_ins import eventually
from tests.office import RETOLD, SECRET, Office
from tests.server.console.steps import SETTINGS, sign_in


def client(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=60)


def test_no_page_opens_without_the_admin_key(http):
    assert http.post("/console/sign-in", data={"key": "bot-key"}).status_code == 401
    for route in (one for one in ROUTES if "." not in one.path and "provider" not in one.path):
        response = http.request(min(route.methods), route.path, headers={"X-Guard-Key": "bot-key"})
        assert response.status_code == 401 and "Admin key" in response.text, route.path
    assert http.get("/console/grid", headers={"X-Guard-Key": "admin-key"}).status_code == 200


def test_without_an_admin_key_the_console_is_off(guard):
    with serve_in_thread(create_app(guard)) as url, client(url) as http:
        for response in (http.get("/console"), http.post("/console/sign-in", data={"key": ""})):
            assert response.status_code == 403 and "GUARD_ADMIN_KEY" in response.text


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
        ("nothing/here", 404),
        ("reveal", 405),
        ("policy?name=../x", 400),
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


def test_a_session_works_on_a_replica_and_ends_at_sign_out_expiry_or_a_new_key(reader, tmp_path):
    now = [time.time()]
    with (
        Guard.open(tmp_path, reader=reader, clock=lambda: now[0]) as first,
        Guard.open(tmp_path, reader=reader, clock=lambda: now[0]) as second,
        serve_in_thread(create_app(first, SETTINGS)) as url,
        serve_in_thread(create_app(second, SETTINGS)) as replica,
        serve_in_thread(create_app(second, SETTINGS.model_copy(update={"admin_key": "new"}))) as rekeyed,
        client(url) as http,
    ):

        def status(at, cookie):
            return http.get(f"{at}/console/grid", headers={"cookie": f"{COOKIE}={cookie}"}).status_code

        token, cookie = sign_in(http), http.cookies[COOKIE]
        assert (status(replica, cookie), status(rekeyed, cookie), status(url, "nonsense")) == (200, 401, 401)
        http.post("/console/sign-out", data={"token": token})
        assert status(replica, cookie) == 401
        sign_in(http)
        now[0] += 9 * 3600
        assert status(url, http.cookies[COOKIE]) == 401


@pytest.mark.parametrize(
    "asked_for, reached",
    [
        ("/console/grid?person=li", "/console/grid?person=li"),
        ("//elsewhere.example/console/x", "/console/playground"),
    ],
)
def test_signing_in_returns_only_to_a_page_of_the_console(http, asked_for, reached):
    assert (
        http.post("/console/sign-in", data={"key": "admin-key", "next": asked_for}).headers["location"]
        == reached
    )


def test_guessing_the_key_is_limited_and_a_stale_script_locks_nobody_out(http):
    def by_header(key):
        return http.get("/guard/v1/admin/corrections", headers={"X-Guard-Key": key}).status_code

    statuses = [
        http.post("/console/sign-in", data={"key": key}).status_code for key in ["no"] * 10 + ["admin-key"]
    ]
    assert statuses == [401] * 10 + [429]
    assert {by_header("stale") for _ in range(12)} == {401} and by_header("admin-key") == 200
    assert [by_header(f"guess-{n}") for n in range(10)][-2:] == [401, 429]


def test_a_mistyped_address_is_a_page_for_a_browser_only(http):
    assert "no page at this address" in http.get("/consol", headers={"accept": "text/html"}).text
    assert http.get("/consol").json()["error"]["code"] == "unknown_route"


@pytest.mark.parametrize(
    "issuer, message", [("https://id.example", "GUARD_OIDC_CLIENT_ID"), ("http://id.example", "https")]
)
def test_an_unsafe_or_half_made_provider_setting_is_refused(monkeypatch, issuer, message):
    monkeypatch.setenv("GUARD_OIDC_ISSUER", issuer)
    with pytest.raises(InvalidInput, match=message):
        load_admin_settings()


def test_a_reason_names_people_and_places(http, office):
    sign_in(http)
    page = http.get("/console/decision", params={"id": office.check(RETOLD).id}).text
    assert "Maya Okafor said this in their DM. Li Wen and Tom Brandt are in #team and did not see it." in page


def test_who_may_hear_what_follows_shadow_mode_and_an_announcement(http, office):
    def shown(channel):
        return http.get("/console/flows", params={"person": "maya", "channel": channel}).text

    sign_in(http)
    office.channel("trial", "private", ["maya", "tom"])
    office.guard.publications.publish({"trial": "channels: trial\nshadow: true"}, "", after=0)
    assert "Given whole: shadow mode" in shown("trial") and office.prompt(SECRET, "trial") == SECRET
    assert ">Withheld<" in shown("team") and ">Withheld<" in shown("dm-tom")
    office.say("team", "maya", f"Everyone, {SECRET}.")
    assert office.prompt(SECRET) == SECRET and ">Withheld<" not in shown("team")
    assert "leukaemia" not in shown("team")


def test_a_published_policy_reaches_a_replica_and_a_restart_but_never_displaces_files(reader, tmp_path):
    (folder := tmp_path / "policies").mkdir()
    with Guard.open(tmp_path, reader=reader) as first, Guard.open(tmp_path, reader=reader) as replica:
        office = Office(replica)
        office.say("dm-maya", "maya", SECRET)
        first.publications.publish({"trial": "channels: team\nshadow: true"}, "", after=0, admin="Ana")
        with pytest.raises(InvalidInput, match="published since"):
            replica.publications.publish({}, "", after=0)
        eventually(lambda: office.check(RETOLD).action == "allow")
        assert [one.admin for one in replica.rights.audit() if one.action == "publish"] == ["Ana"]
    with Guard.open(tmp_path, reader=reader) as restarted:
        assert "trial" in restarted.inspector.policies.policies
    with Guard.open(tmp_path, reader=reader, policies=folder) as with_files:
        assert with_files.check(RETOLD, channel="team", speaker="tom").action == "block"
        with pytest.raises(InvalidInput, match="files are in force"):
            with_files.publications.roll_back(0, after=1)


def test_only_what_was_checked_is_published_and_never_over_an_unseen_change(http, guard):
    form = {"token": sign_in(http), "name": "mine", "view": "yaml"}

    def send(action, text):
        return http.post(
            "/console/policy", data=form | {"do": action, "text": text}, follow_redirects=True
        ).text

    send("check", "caution: high")
    assert "Not published yet" in send("publish", "caution: low")
    guard.publications.publish({"mine": "caution: highest"}, "", after=0)
    assert "Someone has published" in send("publish", "caution: low")
    assert "Published." in send("publish", "caution: low")
    assert guard.inspector.policies.policies["mine"].caution == "low"
    for action in ("remove", "publish"):
        http.post("/console/policy", data=form | {"do": action, "view": ""})
    assert "mine" not in guard.inspector.policies.policies


def test_files_are_said_to_be_in_force_and_a_broken_one_is_a_warning(reader, tmp_path):
    (tmp_path / "mine.yaml").write_text("caution: high")
    with (
        Guard.open(reader=reader, policies=tmp_path) as guard,
        serve_in_thread(create_app(guard, SETTINGS.model_copy(update={"policies": tmp_path}))) as url,
        client(url) as http,
    ):
        form = {"token": sign_in(http), "name": "mine", "do": "check", "caution": "low", "view": "form"}
        checked = http.post("/console/policy", data=form, follow_redirects=True).text
        assert "Passed" in checked and ">Publish<" not in checked
        assert http.post("/console/policy", data=form | {"do": "publish"}).status_code == 409
        assert http.post("/console/policy", data=form | {"do": "download"}).text == "caution: low\n"
        (tmp_path / "mine.yaml").write_text("caution: hihg")
        eventually(lambda: "A policy file is broken" in http.get("/console/overview").text)
        page = http.get("/console/policies").text
        assert "mine.yaml:1" in page and "the policy files in" in page


def test_the_form_keeps_what_it_does_not_show():
    text = "# Ours\nchannels: ['#hr', 007]\nrules:\n- {action: block, older_than: 9d}\n"
    text += "- {action: ask}\ntests: []\n"
    assert (
        policy_form.with_fields(text, {"channels": "#hr, 007", "rule0.action": "block", "notice": ""}) == text
    )
    changed = policy_form.with_fields(
        text, {"rule0.category": "health", "rule1.remove": "1", "words": "a\r\nno"}
    )
    shown = policy_form.fields_of(changed)
    assert (shown["channels"], shown["words"], shown["others"]) == ("#hr, 007", "a\nno", ["tests"])
    assert [(one["category"], one["others"]) for one in shown["rules"]] == [
        ("health", ["older_than"]),
        ("", []),
    ]
