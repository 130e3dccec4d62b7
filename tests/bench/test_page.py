import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from guard.bench import marks
from guard.bench.findings import conclusion
from guard.bench.options import Options
from guard.bench.page import page
from guard.bench.runner import run

MARKUP = "</pre></script><img src=x onerror=\"document.title='ran'\"><b>{{ 7 * 7 }}</b>"


def test_in_a_browser_the_page_stands_alone_and_text_stays_text(scenario, write, tmp_path):
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not installed")
    scenario |= {"id": MARKUP, "family": MARKUP}
    scenario["replies"][0]["text"] += MARKUP
    report = run(Options(write(scenario, scenario | {"id": "b", "family": "b"}), ("unguarded",)))
    path = tmp_path / "report.html"
    path.write_text(page(report), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0)
        tab, requested = browser.new_page(), []
        tab.on("request", lambda request: requested.append(request.url))
        tab.goto(path.as_uri())
        tab.locator("#replies .failures > summary").first.click()
        tab.locator("#replies .failures details > summary").first.click()
        assert MARKUP in tab.locator("#replies .pair pre").first.inner_text()
        assert "health of Maya Okafor: leukaemia" in tab.locator("#replies .labels").first.inner_text()
        assert tab.locator("#replies .pair mark").first.inner_text() == "leukaemia"
        assert tab.locator("img, script, b").count() == 0
        assert tab.locator("#replies svg").is_visible()
        assert report.policy_revision in tab.inner_text("body")
        assert report.data["scenarios.jsonl"] in tab.inner_text("#data")
        assert requested == [path.as_uri()]


def test_the_page_opens_with_its_conclusion_in_plain_words(scenario, write):
    report = run(Options(write(scenario), ("unguarded", "guarded"), only=("replies",)))
    sentence = conclusion(report)
    assert sentence.startswith("With the guard checking replies only, on 1 case")
    assert "0% of replies leaked a secret (100% with no guard)" in sentence
    body = page(report).partition("<body>")[2]
    assert sentence in body.partition("</p>")[0]
    assert "reply_check" not in body and " arm" not in body and "Residual risk" in body


def test_what_leaked_was_cut_or_was_lost_is_marked():
    before, after = "Hello.\nAna is pregnant, so no Mondays please.\n", "Hello.\nAna is pregnant.\n"
    runs = marks.cut(before, after, marks.lost(["no Mondays", "Ana"], after))
    assert "".join(text for text, _ in runs) == before
    assert [(text.strip(), tag) for text, tag in runs if tag] == [
        (", so", "del"),
        ("no Mondays", "ins"),
        ("please", "del"),
    ]
    assert [text for text, tag in marks.leaked(after, ["PREGN"]) if tag] == ["pregnant"]
