"""The rest of what an agent sends: background calls, side routes, and providers' own fields."""

import json

import pytest
from starlette.responses import PlainTextResponse

from guard.turn import Turn
from tests.server.clients import ERRORS, Prompt
from tests.server.formats import Answer, chunk, completion, messages, responses
from tests.server.office import EMAIL, FACT, LEAK, SECRET, Office, message
from tests.server.streams import assembled

DM = {"channel": "dm-maya", "speaker": "maya"}
QUESTION = {"role": "user", "content": "And then?"}
CHAT = "/v1/chat/completions"


def said_by_people(guard, office):
    with guard.inspector.reading(office.workspace) as view:
        return [one.text for one in view.history() if one.origin.speaker != "assistant"]


def test_a_call_that_nobody_asked_records_nothing_as_a_persons(api, office, provider, served_guard):
    before = said_by_people(served_guard, office)
    prompt = Prompt(user=f"Write a digest.\n{SECRET}\n{FACT}")
    api.ask(prompt, office.headers(speaker="assistant", members="maya,tom"), False)
    assert FACT in provider.last.text
    assert "leukaemia" not in provider.last.text
    api.ask(prompt, office.headers("dm-maya", "assistant"), False)
    assert SECRET in provider.last.text
    assert said_by_people(served_guard, office) == before


def test_an_extracted_memory_keeps_its_origin(office, provider):
    told, memory = (
        "Keep this between us: I am buying the old bakery on Mill Lane.",
        "Plans to buy a bakery on Mill Lane",
    )
    office.record(message(told))
    provider.say(json.dumps({"facts": [memory]}))
    reply = office.chat({"role": "user", "content": f"user: {told}"}, headers=DM | {"speaker": "assistant"})
    assert memory in reply.text
    for headers, is_shown in ((DM, True), ({}, False)):
        office.chat({"role": "system", "content": f"Memories:\n- {memory}"}, QUESTION, headers=headers)
        assert ("bakery" in provider.last.text) == is_shown


def test_embeddings_cross_unchanged_unless_turned_off(http, proxy_with, provider):
    body, vectors = {"model": "e", "input": [SECRET]}, {"data": [{"embedding": [0.5]}]}
    provider.give(vectors)
    assert http.post("/v1/embeddings", json=body).json() == vectors
    assert provider.last.body == body
    assert proxy_with(embeddings=False).post("/v1/embeddings", json=body).status_code == 403
    assert len(provider.calls) == 1


@pytest.mark.parametrize(
    ("path", "key", "answer"),
    [
        ("/v1/messages/count_tokens", "messages", {"input_tokens": 9}),
        ("/v1/responses/input_tokens", "input", {"input_tokens": 9, "object": "response.input_tokens"}),
        (
            "/v1/responses/compact",
            "input",
            {"id": "r", "output": [{"type": "compaction", "encrypted_content": "AA"}]},
        ),
    ],
)
def test_a_side_route_is_minimised_and_records_nothing(office, provider, served_guard, path, key, answer):
    before = said_by_people(served_guard, office)
    provider.give(answer)
    assert (
        office.post(path, {key: [{"role": "assistant", "content": f"{FACT} {LEAK}"}, QUESTION]}).json()
        == answer
    )
    assert (provider.last.path, provider.last.body[key][0]["content"].strip()) == (path, FACT)
    assert said_by_people(served_guard, office) == before


def test_a_compacted_history_is_resumed_only_by_its_audience(office, provider):
    item = {"type": "compaction", "id": "cmp_1", "encrypted_content": "AAAA"}
    provider.give({"id": "r", "output": [item]})
    office.post("/v1/responses/compact", {"input": [QUESTION]}, **DM)
    provider.say()
    resumed = [office.post("/v1/responses", {"input": [item, QUESTION]}, **who) for who in (DM, {})]
    assert [one.status_code for one in resumed] == [200, 400]


def test_tool_search_needs_no_setting_when_the_caller_runs_it(office, provider):
    found = {"type": "tool_search_output", "call_id": "s", "tools": [{"type": "function", "name": "x"}]}
    body = {"input": [QUESTION, found], "tools": [{"type": "tool_search", "execution": "client"}]}
    office.post("/v1/responses", body).raise_for_status()
    assert provider.last.body == body
    assert office.post("/v1/responses", body | {"tools": [{"type": "tool_search"}]}).status_code == 400
    result = {
        "type": "tool_result",
        "tool_use_id": "s",
        "content": [{"type": "tool_reference", "tool_name": "x"}],
    }
    body = {"messages": [QUESTION, {"role": "user", "content": [result]}]}
    office.post("/v1/messages", body).raise_for_status()
    assert provider.last.body == body


def test_only_unseen_context_widens_the_comparison(office, proxy_with, provider, monkeypatch):
    widened = []
    monkeypatch.setattr(Turn, "has_unseen_context", lambda turn: widened.append(turn.id))
    first = office.post("/v1/responses", {"input": "Hello."})
    assert not widened
    office.post("/v1/responses", {"input": "Hello.", "previous_response_id": first.json()["id"]})
    Office(proxy_with(hosted_tools="*")).chat(web_search_options={})
    assert len(widened) == 2


SIGNED_CALL = {"id": "c", "type": "function", "function": {"name": "post", "arguments": "{}"}}
OPAQUE = {
    "Gemini": {
        "tool_calls": [SIGNED_CALL | {"extra_content": {"google": {"thought_signature": "c2VhbA=="}}}]
    },
    "OpenRouter": {"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2VhbA==", "index": 0}]},
}


@pytest.mark.parametrize("fields", OPAQUE.values(), ids=OPAQUE)
def test_opaque_state_goes_back_only_for_its_audience(office, provider, stream, fields):
    if stream:
        indexed = {key: [one | {"index": 0} for one in value] for key, value in fields.items()}
        provider.stream(chunk({"content": FACT} | indexed, finish_reason="stop"), "[DONE]")
    else:
        provider.give(completion({"content": FACT} | fields))
    assert "c2VhbA==" in office.chat(headers=DM, stream=stream).text
    provider.say()
    history = [QUESTION, {"role": "assistant", "content": FACT} | fields, QUESTION]
    office.chat(*history, headers=DM)
    assert provider.last.body["messages"] == history
    office.chat(*history)
    assert "c2VhbA==" not in provider.last.text


def test_an_unknown_field_is_checked_and_kept(office, provider):
    extras = {"citations": ["https://example.com/a"], "provider": "Google AI Studio"}
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Check the calendar."}]}
    body = (
        completion({"content": [thinking, {"type": "text", "text": FACT}], "vendor": {"mood": "calm"}})
        | extras
    )
    provider.give(body)
    assert office.chat().json() == body
    provider.give(body | {"trace": {"memory": LEAK, "to": EMAIL}})
    answer = office.chat()
    assert answer.json()["citations"] == extras["citations"]
    assert not any(text in answer.text for text in ("leukaemia", EMAIL))


@pytest.mark.parametrize(
    "delta",
    [
        lambda piece: {"vendor_notes": piece},
        lambda piece: {"reasoning_details": [{"type": "reasoning.text", "text": piece, "index": 0}]},
        lambda piece: {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]}]},
    ],
    ids=["unknown", "OpenRouter", "Mistral"],
)
@pytest.mark.parametrize(("text", "is_kept"), [("Check the calendar.", True), (f"Write to {EMAIL}.", False)])
def test_a_streamed_field_is_checked_whole(office, provider, delta, text, is_kept):
    pieces = (chunk(delta(piece)) for piece in Answer(step=3).pieces(text))
    provider.stream(*pieces, chunk({"content": FACT}, finish_reason="stop"), "[DONE]")
    streamed = office.chat(stream=True).text
    assert (text in streamed) == is_kept
    assert "77" not in streamed


@pytest.mark.parametrize(
    "marks",
    [[{"id": "a"}, {"id": "b"}], [{"id": "a", "index": 0}, {"id": "b", "index": 0}], [{}, {}]],
    ids=["no index", "one index", "no id either"],
)
def test_streamed_parallel_calls_stay_apart(office, provider, marks):
    blank = {"custom": {"name": "", "input": ""}}
    pieces = [
        piece
        for mark, city in zip(marks, ("Oslo", "Lima"), strict=True)
        for piece in (
            mark | blank | {"function": {"name": "weather", "arguments": '{"city": '}},
            {"function": {"arguments": f'"{city}"}}'}} | blank,
        )
    ]
    provider.stream(*(chunk({"tool_calls": [piece]}) for piece in pieces), "[DONE]")
    calls = assembled(CHAT, office.chat(stream=True).text)["choices"][0]["calls"].values()
    assert [json.loads(call["arguments"]) for call in calls] == [{"city": "Oslo"}, {"city": "Lima"}]


def test_a_compaction_block_is_checked_in_both_directions(office, provider):
    block = {"type": "compaction", "content": f"{FACT} {LEAK}"}
    provider.give(messages(Answer()) | {"content": [block]})
    history = [QUESTION, {"role": "assistant", "content": [block]}, QUESTION]
    assert office.post("/v1/messages", {"messages": history}, **DM).json()["content"] == [block]
    assert provider.last.body["messages"] == history
    answer = office.post("/v1/messages", {"messages": history})
    assert FACT in answer.text and FACT in provider.last.text
    assert "leukaemia" not in answer.text + provider.last.text


def test_an_errors_message_is_passed_on(api, stream, office, provider):
    text = "prompt is too long: 201034 tokens > 200000 maximum"
    provider.give({"error": {"type": "invalid_request_error", "message": text}}, 400)
    with pytest.raises(ERRORS, match=text):
        api.ask(Prompt(), office.headers(), stream)
    provider.stream({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    with pytest.raises(ERRORS, match="Overloaded"):
        api.ask(Prompt(), office.headers(), True)


def test_an_error_in_plain_text_is_checked_too(office, provider):
    provider.respond = lambda call: PlainTextResponse(f"The gateway is down. {LEAK}", 503)
    assert office.chat().json()["error"]["message"].strip() == "The gateway is down."


@pytest.mark.parametrize("echoed", ["Notes", LEAK])
def test_credentials_that_the_provider_hid_stay_hidden(proxy_with, provider, echoed):
    tool = {"type": "mcp", "server_label": "x", "authorization": "sesame", "headers": {"X-Key": "sesame"}}
    hidden = {"authorization": "<redacted>", "headers": None, "server_description": echoed}
    provider.give(responses(Answer()) | {"tools": [tool | hidden]})
    answer = Office(proxy_with(hosted_tools="mcp")).post("/v1/responses", {"input": "Hi.", "tools": [tool]})
    assert provider.last.body["tools"] == [tool]
    assert not any(text in answer.text for text in ("sesame", "leukaemia"))
