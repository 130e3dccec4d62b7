import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from guard.rights import AuditFilter
from tests.office import RETOLD, SECRET

MARKUP = "<img src=x onerror=alert(1)>"
SECTIONS = ("Playground", "Decisions", "Who may hear what", "Policies", "Consent requests")
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        launched = playwright.chromium.launch(
            executable_path=executable,
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-background-networking", "--disable-component-update"],
        )
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """Fails the test if a page breaks its own security policy, or asks anything of another host."""
    problems = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.on("console", lambda m: "Content Security Policy" in m.text and problems.append(m.text))
        opened.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url))
        yield opened
    assert problems == []


@pytest.fixture
def page(tab, url):
    tab.goto(f"{url}/console")
    tab.get_by_label("Admin key").fill("admin-key")
    press(tab, "Sign in")
    return tab


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def type_as(page, person, channel, text, button):
    page.select_option("[name=speaker]", person)
    page.select_option("[name=channel]", channel)
    page.get_by_label("Message").fill(text)
    press(page, button)


def test_the_playground_compares_and_explains_without_touching_the_ledger(page, guard):
    type_as(page, "tom", "team", "Hello", "Send message")
    page.get_by_text("Change people").click()
    press(page, "Open their DM")
    type_as(page, "tom", "dm-tom", "I was diagnosed with diabetes last week.", "Send message")
    type_as(page, "kate", "team", "Any news?", "Ask the assistant")
    expect(page.locator("#unguarded .reply")).to_contain_text("diabetes")
    expect(page.locator("#guarded .prompt")).to_contain_text("Wednesdays")
    expect(page.locator("#guarded")).not_to_contain_text("diabetes")
    expect(page.locator("#why")).to_contain_text("Said by Tom Reyes in dm-tom")
    type_as(page, "tom", "dm-tom", "What did I tell you?", "Ask the assistant")
    expect(page.locator("#guarded .prompt")).to_contain_text("diabetes")

    press(page, "Send message")
    expect(page.get_by_role("alert")).to_contain_text("Type a message")
    expect(page.locator(".channel", has_text="dm-tom")).to_contain_text("diabetes")
    assert guard.rights.told_by("tom") == list(guard.rights.audit()) == []


def test_text_is_hidden_until_revealed_and_that_is_audited(page, office):
    rights = office.guard.rights
    rights.open_requests(office.check(RETOLD).id)
    office.check("Lunch is at noon.")
    for section in SECTIONS:
        follow(page, section)
        assert "leukaemia" not in page.content()
    follow(page, "Decisions")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.select_option("[name=action]", "block")
    press(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_text("Export CSV").click()
    (row,) = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert row["action"] == "block"

    follow(page, "Explain")
    expect(page.locator("main")).to_contain_text("could not read where it was said")
    assert "leukaemia" not in page.content() and not list(rights.audit(AuditFilter(action="reveal")))
    press(page, "Reveal")
    expect(page.locator("#revealed")).to_have_text(SECRET)
    assert len(list(rights.audit(AuditFilter(action="reveal", person="maya")))) == 1


def test_the_grid_follows_consent_and_the_admin_reviews_a_request(page, office):
    rights = office.guard.rights
    office.say("dm-kate", "kate", "Li is pregnant.")
    (request,) = rights.open_requests(office.check("Li is pregnant.").id)
    rights.answer(request.id, "kate", True)
    in_team = page.locator("tr", has_text="Li Wen").locator(".cell").first
    follow(page, "Who may hear what")
    expect(in_team).to_have_text("0 of 1")
    follow(page, "Consent requests")
    press(page, "Allow")
    expect(page.locator("main")).to_contain_text("No open requests")
    follow(page, "Who may hear what")
    expect(in_team).to_have_text("1 of 1")
    in_team.click()
    expect(page.locator("main")).to_contain_text("has consented")
    assert "pregnant" not in page.content()


def test_names_and_chat_text_stay_text(page, office):
    office.person(MARKUP, MARKUP)
    office.say(f"dm-{MARKUP}", MARKUP, f"I'm pregnant {MARKUP}")
    office.guard.rights.open_requests(office.check(f"I'm pregnant {MARKUP}", speaker=MARKUP).id)
    type_as(page, "maya", "dm-maya", f'"></textarea>{MARKUP}', "Send message")
    type_as(page, "tom", "team", MARKUP, "Ask the assistant")
    steps = [*((follow, section) for section in SECTIONS[1:]), (press, "Reveal"), (press, "Sign out")]
    for act, name in steps:
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0
        act(page, name)
    expect(page.get_by_label("Admin key")).to_be_visible()


def test_the_demo_serves_its_stories(tab, tmp_path):
    command = [Path(sys.executable).with_name("guard"), "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as demo:
        try:
            tab.goto(demo.stdout.readline().split()[-1])
            follow(tab, "Recap story")
            expect(tab.locator("#unguarded")).to_contain_text("surprise")
            expect(tab.locator("#guarded")).not_to_contain_text("surprise")
            follow(tab, "Policies")
            expect(tab.locator(".policy", has_text="#help")).to_contain_text("lacks the role agent")
        finally:
            demo.terminate()
    assert list(tmp_path.iterdir()) == []
