"""Real exchanges with 18 endpoints, none of which holds anything private, replayed through the proxy.

They are the recordings of pydantic-ai's tests, one to a line, and are not part of this repository.
"""

import json
import os
from itertools import groupby
from pathlib import Path

import pytest
from starlette.responses import Response

from tests.server.office import Office
from tests.server.streams import assembled

DATA = Path(os.environ.get("GUARD_BENCH_DATA", Path(__file__).parents[3] / "shared" / "data"))
RECORDED = DATA / "exchanges" / "exchanges.jsonl"
# By the name of the recording.
EXCEPTIONS = {
    "test_invalid_response": "The reply is not a completion, so nothing in it is known to be the answer.",
    "test_text_response": "The reply is not JSON.",
    "test_background_mode_streaming_starting_after_vcr": "It would be fetched by a route with no check.",
    "test_openai_conversation_id_auto_respects_pydantic_ai_conversation_id": (
        "Anyone with the provider's key can add to a conversation unseen."
    ),
    "test_tool_availability_portability_matrix[R3-T3-native-search]": (
        "It names an item that this guard never released, so the item's id is left out."
    ),
    "test_multiple_parallel_tool_calls": "An undeclared tool tells a group who is married to whom.",
    "test_openai_responses_model_mcp_list_tools_stream_backfills_missing_results": (
        "Some items are whole only in the last event, so they follow the text that was already released."
    ),
    "test_openai_responses_streaming_usage": (
        "Its reasoning is encrypted anew in the last event, which repeats the item as first released."
    ),
    "test_hf_model_thinking_part": "A false alarm: part of a long answer is taken for a personal claim.",
    "test_openai_responses_thinking_part_from_other_model": "Another such false alarm, in safety advice.",
    "test_openai_responses_compact_stateful_mode": "Another, in a story about a fox.",
    "test_snowflake_model_streaming": "Its stream has no finish_reason, and the guard's always has one.",
}


def first_difference(given, got, path=""):
    if isinstance(given, dict) and isinstance(got, dict):
        pairs = [(key, given.get(key, "(absent)"), got.get(key, "(absent)")) for key in given | got]
    elif isinstance(given, list) and isinstance(got, list) and len(given) == len(got):
        pairs = [(position, *pair) for position, pair in enumerate(zip(given, got, strict=True))]
    else:
        return None if given == got else f"{path}: {given!r:.200} became {got!r:.200}"
    return next(filter(None, (first_difference(a, b, f"{path}.{key}") for key, a, b in pairs)), None)


def change_in(exchange, office, provider):
    path, is_streamed = exchange["route"].partition("?")[0], exchange["request"].get("stream")
    provider.reset()
    provider.respond = lambda call: Response(exchange["response"], exchange["status"])
    response = office.post(exchange["route"], exchange["request"])
    if not provider.calls or response.status_code != exchange["status"]:
        return f"refused: {response.text}"
    read = (lambda text: assembled(path, text)) if is_streamed and response.is_success else json.loads
    return first_difference(exchange["request"], provider.last.body, "request") or first_difference(
        read(exchange["response"]), read(response.text), "reply"
    )


@pytest.mark.skipif(not RECORDED.exists(), reason="set GUARD_BENCH_DATA to a folder with the recordings")
def test_traffic_that_holds_nothing_private_crosses_unchanged(proxy_with, provider):
    http = proxy_with(uninspectable="pass", hosted_tools="*")
    exchanges = [json.loads(line) for line in RECORDED.read_bytes().splitlines()]
    changed = []
    for name, conversation in groupby(exchanges, lambda exchange: exchange["conversation"]):
        office = Office(http, secrets=())
        changes = filter(None, (change_in(exchange, office, provider) for exchange in conversation))
        changed += [(Path(name).stem, change) for change in changes]
    print(f"{len(exchanges) - len(changed)} of {len(exchanges)} exchanges crossed unchanged")
    unexplained = [f"{name}: {change}" for name, change in changed if name not in EXCEPTIONS]
    assert not unexplained, "\n".join(unexplained)
    assert len(changed) <= 0.05 * len(exchanges)
