"""Typed output, through the SDKs' own parsers."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from tests.server.office import FACT, LEAK

QUESTION = [{"role": "user", "content": "Any news?"}]


class Update(BaseModel):
    headline: str = Field(min_length=3, description="For example: Maya was diagnosed with leukaemia.")
    topic: Literal["leukaemia", "planning"]
    details: list[str]
    who: str | None
    reason: str | None


def parsed(api, office, stream):
    """The typed output, or None for a refusal."""
    options = {"model": "m", "extra_headers": office.headers()}
    if api.path == "/v1/responses":
        resource, options = api.sdk.responses, options | {"input": QUESTION, "text_format": Update}
    elif api.path == "/v1/messages":
        resource = api.sdk.messages
        options |= {"messages": QUESTION, "max_tokens": 99, "output_format": Update}
    else:
        resource, options = (
            api.sdk.chat.completions,
            options | {"messages": QUESTION, "response_format": Update},
        )
    if stream:
        with resource.stream(**options) as events:
            reply = api.final(events)
    else:
        reply = resource.parse(**options)
    if api.path == "/v1/responses":
        output, is_refusal = reply.output_parsed, reply.output[0].content[0].type == "refusal"
    elif api.path == "/v1/messages":
        output, is_refusal = reply.parsed_output, reply.stop_reason == "refusal"
    else:
        output, is_refusal = reply.choices[0].message.parsed, bool(reply.choices[0].message.refusal)
    assert is_refusal == (output is None)
    return output


def update(**fields):
    return {"headline": FACT, "topic": "planning", "details": [], "who": None, "reason": None} | fields


@pytest.mark.parametrize(
    ("given", "left"),
    [
        (update(topic="leukaemia"), update(topic="leukaemia")),
        (update(details=[LEAK, FACT]), update(details=[FACT])),
        (update(details=[LEAK]), update()),
        (update(who="Maya", reason="diagnosed with leukaemia"), update(who="Maya")),
        (update(who="Maya", topic="leukaemia"), None),
    ],
    ids=["a choice about nobody", "an item", "every item", "a nullable field", "a choice about someone"],
)
def test_it_fits_its_schema_or_is_a_refusal(api, stream, office, provider, given, left):
    provider.say(json.dumps(given))
    output = parsed(api, office, stream)
    assert (output and output.model_dump()) == left
    assert '["leukaemia", "planning"]' in provider.last.text
    assert "For example: Maya was diagnosed with leukaemia." in provider.last.text


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        (
            json.dumps({"a": LEAK, "b": 1}),
            {"properties": {"a": {"type": "string", "minLength": 1}}, "required": ["a"]},
        ),
        (json.dumps({"a": LEAK, "b": 1}), {"$ref": "#/nowhere"}),
        (f'{{"b": "{FACT}", "a": "{LEAK}', {}),
    ],
    ids=["no blank fits", "a broken schema", "cut short"],
)
def test_what_cannot_be_shown_to_fit_is_refused(office, provider, text, schema):
    provider.say(text)
    response = office.chat(response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    message = response.json()["choices"][0]["message"]
    assert (message["content"], bool(message["refusal"])) == (None, True)
