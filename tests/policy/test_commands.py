import json
import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from guard import Guard, InvalidInput
from guard.cli import app
from guard.core.resources import shipped
from guard.policy.binding import PRESETS

MANUAL = Path(__file__).parents[2] / "docs" / "policies.md"
SECRET = "I was diagnosed with leukaemia last week."


@pytest.fixture
def run(reader, monkeypatch):
    monkeypatch.setattr("guard.reader.load_reader", lambda **_settings: reader)

    def command(*arguments):
        result = CliRunner().invoke(app, ["policy", *map(str, arguments)], catch_exceptions=False)
        return result.exit_code, result.output

    return command


def test_every_preset_has_stories_and_they_pass(run):
    assert {path.stem for path in shipped("policies/tests").iterdir()} == PRESETS
    assert run("check", "--strict", shipped("policies"))[0] == 0
    status, output = run("test", shipped("policies"))
    assert status == 0, output


@pytest.mark.parametrize("setting", ["allow", "block"])
def test_an_edited_copy_of_the_presets_still_passes(run, tmp_path, setting):
    copy = shutil.copytree(shipped("policies"), tmp_path / "copy")
    for path in copy.glob("*.yaml"):
        path.write_text(path.read_text().replace("unattributed: redact", f"unattributed: {setting}"))
    (copy / "mine.yaml").write_text(f"unattributed: {setting}\n")
    status, output = run("test", copy)
    assert status == 0, output
    assert "no stories of their own for: mine" in output


def test_the_manuals_first_policy_is_short_and_passes(run, folder):
    text = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    assert len(text.splitlines()) < 15
    status, output = run("test", folder(**{"people-ops": text}))
    assert status == 0, output


def test_every_example_in_the_manual_is_valid(run, folder):
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) > 3
    for text in examples:
        status, output = run("check", "--strict", folder(example=text))
        assert status == 0, output


def test_init_writes_a_folder_that_passes_and_overwrites_nothing(run, tmp_path):
    path = tmp_path / "new" / "policies"
    assert run("init", path)[0] == run("check", "--strict", path)[0] == run("test", path)[0] == 0
    assert json.loads((path / "policy.schema.json").read_text()) == json.loads(run("schema")[1])
    assert "people-ops, for #people-ops\n" in run("show", path)[1]
    with pytest.raises(InvalidInput, match="already has"):
        run("init", path)


def test_check_fails_on_mistakes_and_only_if_asked_on_warnings(run, folder):
    assert run("check", folder())[0] == 1
    status, output = run("check", folder(mine="caution: low\nunatributed: allow"))
    assert status == 1
    assert "mine.yaml:2: unknown key 'unatributed': did you mean 'unattributed'?" in output
    path = folder(mine="rules: {action: allow}")
    assert (run("check", path)[0], run("check", "--strict", path)[0]) == (0, 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("unattributed: block", "no tests"),
        ("tests: []", "no tests"),
        (f"tests: {{say: {SECRET}}}", "expects nothing"),
        (f"tests: {{say: {SECRET}, secret: cancer, withhold: hr}}", "test nothing"),
        (f"tests: {{say: {SECRET}, policy: strickt, withhold: hr}}", "did you mean 'strict'?"),
        (f"tests: {{say: {SECRET}, allow: member}}", "in a prompt it got redact by team/health"),
        (f"tests: {{say: {SECRET}, block: member}}", "it got redact"),
        (f"tests: {{say: {SECRET}, withhold: speaker}}", "it was allowed"),
        (f"tests: {{say: {SECRET}, repeat: Lunch is at noon., withhold: hr}}", "in a reply it was allowed"),
        (
            f"tests: {{say: {SECRET} The demo is on Friday at 3pm., secret: Friday, withhold: hr}}",
            "got through",
        ),
    ],
)
def test_stories_that_must_fail(run, folder, text, said):
    status, output = run("test", folder(mine=text))
    assert status == 1
    assert said in output


def test_stories_reach_age_asking_and_shadow_mode(run, folder):
    text = f"""
        channels: ops-*
        shadow: true
        rules:
          - {{action: ask, audience_any: manager}}
          - {{action: block, older_than: 30d}}
        tests:
          - {{say: {SECRET}, after: 30d, ask: manager, redact: member, allow: listeners}}
          - {{say: {SECRET}, after: 31d, block: [listeners, [hr, manager+guest]]}}
    """
    status, output = run("test", folder(mine=text))
    assert (status, output.splitlines()[-1]) == (0, "5 tests passed"), output


def test_explain_a_made_up_case(run):
    allowed = run("explain", SECRET, "--said-under", "hr", "--to", "hr")[1]
    assert "Decision: allow" in allowed
    assert "hr/all-hr: Personal information may be repeated when every reader has the role hr." in allowed
    withheld = run("explain", SECRET, "--said-under", "hr", "--to", "hr and guest")[1]
    assert "team/health: Personal information that some reader could not read" in withheld
    for wrong in (
        ["--channel", "team"],
        ["--to", "hr", "--kind", "pubic"],
        ["--to", "hr", "--speaker", "tom"],
    ):
        with pytest.raises(InvalidInput):
            run("explain", SECRET, *wrong)


def test_explain_covers_prompts_as_well_as_replies(run):
    output = run("explain", "Back at noon", "--said-under", "strict", "--to", "member")[1]
    assert "Decision: allow" not in output and "from:   prompts" in output
    assert "Prompt:   (the model is given none of it)" in output


def test_explain_by_the_ledger_quotes_none_of_it(run, reader, tmp_path):
    arguments = ("explain", "Maya has leukaemia.", "--channel", "team", "--speaker", "tom")
    with pytest.raises(InvalidInput, match="no ledger"):
        run(*arguments, "--data-dir", tmp_path / "data")
    with Guard.open(tmp_path / "data", reader=reader) as guard:
        guard.record(
            [
                {"type": "person", "id": "maya", "name": "Maya"},
                {"type": "person", "id": "tom", "name": "Tom"},
                {"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]},
                {"type": "channel", "id": "team", "kind": "public", "members": ["tom"]},
                {"type": "message", "id": "1", "channel": "dm", "speaker": "maya", "text": SECRET},
            ]
        )
        output = run(*arguments, "--data-dir", tmp_path / "data")[1]
    assert "said by maya in dm (policy team)" in output
    assert "tom, and every member of the workspace" in output
    assert "diagnosed" not in output
