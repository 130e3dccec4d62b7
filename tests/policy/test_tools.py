"""Declaring tools, and the commands that check, test and explain them."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from guard.cli import app
from guard.policy.lint import warnings_in
from guard.policy.loading import load_files
from guard.policy.problems import PolicyError

EXAMPLE = Path(__file__).parents[2] / "examples" / "agents" / "policies"


def loaded(**files):
    return load_files({f"{name}.yaml": text.encode() for name, text in files.items()})


@pytest.fixture
def run(reader, monkeypatch):
    monkeypatch.setattr("guard.reader.load_reader", lambda **_settings: reader)
    return lambda *arguments: CliRunner().invoke(app, ["policy", *map(str, arguments)])


def test_the_closest_declaration_wins_but_never_over_a_floor():
    tools = "tools: {'*': {to: anyone, results_for: asker}, crm_*: {to: nobody}, crm_note: {to: workspace}}"
    policies = loaded(a=tools, b="floor: true\ntools: {'*_note': {to: anyone}}").policies
    reaches = {
        name: {one.to for one in policies.tool(name).destinations} for name in ("x", "crm_get", "crm_note")
    }
    assert reaches == {"x": {"anyone"}, "crm_get": {"nobody"}, "crm_note": {"workspace", "anyone"}}
    assert [one.results_for for one in policies.tool("crm_get").results] == [("asker",)]
    assert policies.revision != loaded(a="tools: {x: {to: here}}").policies.revision


@pytest.mark.parametrize(
    ("tool", "advice"),
    [
        ("{to: everyone}", "unknown to value"),
        ("{result_for: hr}", "did you mean 'results_for'"),
        ("{}", "declares nothing"),
        ("{to: nobody, to_person: user}", "no look-up"),
    ],
)
def test_a_mistake_is_named_with_its_line(tool, advice):
    with pytest.raises(PolicyError, match=f"a.yaml:2: .*{advice}"):
        loaded(a=f"tools:\n  send: {tool}\n")


def test_doubtful_declarations_get_warnings():
    files = loaded(
        a="tools: {'*': {to: nobody}, x: {results_for: [manger, here]}}", b="tools: {x: {to: here}}"
    )
    messages = " ".join(one.message for one in warnings_in(files))
    assert all(part in messages for part in ("every tool", "'manager'", "'here' is read", "this tool too"))


def test_stories_test_calls_and_results(run, tmp_path):
    assert "5 tests passed" in run("test", EXAMPLE).output
    opened = (EXAMPLE / "tools.yaml").read_text().replace("{to_channel: channel}", "{to: nobody}")
    (tmp_path / "tools.yaml").write_text(opened.replace("results_for: [hr]", "results_for: anyone"))
    assert "3 of 5 tests failed" in run("test", tmp_path).output


def test_show_and_explain_speak_of_tools(run):
    assert "Its results are for those with the role hr." in run("show", EXAMPLE).output
    made_up = ("explain", "--policies", EXAMPLE, "--to", "member")
    call = run(*made_up, "--sent-by", "post_message", "I was diagnosed with leukaemia.").output
    assert "the channel named in `channel`" in call and "it does not run" in call
    result = run(*made_up, "--returned-by", "staff_record", '{"name": "Maya", "salary": 91350}').output
    assert 'Prompt:   {"name": "Maya"}' in result and "financial" in result
