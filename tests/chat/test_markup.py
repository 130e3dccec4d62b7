import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guard.chat.payloads import screened, texts_in
from guard.chat.slack import markup as slack
from guard.chat.slack.messages import member_of, text_of
from guard.chat.teams import markup as teams

PIECES = [
    *"<>!@#|^&;*_`[]() \n\"'=/",
    "channel",
    "here",
    "date^",
    "subteam",
    "&lt;",
    "&gt;",
    "&amp;",
    "&#33;",
]
PIECES += ["U1", "https://a.b/c", "mailto:", "at", "a href", "img src", "b", "\u2060", "é"]
markup = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join)
keys = st.sampled_from(["type", "text", "elements", "inlines", "title", "value", "blocks"])
leaves = markup | st.sampled_from(["rich_text_section", "RichTextBlock", "broadcast", None, 1])
payloads = st.dictionaries(
    keys,
    st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8
    ),
)
seeded = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.mark.parametrize(
    ("raw", "read"),
    [
        ("<@U1> is off &amp; away &lt;3", "<@U1> is off & away <3"),
        ("&amp;lt;", "&lt;"),
        ("see <#C1|general>", "see #general"),
        ("<https://a.example/x?a=1&amp;b=2|the plan>", "https://a.example/x?a=1&b=2 (the plan)"),
        ("<mailto:m@a.example|m@a.example>", "m@a.example"),
        ("<tel:07700900461|ring me>", "07700900461 (ring me)"),
        ("<!here> <!subteam^S1|@ops>", "@here @ops"),
        ("<!date^1^due {date}|1 May>", "due {date} 1 May"),
    ],
)
def test_slack_markup_is_read(raw, read):
    assert slack.plain(raw) == read


def test_a_slack_message_is_its_text_and_what_it_forwards_but_not_a_preview():
    attachments = [
        {"text": "Forwarded", "is_share": True},
        {"text": "Preview", "original_url": "https://a.example"},
    ]
    message = {"text": "<@UB>: Look", "attachments": attachments, "files": [{"title": "Scan"}]}
    assert text_of(message, "UB") == "Look\nForwarded\nScan"


@pytest.mark.parametrize(
    ("user", "is_guest"),
    [
        ({"team_id": "T1"}, False),
        ({"team_id": "T2", "enterprise_user": {"teams": ["T1", "T2"]}}, False),
        ({"team_id": "T2"}, True),
        ({"team_id": "T1", "is_ultra_restricted": True}, True),
        ({}, True),
    ],
)
def test_who_is_a_guest_in_slack(user, is_guest):
    assert member_of({"id": "U1"} | user, "T1").is_guest is is_guest


def test_a_teams_mention_counts_only_with_its_entity_and_a_quoted_reply_is_not_the_speakers():
    names = {"<at>Bot</at>": "", "<at>Tom</at>": "Tom Ito"}
    quote = '<blockquote itemscope itemtype="http://schema.skype.com/Reply">I am ill</blockquote>'
    text = f"{quote}<at>Bot</at> ask <at>Tom</at> &amp; <at>Kate</at> if 1 < 2"
    assert teams.spoken(text, names) == "ask @Tom Ito & Kate if 1 < 2"


@seeded
@given(markup)
def test_nothing_broadcasts_once_defused(text):
    for sent in (slack.defused(text), slack.defused(slack.marked(slack.plain(text)))):
        assert not re.search(r"<!(?!date\^)|(?:^|\s)[*_(]?@(?:channel|here|everyone)\b", sent)


def test_addresses_links_and_button_values_are_not_taken_for_broadcasts():
    text = "Write to team@groups.io or <mailto:a.@here.example|Ana>, and see https://a.example/@channel/1"
    button = {"type": "button", "text": {"type": "plain_text", "text": "Ask @heretic"}, "value": "@here"}
    payload = {"text": text, "blocks": [button]}
    assert slack.without_broadcasts(payload) == payload
    fields = {"attachments": [{"fields": [{"title": "To", "value": "_@here_"}]}]}
    assert "@here" not in str(slack.without_broadcasts(fields))


@seeded
@given(markup)
def test_plain_text_cannot_become_markup(text):
    assert not re.search(r"<(?![@#][\w-]+>)", slack.marked(text))
    assert not re.search(r"<[a-zA-Z/]", teams.marked(text))
    assert not re.search(r"!\[|<img\b", teams.without_images(text))


@seeded
@given(markup, markup)
def test_markup_hides_no_word_from_the_check(before, after):
    text = f"{before} leukaemia {after}"
    assert "leukaemia" in slack.plain(text) or "leukaemia" not in slack.defused(text)
    assert "leukaemia" in teams.plain(text) or re.search(r"<[^<>]*leukaemia[^<>]*>", text)


@seeded
@given(payloads, st.sampled_from([slack.DIALECT, teams.DIALECT]))
def test_any_payload_is_kept_whole_or_loses_all_its_text(payload, dialect):
    assert screened(payload, dialect, list) == payload
    emptied = screened(payload, dialect, lambda texts: [""] * len(texts))
    assert texts_in(emptied, dialect) == []


def test_long_hostile_input_takes_linear_time():
    """In quadratic time these would take minutes. Only in a subprocess can a running pattern be stopped."""
    program = """
from guard.chat import screening
from guard.chat.slack import markup as slack
from guard.chat.teams import markup as teams
units = ["<", "<!", "<@", "<a ", "<at ", "<at>", "&", "&a", "!", "*", "a", "http://", "<blockquote"]
units += ["href=", " "]
for text in [opening + unit * (200_000 // len(unit)) for unit in units for opening in ("", "<a x=")]:
    for function in (slack.plain, slack.marked, slack.defused, slack.mentions):
        function(text)
    teams.without_images(text), teams.marked(text)
    teams.spoken(text + ">", {})
    screening._links([text])
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
