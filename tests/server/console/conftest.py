import os
import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from guard.server.app import create_app
from guard.server.running import serve_in_thread
from tests.office import SECRET, Office
from tests.server.console.steps import PATIENCE_MS, SETTINGS, press

WIDTHS = {"desktop": {"width": 1366, "height": 900}, "phone": {"width": 390, "height": 800}}


@pytest.fixture
def office(guard):
    """In this process, unlike that of the other server tests."""
    return Office(guard)


@pytest.fixture
def url(office):
    office.say("dm-maya", "maya", SECRET)
    with serve_in_thread(create_app(office.guard, SETTINGS)) as served:
        yield served


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as opened:
        yield opened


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
    with browser.new_context(viewport=WIDTHS["desktop"]) as context:
        context.set_default_timeout(PATIENCE_MS)
        opened = context.new_page()
        opened.on("console", lambda m: "Content Security Policy" in m.text and problems.append(m.text))
        opened.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url))
        yield opened
    assert problems == []


@pytest.fixture
def page(tab, url):
    tab.goto(f"{url}/console/overview")
    tab.get_by_label("Admin key").fill("admin-key")
    press(tab, "Sign in")
    return tab


@pytest.fixture
def fits(tab):
    """Checks that the page fits a phone and a desktop. With SCREENSHOTS=DIR, it saves a picture of each."""

    def check(name):
        for kind in ("phone", "desktop"):
            tab.set_viewport_size(WIDTHS[kind])
            if folder := os.environ.get("SCREENSHOTS"):
                tab.screenshot(path=Path(folder) / f"{name}-{kind}.png", full_page=True)
            edges = (
                "[...document.querySelectorAll('.top a, main > *')].map(e => e.getBoundingClientRect().right)"
            )
            widest = tab.evaluate(f"Math.max(document.documentElement.scrollWidth, ...{edges})")
            assert widest <= WIDTHS[kind]["width"], (name, kind)

    return check
