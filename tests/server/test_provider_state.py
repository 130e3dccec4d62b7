"""State held by the provider, hosted tools and signed thinking."""

import pytest

from tests.server.clients import Prompt
from tests.server.formats import Answer, messages, responses
from tests.server.office import FACT, LEAK, Office

DM = {"channel": "dm-maya", "speaker": "maya"}
QUESTION = {"role": "user", "content": "And then?"}


def respond(office, headers=None, **fields):
    return office.post("/v1/responses", {"model": "m", "input": "And then?"} | fields, **(headers or {}))


def reply_of(client, office, stream, headers=None):
    request = client.request(Prompt()) | {"extra_headers": office.headers(**(headers or {}))}
    if not stream:
        return client.create(**request)
    with client.stream(**request) as events:
        return client.final(events)


def test_a_response_is_resumed_only_by_an_audience_that_it_covers(clients, office, provider, stream):
    private = reply_of(clients["Responses"], office, stream, DM).id
    shared = reply_of(clients["Responses"], office, stream).id
    assert respond(office, DM, previous_response_id=private).status_code == 200
    assert respond(office, previous_response_id=shared).status_code == 200
    assert provider.last.body["previous_response_id"] == shared

    refusal = respond(office, previous_response_id=private)
    assert refusal.status_code == 400
    assert "previous_response_id" in refusal.json()["error"]["message"]
    assert respond(Office(office.http), previous_response_id=shared).status_code == 400
    office.record({"type": "join", "channel": "team", "person": "kate"})
    assert respond(office, previous_response_id=shared).status_code == 400
    assert len(provider.calls) == 4


@pytest.mark.parametrize(
    "fields",
    [
        {"previous_response_id": "resp_elsewhere"},
        {"conversation": "conv_1"},
        {"conversation": {"id": "conv_1"}},
        {"prompt": {"id": "pmpt_1"}},
        {"background": True},
        {"input": [{"type": "item_reference", "id": "msg_1"}]},
        {"input": [{"id": "msg_1"}]},
        {"input": [{"type": "compaction", "encrypted_content": "AAAA"}]},
    ],
)
def test_state_from_elsewhere_is_refused(office, provider, fields):
    assert respond(office, **fields).status_code == 400
    assert not provider.calls


def test_encrypted_reasoning_goes_back_only_for_its_audience(office, provider):
    provider.say(FACT, reasoning="Check the calendar.")
    output = respond(office, DM).json()["output"]
    respond(office, DM, input=[*output, QUESTION]).raise_for_status()
    assert provider.last.body["input"][0] == output[0]
    assert provider.last.body["input"][1]["id"] == output[1]["id"]

    respond(office, input=[*output, QUESTION]).raise_for_status()
    assert output[0]["encrypted_content"] not in provider.last.text
    assert FACT in provider.last.text


def test_what_a_response_echoes_comes_from_the_checked_request(office, provider):
    provider.give(responses(Answer()) | {"instructions": LEAK, "metadata": {"a": LEAK}, "output_text": LEAK})
    response = respond(office, instructions=f"{FACT} {LEAK}")
    assert response.json()["instructions"].strip() == FACT
    assert "leukaemia" not in response.text


def test_signed_thinking_is_kept_whole_or_dropped(clients, office, provider, stream):
    provider.say(FACT, reasoning=f"Check the calendar. {LEAK}")
    assert [block.type for block in reply_of(clients["Messages"], office, stream).content] == ["text"]

    thinking = reply_of(clients["Messages"], office, stream, DM).content[0].to_dict()
    assert thinking["thinking"] == f"Check the calendar. {LEAK}"
    history = [
        QUESTION,
        {"role": "assistant", "content": [thinking, {"type": "text", "text": FACT}]},
        QUESTION,
    ]
    office.post("/v1/messages", {"messages": history}, **DM).raise_for_status()
    assert provider.last.body["messages"] == history
    office.post("/v1/messages", {"messages": history}).raise_for_status()
    assert provider.last.body["messages"][1]["content"] == [{"type": "text", "text": FACT}]


def test_sealed_thinking_from_elsewhere_is_dropped(office, provider):
    blocks = [{"type": "redacted_thinking", "data": "AAAA"}, {"type": "text", "text": FACT}]
    office.post("/v1/messages", {"messages": [{"role": "assistant", "content": blocks}, QUESTION]})
    assert provider.last.body["messages"][0]["content"] == blocks[1:]


def test_documents_search_results_and_citations_are_checked(office, provider):
    both = f"{FACT} {LEAK}"
    blocks = [
        {
            "type": "document",
            "title": LEAK,
            "source": {"type": "text", "media_type": "text/plain", "data": both},
        },
        {
            "type": "search_result",
            "source": "notes",
            "title": LEAK,
            "content": [{"type": "text", "text": both}],
        },
    ]
    cited = [{"type": "char_location", "cited_text": text, "document_index": 0} for text in (LEAK, FACT)]
    provider.give(messages(Answer()) | {"content": [{"type": "text", "text": FACT, "citations": cited}]})
    response = office.post("/v1/messages", {"messages": [{"role": "user", "content": blocks}]})
    assert "leukaemia" not in provider.last.text
    assert provider.last.text.count(FACT) == 2
    assert response.json()["content"][0]["citations"] == cited[1:]


HOSTED = [
    ("/v1/responses", {"input": "Hello.", "tools": [{"type": "web_search"}]}),
    ("/v1/chat/completions", {"messages": [QUESTION], "web_search_options": {}}),
    (
        "/v1/messages",
        {"messages": [QUESTION], "tools": [{"type": "web_search_20250305", "name": "web_search"}]},
    ),
    ("/v1/responses", {"input": "Hello.", "tools": [{"type": "mcp", "server_label": "x"}]}),
    ("/v1/responses", {"input": "Hello.", "tools": [{"type": "not_invented_yet"}]}),
    ("/v1/messages", {"messages": [QUESTION], "mcp_servers": [{"type": "url", "name": "x"}]}),
]


def test_hosted_tools_are_off_unless_named(office, proxy_with, provider):
    assert {office.post(*call).json()["error"]["code"] for call in HOSTED} == {"hosted_tool"}
    assert not provider.calls
    searching = Office(proxy_with(hosted_tools="web_search"))
    assert [searching.post(*call).status_code for call in HOSTED] == [200] * 3 + [400] * 3
