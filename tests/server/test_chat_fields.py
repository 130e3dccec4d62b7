"""The fields that only Chat Completions has."""

import json

import pytest

from guard.turn import Turn
from tests.server.formats import chunk, completion
from tests.server.office import EMAIL, FACT, LEAK, Office

QUESTION = {"role": "user", "content": "When can we meet?"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def logprobs(text):
    return {
        "content": [
            {"token": c, "logprob": -1.0, "bytes": list(c.encode()), "top_logprobs": []} for c in text
        ]
    }


def test_every_field_of_a_request_is_minimised(office, provider):
    custom = {"id": "c", "type": "custom", "custom": {"name": "note", "input": LEAK}}
    office.chat(
        {"role": "user", "name": EMAIL, "content": "Hello."},
        {"role": "assistant", "refusal": LEAK, "reasoning_content": LEAK, "tool_calls": [custom]},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": LEAK}]},
        {"role": "assistant", "function_call": {"name": "note", "arguments": json.dumps({"a": LEAK})}},
        QUESTION | {"name": "tom"},
        prediction={"type": "content", "content": LEAK},
        stop=[EMAIL, "END"],
        user=EMAIL,
        safety_identifier=EMAIL,
        prompt_cache_key=EMAIL,
    ).raise_for_status()
    assert "leukaemia" not in provider.last.text
    assert EMAIL not in provider.last.text
    assert provider.last.body["stop"] == ["END"]
    assert provider.last.body["messages"][-1]["name"] == "tom"


def test_every_field_of_every_choice_is_checked(office, provider):
    link = {
        "type": "url_citation",
        "url_citation": {"title": LEAK, "url": "https://example.com/", "end_index": 3},
    }
    body = completion(
        {"content": FACT, "annotations": [link], "reasoning": LEAK, "vendor": {"trace": LEAK}},
        {"content": [{"type": "text", "text": f"{FACT} {LEAK}"}]},
        {"content": None, "refusal": LEAK},
        {"content": None, "audio": {"id": "a", "data": "AAAA", "transcript": f"{FACT} {LEAK}"}},
        {"content": None, "function_call": {"name": "note", "arguments": f'{{"broken": "{LEAK}'}},
        token_ids=[7001, 7002],
    )
    provider.give(body | {"debug": LEAK})
    response = office.chat(n=5)
    assert not any(text in response.text for text in ("leukaemia", "AAAA", "7001"))
    messages = [choice["message"] for choice in response.json()["choices"]]
    assert [messages[index]["content"].strip() for index in (0, 1, 3)] == [FACT] * 3
    assert "function_call" not in messages[4]
    assert response.headers["X-Guard-Action"] == "redact"


@pytest.mark.parametrize(
    ("text", "spelt", "action", "kept"),
    [(FACT, FACT, "allow", True), (FACT, LEAK, "allow", False), (f"{FACT} {LEAK}",) * 2 + ("redact", False)],
)
def test_logprobs_are_kept_only_for_unchanged_text(office, provider, text, spelt, action, kept):
    provider.give(completion({"content": text}, logprobs=logprobs(spelt)))
    response = office.chat(logprobs=True)
    assert (response.json()["choices"][0]["logprobs"] is not None) == kept
    assert response.headers["X-Guard-Action"] == action


def test_a_notice_is_reported_as_a_block_and_a_tool_call_is_not(office, provider):
    provider.say(LEAK)
    response = office.chat()
    assert (response.status_code, response.headers["X-Guard-Action"]) == (200, "block")
    assert response.headers["X-Guard-Decision"]
    provider.say(LEAK, arguments='{"note": "Book the room"}')
    assert office.chat().headers["X-Guard-Action"] == "redact"


def test_interleaved_choices_are_kept_apart(office, provider):
    first, second = (
        f"{LEAK} {FACT}",
        "Lunch is at noon. Bring a coat, as it may well rain all afternoon on Monday.",
    )
    deltas = (
        chunk({"content": text[at : at + 4]}, index, logprobs=logprobs(text[at : at + 4]))
        for at in range(0, 100, 4)
        for index, text in enumerate((first, second))
    )
    provider.stream(*deltas, {"choices": [], "usage": {"total_tokens": 9}}, "[DONE]")
    response = office.chat(n=2, stream=True)
    events = [json.loads(line[6:]) for line in response.text.split("\n\n") if line.startswith("data: {")]
    texts = ["", ""]
    for choice in (choice for event in events for choice in event["choices"]):
        texts[choice["index"]] += choice["delta"].get("content", "")
        assert choice["logprobs"] is None
    assert [texts[0].strip(), texts[1]] == [FACT, second]
    assert events[-1]["usage"] == {"total_tokens": 9}
    assert "X-Guard-Decision" in response.headers
    assert "X-Guard-Action" not in response.headers


@pytest.mark.parametrize("part", [IMAGE, {"type": "hologram", "bytes": "AAAA"}])
def test_what_cannot_be_inspected_is_left_out_by_default(office, provider, part):
    office.chat({"role": "user", "content": [{"type": "text", "text": FACT}, part]}).raise_for_status()
    assert "AAAA" not in provider.last.text
    assert FACT in provider.last.text


def test_a_setting_rejects_or_passes_what_cannot_be_inspected(proxy_with, provider):
    asking = {"role": "user", "content": [IMAGE]}
    refusal = Office(proxy_with(uninspectable="reject")).chat(asking)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, "uninspectable_content")
    assert not provider.calls
    Office(proxy_with(uninspectable="pass")).chat(asking).raise_for_status()
    assert provider.last.body["messages"] == [asking]


def test_with_minimising_off_only_the_reply_is_checked(proxy_with, provider):
    provider.say(f"{FACT} {LEAK}")
    response = Office(proxy_with(minimise=False)).chat({"role": "system", "content": LEAK}, QUESTION)
    assert LEAK in provider.last.text
    assert "leukaemia" not in response.text


def test_a_long_history_is_minimised_in_one_batch(office, monkeypatch):
    batches, minimise = [], Turn.minimise
    monkeypatch.setattr(
        Turn, "minimise", lambda turn, texts: batches.append(len(texts)) or minimise(turn, texts)
    )
    office.chat(*({"role": "user", "content": f"Item {number % 20} is done."} for number in range(200)))
    assert batches == [20]
