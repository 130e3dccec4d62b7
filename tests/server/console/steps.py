"""What a person does in the console."""

import re

from guard.server.settings import Settings

PATIENCE_MS = 60_000
SETTINGS = Settings(api_key="bot-key", admin_key="admin-key")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def type_as(page, person, channel, text, button):
    page.select_option("#compose [name=speaker]", person)
    page.select_option("#compose [name=channel]", channel)
    page.get_by_label("Message").fill(text)
    press(page, button)


def sign_in(http):
    """Without a browser. Returns the token of its forms."""
    http.post("/console/sign-in", data={"key": "admin-key"})
    return re.search(r'name="token" value="(\w+)"', http.get("/console/corrections").text)[1]
