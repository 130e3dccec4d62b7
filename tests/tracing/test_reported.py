"""Kinds of fault that users of other guardrails have reported. The inputs are ours, and model-labelled."""

import json
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("reported.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_reported_fault_does_not_happen(guard, case):
    guard.record(case["events"])
    left = getattr(guard, case["stage"])(case["text"], channel=case["channel"], speaker=case["speaker"]).text
    assert [one for one in case["gone"] if one.casefold() in left.casefold()] == []
    assert [one for one in case["kept"] if one not in left] == []
