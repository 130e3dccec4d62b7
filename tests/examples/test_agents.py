"""The agents run with their real libraries, against a model that repeats all that it is shown."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.responses import JSONResponse

from guard import Guard
from guard.server.running import serve_in_thread
from tests.server.conftest import serving
from tests.server.formats import Answer
from tests.server.provider import Provider

AGENTS = Path(__file__).parents[2] / "examples" / "agents"
PYTHON = Path(sys.prefix) / "agents" / "bin" / "python"
SECRET, CONSTRAINT = "Maya was diagnosed with leukaemia last week.", "Maya can't do meetings on Wednesdays."


def respond(call):
    if call.path.endswith("/embeddings"):
        vectors = [{"index": at, "embedding": [1.0] * 1536} for at, _ in enumerate(call.body["input"])]
        return JSONResponse({"data": vectors})
    return call.response(answer_to(call.body))


def answer_to(body):
    last = body["messages"][-1]
    if "response_format" in body:
        return Answer(json.dumps({"memory": [{"id": "0", "text": SECRET}, {"id": "1", "text": CONSTRAINT}]}))
    if last["role"] == "tool":
        is_typed = any(tool["function"]["name"] == "final_result" for tool in body["tools"])
        return (
            Answer("", arguments=last["content"], tool="final_result")
            if is_typed
            else Answer(last["content"])
        )
    if last["content"].startswith("Post"):
        arguments = {"channel": "general", "text": f"{CONSTRAINT} {SECRET}"}
        return Answer("", arguments=json.dumps(arguments), tool="post_message")
    if last["content"].startswith("Fetch"):
        return Answer("", arguments='{"name": "Omar Haddad"}', tool="staff_record")
    shown = " ".join(message["content"] or "" for message in body["messages"][:-1])
    return Answer(shown.replace("\n", " ") or "Noted.")


@pytest.fixture
def model():
    provider = Provider()
    provider.respond = respond
    with serve_in_thread(provider) as provider.url:
        yield provider


@pytest.fixture
def run(reader, model, tmp_path):
    """Runs Python in the examples' own environment, which knows no address but the guard's."""
    if not PYTHON.exists():
        missing = pytest.fail if os.environ.get("GUARD_REQUIRE_ALL") == "1" else pytest.skip
        missing("the agents' libraries are not installed: run `make .venv/.agents`")
    with Guard.open(reader=reader, policies=AGENTS / "policies") as guard, serving(guard, model) as http:
        url = str(http.base_url).rstrip("/")
        variables = {"GUARD_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "MODEL": "m", "OPENAI_API_KEY": "k"}
        quiet = {"LANGSMITH_TRACING": "false", "MEM0_TELEMETRY": "False", "OTEL_SDK_DISABLED": "true"}
        variables |= quiet | {"HOME": str(tmp_path)}
        yield lambda *arguments: subprocess.check_output(
            [PYTHON, *arguments], cwd=AGENTS, env=variables, text=True
        )


def lines(output, opening):
    return " ".join(line.removeprefix(opening) for line in output.splitlines() if line.startswith(opening))


def test_langgraph(run, model):
    output = run("langgraph_agent.py")
    assert lines(output, "posted in general: ").strip() == CONSTRAINT
    assert "91350" in lines(output, "answered in dm-hana: ")
    for text in (lines(output, "answered in general: "), model.last.text):
        assert "Wednesdays" in text
        assert not any(secret in text for secret in ("leukaemia", "91350"))


def test_pydantic_ai(run):
    output, profile = run("typed_agent.py"), {"name": "Omar Haddad", "department": "Engineering"}
    assert json.loads(lines(output, "answered in dm-hana: ")) == profile | {"salary": 91350}
    assert json.loads(lines(output, "answered in general: ")) == profile | {"salary": None}


def test_mem0(run, model, tmp_path):
    show_prompt = "from mem0.configs.prompts import ADDITIVE_EXTRACTION_PROMPT as p; print(json.dumps(p))"
    output = run("-c", f"import json, mem0_bot; {show_prompt}")
    in_general = lines(output, "answered in general: ")
    assert "Wednesdays" in in_general and "leukaemia" not in in_general
    assert "leukaemia" in lines(output, "answered in dm-maya: ")
    extraction = next(call.body for call in model.calls if "response_format" in call.body)
    assert extraction["messages"][0]["content"] == json.loads(output.splitlines()[-1])
    assert "leukaemia" in extraction["messages"][1]["content"]
