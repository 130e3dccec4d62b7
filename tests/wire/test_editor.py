import json

import pytest

from tests.wire.judging import minimised, walked


def data(value, *words):
    return minimised(lambda editor: editor.data(value), *words)


def arguments(text, *words):
    return minimised(lambda editor: editor.arguments(text), *words)


def statements(value):
    return [passage.text for passage in walked(lambda editor: editor.data(value))[0].passages]


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"a": ["ok", "a zebra"], "b": None}, {"a": ["ok"], "b": None}),
        ({"has_a_zebra": True, "b": 1}, {"b": 1}),
        ({"a": json.dumps({"b": "zebra", "c": 1}).replace("z", "\\u007a")}, {"a": '{"c": 1}'}),
        ({"link": "https://example.com/?q=%7Aebra"}, {"link": ""}),
    ],
)
def test_arguments_are_checked_decoded(given, left):
    assert json.loads(arguments(json.dumps(given), "zebra")) == left


def test_numbers_are_checked():
    assert data({"phone": 4155550123, "seats": 4}, "5550123") == {"seats": 4}


@pytest.mark.parametrize(
    "given",
    [
        {"who": "Maya", "has": "zebra"},
        {"Maya": {"has": "zebra"}},
        {"name": "Maya", "zebra": "yes"},
        {"name": "Maya", "zebra": {"stage": 2}},
        {"name": "Maya", "note": "has kept a zebra since last spring"},
        {"employee": {"name": "Maya"}, "leave": {"reason": "zebra"}},
        {"people": ["Maya"], "reason": "zebra"},
        [["Maya", "zebra"]],
        {"name": "Maya", "details": '{"has": "zebra"}'},
    ],
)
def test_a_field_is_read_with_whomever_its_record_is_about(given):
    assert "zebra" not in str(data(given, "Maya", "zebra"))
    assert data(given, "Tom", "zebra") == given


def test_a_record_is_about_its_subject_and_not_their_manager():
    record = {"fullName": "Omar Haddad", "manager": "Tom", "base_salary": 91000}
    assert statements(record) == [
        "Omar Haddad",
        "Omar Haddad's manager: Tom",
        "Omar Haddad's base salary: 91000",
    ]


def test_records_are_kept_apart():
    records = [{"name": "Maya", "has": "zebra", "desk": 4}, {"name": "Tom", "has": "zebra"}]
    assert data(records, "Maya", "zebra") == [{"name": "Maya", "desk": 4}, records[1]]


def test_a_record_written_by_python_is_read_by_field():
    result = str({"name": "Maya", "has": "zebra", "active": True})
    left = minimised(lambda editor: editor.returned_by("find").text(result), "Maya", "zebra")
    assert left == str({"name": "Maya", "active": True})


@pytest.mark.parametrize("text", ['{ "a":1.50 }', '{"path": "a.txt", "content": " hello\\n"}', '{"a": " "}'])
def test_untouched_arguments_keep_their_bytes(text):
    assert arguments(text, "zebra") == text


@pytest.mark.parametrize("broken", ['{"a": "\\u007aebra', '{"a": "zebra", "a": "ok"}', "[" * 5000 + "zebra"])
def test_broken_arguments_are_emptied(broken):
    assert arguments(broken, "zebra") == "{}"
