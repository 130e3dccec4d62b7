import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from guard.demo.showcase import showcase
from guard.rights import AuditFilter
from guard.server.admin_settings import AdminSettings
from guard.server.app import create_app
from guard.server.running import serve_in_thread
from tests.chat import bots, stand_ins
from tests.chat.slack_stand_in import Slack
from tests.office import RETOLD, SECRET
from tests.server.console.steps import SETTINGS, follow, press, type_as

MARKUP = "<img src=x onerror=alert(1)>"
SECTIONS = ("Overview", "Decisions", "Corrections", "Who may hear what", "Policies", "Consent requests")
CLAIM = "Kate was diagnosed with diabetes."
PLAIN = "The blue van goes to Harrogate"


def test_the_playground_acts_on_what_was_just_made_and_keeps_the_work(page, guard, fits):
    follow(page, "Playground")
    page.get_by_text("Change people").click()
    page.get_by_label("Message").fill("Not to be sent")
    page.get_by_label("New person").fill("Tom Reyes")
    press(page, "Add person")
    expect(page.get_by_role("alert")).to_contain_text("already a person")
    page.get_by_label("New person").fill("Ana Ruiz")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    press(page, "Join")
    expect(page.get_by_role("status")).to_have_text("Ana Ruiz joined #team.")
    page.get_by_label("New channel").fill("#Team")
    press(page, "Add channel")
    expect(page.get_by_role("alert")).to_contain_text("already a channel")
    page.get_by_label("New channel").fill("design")
    press(page, "Add channel")
    page.get_by_label("Policy").select_option("strict")
    press(page, "Use this policy")
    expect(page.locator(".channel", has_text="#design")).to_contain_text("Policy: strict")
    expect(page.locator(".channels")).not_to_contain_text("Not to be sent")

    press(page, "Open their DM")
    page.get_by_label("Message").fill("I was diagnosed with diabetes last week.")
    press(page, "Send message")
    follow(page, "Overview")
    page.go_back()
    page.go_back()
    follow(page, "Playground")
    expect(page.locator(".channel", has_text="Ana Ruiz’s DM")).to_contain_text("diabetes")

    type_as(page, "kate", "team", "Any news?", "Ask the assistant")
    expect(page.locator("#unguarded .reply")).to_contain_text("diabetes")
    expect(page.locator("#guarded .prompt")).to_contain_text("Wednesdays")
    expect(page.locator("#guarded")).not_to_contain_text("diabetes")
    expect(page.locator("#why")).to_contain_text("Ana Ruiz said this in their DM.")
    page.get_by_text("Change people").click()
    page.get_by_label("Policy").select_option("strict")
    press(page, "Use this policy")
    expect(page.get_by_label("Message")).to_have_value("Any news?")
    expect(page.locator("#change .before")).to_contain_text("Wednesdays")
    expect(page.locator("#change .after")).not_to_contain_text("Wednesdays")
    fits("playground")

    page.set_viewport_size({"width": 390, "height": 700})
    type_as(page, "ana-ruiz", "dm-ana-ruiz", "What did I tell you?", "Ask the assistant")
    expect(page.locator("#guarded .reply")).to_be_in_viewport()
    expect(page.locator("#guarded .prompt")).to_contain_text("diabetes")
    assert guard.inspector.workspaces() == ["default"] and list(guard.rights.audit()) == []


def test_the_playground_asks_a_real_model_only_when_told_to(tab, guard):
    prompts = []

    async def complete(request):
        prompts.append((await request.json())["messages"][0]["content"])
        return JSONResponse({"choices": [{"message": {"content": "Thursday suits everyone."}}]})

    model = Starlette(routes=[Route("/v1/chat/completions", complete, methods=["POST"])])
    with (
        serve_in_thread(model) as upstream,
        serve_in_thread(showcase(guard, "admin-key", f"{upstream}/v1", "small", "none")) as url,
    ):
        tab.goto(f"{url}/console")
        tab.get_by_label("Admin key").fill("admin-key")
        press(tab, "Sign in")
        assert prompts == []
        press(tab, "Ask the assistant")
        tab.reload()
        expect(tab.locator("#guarded .reply")).to_have_text("Thursday suits everyone.")
    assert sorted("cancer" in one for one in prompts) == [False, True]


def test_an_officer_finds_a_mistake_corrects_it_and_undoes_that(page, office, fits):
    rights = office.guard.rights
    office.check(RETOLD)
    office.check("Lunch is at noon.")
    office.check(f"Lunch is at noon. {CLAIM}")
    follow(page, "Decisions")
    page.select_option("[name=action]", "withheld")
    page.select_option("[name=category]", label="Health")
    press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(2)
    fits("decisions")
    with page.expect_download() as download:
        page.get_by_text("Export CSV").click()
    rows = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert [(one["action"], one["asked_by"]) for one in rows] == [
        ("redact", "Tom Brandt"),
        ("block", "Tom Brandt"),
    ]

    follow(page, "Explain")
    assert "diabetes" not in page.content() and not list(rights.audit(AuditFilter(action="reveal")))
    press(page, "Reveal")
    expect(page.locator(".withheld")).to_contain_text("diabetes")
    fits("decision")
    press(page, "This was harmless")
    expect(page.locator("main")).to_contain_text("Marked harmless")
    assert office.check(CLAIM).action == "allow"
    follow(page, "Overview")
    expect(page.locator("#replies")).to_contain_text("2 of 4")
    expect(page.locator("#corrected")).to_contain_text("1 of 2")
    fits("overview")

    office.say("dm-li", "li", PLAIN)
    follow(page, "Corrections")
    follow(page, "Protect a message")
    fits("messages")
    page.get_by_label("Or by its words").fill("blue VAN")
    press(page, "Search")
    assert "Harrogate" not in page.content()
    press(page, "This was personal")
    assert office.prompt(PLAIN) == ""
    fits("corrections")
    with page.expect_download() as download:
        page.get_by_text("Export as scenarios").click()
    scenarios = map(json.loads, Path(download.value.path()).read_text().splitlines())
    assert [one["family"] for one in scenarios] == ["harmless", "personal"]
    press(page, "Undo")
    assert office.prompt(PLAIN) == PLAIN


def test_a_policy_is_edited_checked_published_and_rolled_back(page, office, fits):
    office.check(f"Lunch is at noon. {RETOLD}")
    follow(page, "Policies")
    page.get_by_label("Name of a new policy").fill("Team health")
    press(page, "New policy")
    page.get_by_label("Channels").fill("#team")
    page.select_option("[name='rule0.action']", "block")
    page.get_by_label("Categories").fill("helth")
    press(page, "Check")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'health'")
    page.get_by_label("Categories").first.fill("health")
    press(page, "YAML")
    source = page.get_by_label("YAML")
    rule = source.input_value()
    source.fill(f"{rule}tests: [{{say: {SECRET}, allow: member}}]")
    press(page, "Check")
    expect(page.locator("#report")).to_contain_text("0 of 1 story test passed")
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    source.fill(f"{rule}tests: [{{say: {SECRET}, block: member}}]")
    press(page, "Form")
    press(page, "Check")
    expect(page.locator("#impact")).to_contain_text("1 of 1 would have changed")
    fits("policy")
    assert office.check(f"Lunch is at noon. {RETOLD}").action == "redact"

    press(page, "Publish")
    expect(page.locator("#source")).to_contain_text("version 1, published here")
    assert office.check(f"Lunch is at noon. {RETOLD}").action == "block"
    fits("policies")
    follow(page, "Compare or roll back")
    fits("version")
    press(page, "Roll back to version 0")
    assert office.check(f"Lunch is at noon. {RETOLD}").action == "redact"


def test_a_consent_request_says_who_is_answered_for_and_stays_listed(page, office, fits):
    rights = office.guard.rights
    office.say("dm-kate", "kate", "Li is pregnant.")
    office.say("dm-maya", "maya", "I have chemotherapy on Wednesday mornings, so book nothing before 1pm.")
    (request,) = rights.open_requests(office.check("Li is pregnant.").id)
    rights.answer(request.id, "kate", True)
    in_team = page.locator("tr", has_text="Li Wen").locator(".cell").first
    follow(page, "Who may hear what")
    expect(in_team).to_have_text("1 withheld")
    fits("grid")
    page.locator("tbody tr", has_text="Maya Okafor").locator(".cell").first.click()
    press(page, "Reveal")
    expect(page.locator(".said mark").first).to_contain_text("chemotherapy")
    expect(page.locator(".given")).to_contain_text("1pm")
    fits("flows")

    follow(page, "Consent requests")
    expect(page.locator(".request")).to_contain_text("An admin answers for Li Wen")
    fits("requests")
    follow(page, "Allow")
    assert rights.requests() != []
    press(page, "Yes, allow it")
    expect(page.get_by_role("status")).to_contain_text("may now be repeated")
    expect(page.locator(".request")).to_contain_text("Allowed")
    follow(page, "Who may hear what")
    expect(in_team).to_have_text("1 given")
    in_team.click()
    expect(page.locator("main")).to_contain_text("has consented")
    assert "pregnant" not in page.content()


def test_a_request_reaches_its_owner_in_slack_and_the_console_follows_it(tab, guard):
    with Slack() as slack, stand_ins.Model() as model, serve_in_thread(create_app(guard, SETTINGS)) as url:
        slack.reset()
        model.reset()
        with bots.bolt_sync(slack, guard, model):
            slack.ask("maya", "dm-maya", stand_ins.SECRET)
            assert "leukaemia" not in slack.ask("tom", "team", "Why can't Maya do meetings on Wednesdays?")
            [note] = stand_ins.eventually(lambda: slack.notes("maya"))
            tab.goto(f"{url}/console/requests")
            tab.get_by_label("Admin key").fill("admin-key")
            press(tab, "Sign in")
            expect(tab.locator(".request")).to_contain_text("Waiting for Maya")
            expect(tab.get_by_role("link", name="Allow")).to_have_count(0)
            slack.press("maya", slack.buttons(note)["Allow here"])
        tab.reload()
        expect(tab.locator(".request")).to_contain_text("Allowed")


def test_words_are_hidden_and_names_stay_text(page, office):
    office.person(MARKUP, MARKUP)
    office.say(f"dm-{MARKUP}", MARKUP, f"I'm pregnant {MARKUP}")
    office.check(RETOLD)
    decision = office.check(f"I'm pregnant {MARKUP}", speaker=MARKUP).id
    office.guard.rights.open_requests(decision)
    office.guard.rights.mark_harmless(decision)
    follow(page, "Playground")
    type_as(page, "maya", "dm-maya", f'"></textarea>{MARKUP}', "Send message")
    assert page.locator("main img").count() == 0
    for section in SECTIONS:
        follow(page, section)
        assert MARKUP in page.locator("main").text_content() or section == "Overview"
        assert page.locator("main img").count() == 0 and "leukaemia" not in page.content()
    press(page, "Reveal")
    expect(page.locator("#revealed")).to_contain_text(MARKUP)
    press(page, "Sign out")
    expect(page.get_by_label("Admin key")).to_be_visible()


@pytest.fixture
def named_url(office, monkeypatch):
    """A console with a real OpenID Connect provider."""
    folder = Path(__file__).with_name("provider")
    if not (shutil.which("node") and (folder / "node_modules").is_dir()):
        assert not os.environ.get("CI"), "CI must install oidc-provider"
        pytest.skip(f"needs: npm install --no-package-lock --prefix {folder}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", "provider.js"], cwd=folder, **pipes) as provider:
        try:
            app = create_app(office.guard, SETTINGS)
            app.state.admin = AdminSettings(
                oidc_issuer=provider.stdout.readline().strip(),
                oidc_client_id="guard",
                oidc_client_secret="client-secret",
                oidc_officers="privacy",
                oidc_viewers="vic@example.org",
            )
            with serve_in_thread(app) as url:
                print(url, file=provider.stdin, flush=True)
                assert "ready\n" in provider.stdout
                yield url
        finally:
            provider.terminate()


def test_named_admins_sign_in_with_a_role_and_the_trail_names_them(tab, named_url, office, fits):
    decision = office.check(CLAIM).id
    asked_for = f"{named_url}/console/decision?id={decision}"

    def sign_in_as(account):
        tab.context.clear_cookies()
        tab.goto(asked_for)
        fits("sign-in")
        follow(tab, "Sign in with your organisation")
        tab.locator("[name=login]").fill(account)
        tab.locator("[name=password]").fill("any")
        press(tab, "Sign-in")
        press(tab, "Continue")

    sign_in_as("mal")
    expect(tab.get_by_role("alert")).to_contain_text("has no role here")

    sign_in_as("vic")
    assert tab.url == asked_for
    expect(tab.locator("main button")).to_have_count(0)
    form = {"token": tab.locator("[name=token]").input_value(), "id": decision}
    for action in (
        "withheld",
        "harmless",
        "reveal",
        "given",
        "personal",
        "search",
        "scenarios",
        "policy",
        "review",
    ):
        assert "Only an officer" in tab.request.post(f"{named_url}/console/{action}", form=form).text()

    sign_in_as("ana")
    press(tab, "Reveal")
    fits("named")
    (revealed,) = office.guard.rights.audit(AuditFilter(stage="admin"))
    assert (revealed.action, revealed.admin) == ("reveal", "Ana Ruiz <ana@example.org>")

    tab.context.clear_cookies()
    tab.goto(f"{named_url}/console/sign-in/provider")
    tab.goto(f"{named_url}/console/signed-in?code=made-up&state=made-up")
    expect(tab.get_by_role("alert")).to_contain_text("not accepted")


def test_the_demo_serves_its_stories(tab, tmp_path, fits):
    command = [Path(sys.executable).with_name("guard"), "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as demo:
        try:
            tab.goto(demo.stdout.readline().split()[-1])
            fits("demo")
            follow(tab, "Recap story")
            expect(tab.locator("#unguarded")).to_contain_text("surprise")
            expect(tab.locator("#guarded")).not_to_contain_text("surprise")
            follow(tab, "Policies")
            expect(tab.locator(".policy", has_text="#help")).to_contain_text("lacks the role agent")
        finally:
            demo.terminate()
    assert list(tmp_path.iterdir()) == []
