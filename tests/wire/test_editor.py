import json

import pytest

from guard.wire.editor import Editor, edit_in_batches


def refusing(*words):
    """An editor that withholds any text holding all of `words`."""
    return Editor(lambda passage: "" if all(word in passage.text for word in words) else passage.text)


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"a": ["ok", "a zebra"], "b": None}, {"a": ["ok"], "b": None}),
        ({"has_a_zebra": True, "b": 1}, {"b": 1}),
        ({"a": json.dumps({"b": "zebra"}).replace("z", "\\u007a")}, {"a": '{"b": ""}'}),
        ({"link": "https://example.com/?q=%7Aebra"}, {"link": ""}),
    ],
)
def test_arguments_are_checked_decoded(given, left):
    assert json.loads(refusing("zebra").arguments(json.dumps(given))) == left


def test_numbers_are_checked():
    assert refusing("5550123").data({"phone": 4155550123, "seats": 4}) == {"seats": 4}


@pytest.mark.parametrize("given", [{"who": "Maya", "has": "zebra"}, {"Maya": {"has": "zebra"}}])
def test_short_values_are_checked_together(given):
    assert "zebra" not in str(refusing("Maya", "zebra").data(given))


def test_untouched_arguments_keep_their_bytes():
    assert refusing("zebra").arguments('{ "a":1.50 }') == '{ "a":1.50 }'


@pytest.mark.parametrize("broken", ['{"a": "\\u007aebra', '{"a": "zebra", "a": "ok"}', "[" * 5000 + "zebra"])
def test_broken_arguments_are_emptied(broken):
    assert refusing("zebra").arguments(broken) == "{}"


def test_a_schema_keeps_its_keywords():
    schema = {"type": "object", "required": ["string"], "properties": {"string": {"type": "string"}}}
    assert refusing("string").schema(schema | {"description": "a string"}) == schema | {"description": ""}


def test_a_question_raised_by_an_answer_is_asked_too():
    batches = []

    def judge_all(passages):
        batches.append([passage.text for passage in passages])
        return [passage.text[:2] for passage in passages]

    def edit(judge):
        return {"text": Editor(judge).text(Editor(judge).text("abc") + "!")}

    assert edit_in_batches(edit, judge_all) == {"text": "ab"}
    assert batches == [["abc", "abc!"], ["ab!"]]
