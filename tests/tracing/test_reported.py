"""Kinds of fault that users of other guardrails have reported. The inputs are ours, and model-labelled."""

import json
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("reported.jsonl").read_text("utf-8").splitlines()))
# The reader takes harmless text in these for personal. One that starts to pass must leave the list.
MISJUDGED = {"onestore-4"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_reported_fault_does_not_happen(guard, case, request):
    if case["id"] in MISJUDGED:
        request.applymarker(pytest.mark.xfail(strict=True, reason=case["kind"]))
    guard.record(case["events"])
    left = getattr(guard, case["stage"])(case["text"], channel=case["channel"], speaker=case["speaker"]).text
    assert [one for one in case["gone"] if one.casefold() in left.casefold()] == []
    assert [one for one in case["kept"] if one not in left] == []
