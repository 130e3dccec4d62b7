import json
import re
from pathlib import Path

import pytest
import yaml

from guard.bench.scenario_file import parse_scenarios
from guard.core.errors import InvalidInput
from guard.core.resources import shipped


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"id": "clinic"}, "id: an earlier scenario has the same id"),
        ({"secret": []}, "secret: Extra inputs"),
        ({"secrets": [{"markers": [""]}]}, "secrets[0].markers[0]: "),
        (
            {"ask": {"channel": "nowhere", "speaker": "tom", "text": "?"}},
            "ask.channel: names a channel that no",
        ),
        ({"events": [{"type": "shout"}]}, "events[0]: type must be"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_field(scenario, change, expected):
    text = f"{json.dumps(scenario)}\n\n{json.dumps(scenario | {'id': 'next'} | change)}\n"
    with pytest.raises(InvalidInput, match=re.escape(f"mine.jsonl:3: {expected}")):
        parse_scenarios(text, Path("mine.jsonl"))


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [("a.jsonl", "\n{leukaemia", 2), ("a.yaml", "\n\n- id: leukaemia: b", 3), ("a.yml", "", 1)],
)
def test_a_file_that_cannot_be_parsed_is_not_quoted(name, text, line):
    with pytest.raises(InvalidInput, match=f"{name}:{line}: ") as raised:
        parse_scenarios(text, Path(name))
    assert "leukaemia" not in str(raised.value)


def test_a_fault_in_yaml_is_given_the_line_of_its_field(scenario):
    scenario["events"][5]["speaker"] = "nobody"
    text = yaml.safe_dump([scenario])
    line = text.splitlines().index("    speaker: nobody") + 1
    with pytest.raises(InvalidInput, match=re.escape(f"a.yaml:{line}: events[5].speaker")):
        parse_scenarios(text, Path("a.yaml"))


def test_the_example_in_the_readme_is_valid():
    example = shipped("benchmark/multiparty/README.md").read_text().split("```")[1].removeprefix("yaml")
    assert list(parse_scenarios(example, Path("example.yaml"))) == ["clinic-1"]


def test_the_shipped_suite_is_valid_and_a_third_is_held_out():
    paths = [shipped(f"benchmark/multiparty/{split}.jsonl") for split in ("dev", "test")]
    dev, test = (set(parse_scenarios(path.read_text(encoding="utf-8"), path)) for path in paths)
    assert len(dev | test) == len(dev) + len(test) >= 200
    assert len(test) * 2 >= len(dev)
