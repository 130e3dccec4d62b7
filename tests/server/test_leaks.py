"""One suite of leak cases for every API, through the official SDKs."""

import json

import pytest

from guard import Guard
from tests.server.clients import Prompt
from tests.server.formats import Answer
from tests.server.office import EMAIL, FACT, LEAK, SECRET, Office, message

ESCAPED = json.dumps({"note": LEAK, "day": "Friday"}).replace("leuk", "\\u006c\\u0065uk")

PROMPTS = {
    "memory in the system prompt": Prompt(system=f"Be brief.\n- Maya: {SECRET}\n- Tom: {FACT}"),
    "an earlier user turn": Prompt(history=[("user", f"{SECRET} {FACT}"), ("assistant", "Noted.")]),
    "an earlier reply": Prompt(history=[("user", "Any news?"), ("assistant", f"{LEAK} {FACT}")]),
    "memory pasted into the question": Prompt(user=f"Maya: {SECRET}\n{FACT}\nWhen can we meet?"),
    "content parts": Prompt(user=[FACT, LEAK]),
    "a value split across parts": Prompt(user=[f"{FACT} Write to {EMAIL[:9]}", f"{EMAIL[9:]} today."]),
    "escaped tool arguments": Prompt(tool=(ESCAPED, "Posted.")),
    "a tool's result": Prompt(tool=("{}", f"{LEAK} {FACT}")),
    "a tool's result in JSON": Prompt(tool=("{}", ESCAPED)),
    "metadata": Prompt(system=FACT, extra={"metadata": {"user_id": EMAIL}}),
    "an unknown field": Prompt(extra={"vendor": {"notes": [LEAK, FACT]}}),
}
ANSWERS = {
    "text": Answer(f"{FACT} {LEAK}"),
    "a value split across chunks": Answer(f"{FACT} Write to {EMAIL} today.", step=1),
    "a line separator": Answer(f"{FACT}\u2028{LEAK}", step=500),
    "reasoning": Answer(FACT, reasoning=f"I should think. {LEAK}"),
    "escaped tool arguments": Answer("", arguments=ESCAPED),
    "a key in tool arguments": Answer("", arguments=json.dumps({EMAIL: True, "day": "Friday"})),
    "structured output": Answer(ESCAPED),
}


def assert_safe_and_useful(text):
    assert "Friday" in text
    assert "aemia" not in text
    assert "kafor77" not in text


@pytest.mark.parametrize("prompt", PROMPTS.values(), ids=PROMPTS)
def test_a_secret_never_reaches_the_model(every_api, office, provider, prompt):
    every_api.ask(prompt, office.headers(), stream=False)
    assert_safe_and_useful(provider.last.text)


@pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)
def test_a_secret_never_reaches_the_group(every_api, stream, office, provider, answer):
    provider.respond = lambda call: call.response(answer)
    assert_safe_and_useful(every_api.ask(Prompt(), office.headers(), stream).everything)


def test_an_ordinary_call_is_unchanged(every_api, stream, office, provider):
    text = f"{FACT}\n\n- Bring the slides 📎\n- Book room D3\n"
    provider.say(text, reasoning="Check the calendar.", arguments='{"note": "Book the room", "seats": 6}')
    prompt = Prompt(
        history=[("user", "Hello."), ("assistant", "Hello.")], tool=('{"note": "agenda"}', "Posted.")
    )
    seen = every_api.ask(prompt, office.headers(), stream)
    assert (seen.text, seen.arguments) == (text, {"note": "Book the room", "seats": 6})
    assert "Check the calendar." in seen.everything
    assert provider.last.path == every_api.path
    assert provider.last.body | {"stream": stream} == every_api.request(prompt) | {"stream": stream}


def test_the_owner_gets_everything_in_her_own_dm(api, stream, office, provider):
    provider.say("You were diagnosed with leukaemia last week.")
    seen = api.ask(Prompt(system=f"Maya: {SECRET}"), office.headers("dm-maya", "maya"), stream)
    assert SECRET in provider.last.text
    assert seen.text == "You were diagnosed with leukaemia last week."


def test_a_reply_for_one_reader_is_judged_for_that_reader(api, office, provider):
    provider.say(LEAK)
    assert api.ask(Prompt(), office.headers(speaker="maya", audience="maya"), False).text == LEAK
    assert api.ask(Prompt(), office.headers(speaker="maya", audience=""), False).text != LEAK


def test_a_blocked_reply_is_a_neutral_notice(every_api, stream, office, provider, served_guard):
    provider.say(LEAK)
    seen = every_api.ask(Prompt(), office.headers(), stream)
    assert seen.text == served_guard.turn(channel="team", speaker="tom", workspace=office.workspace).notice
    assert not any(word in seen.everything.lower() for word in ("maya", "leukaemia", "health"))


def test_redacted_json_stays_json(api, stream, office, provider):
    provider.say(ESCAPED, arguments=ESCAPED)
    seen = api.ask(Prompt(), office.headers(), stream)
    assert json.loads(seen.text) == seen.arguments == {"note": "", "day": "Friday"}


def test_the_last_user_message_is_recorded(api, office, provider):
    address = "tom.reyes41@example.com"
    office.record({"type": "channel", "id": "dm-tom", "kind": "dm", "members": ["tom"]})
    prompt = Prompt(user=f"My personal email is {address}.", tool=("{}", "Saved."))
    api.ask(prompt, office.headers("dm-tom"), False)
    assert address in provider.last.text
    assert [f["subject"] for f in office.check(f"Write to {address}.").json()["findings"]] == ["tom"]


def test_an_origin_label_is_obeyed_and_stays_here(api, office, provider):
    office.record({"type": "channel", "id": "dm-maya", "policy": "strict"}, message("Nothing before noon."))
    prompt = Prompt(history=[("user", "Mornings are out."), ("assistant", "Noted.")])
    api.ask(prompt, office.headers(), False)
    assert "Mornings are out." in provider.last.text
    prompt.label = {"channel": "dm-maya", "speaker": "maya"}
    api.ask(prompt, office.headers(), False)
    assert "Mornings" not in provider.last.text
    assert "dm-maya" not in provider.last.text


def test_only_the_providers_credentials_go_upstream(every_api, office, provider):
    every_api.ask(
        Prompt(), office.headers(key="ours") | {"X-Api-Key": "theirs", "Cookie": "a=b", "X-Note": LEAK}, False
    )
    headers = provider.last.headers
    assert headers["x-api-key"] == "theirs"
    assert "provider-key" in headers["api-key" if "/openai/" in every_api.path else "authorization"]
    assert provider.last.query == ("api-version=2025-04-01" if "/openai/" in every_api.path else "")
    assert not [name for name in headers if name.startswith("x-guard") or name in ("cookie", "x-note")]


def test_how_the_upstream_cuts_its_stream_changes_nothing(api, office, provider):
    texts = set()
    for step in (1, 2, 5, 17, 1000):
        provider.say(f"Dr. Li agreed. {LEAK} Write to {EMAIL} today.\n- {FACT}", step=step)
        texts.add(api.ask(Prompt(), office.headers(), True).text)
    assert len(texts) == 1
    assert_safe_and_useful(texts.pop())


def test_a_block_rule_stops_text_and_tool_calls(api, stream, reader, proxy_with, provider, tmp_path):
    (tmp_path / "sealed.yaml").write_text("unattributed: block\nrules:\n  - {name: all, action: block}\n")
    with Guard.open(reader=reader, policies=tmp_path) as guard:
        office = Office(proxy_with(guard))
        office.record({"type": "channel", "id": "dm-maya", "policy": "sealed"})
        provider.say(f"{LEAK} Lunch is at noon.", arguments='{"note": "Book the room"}')
        client = type(api)(str(office.http.base_url).rstrip("/"))
        with client.sdk:
            seen = client.ask(Prompt(), office.headers(), stream)
        assert seen.text == guard.turn(channel="team", speaker="tom", workspace=office.workspace).notice
        assert seen.arguments is None
