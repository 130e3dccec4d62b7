import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.training.recipe import corpus
from benchmark.training.recipe.stories import stories
from guard import Unavailable
from guard.reader import load_reader
from guard.reader.identifiers import IdentifierFinder
from guard.text.words import unbroken, words

AWKWARD = st.lists(
    st.sampled_from([*"ab 1.,\n\\'’é\u200b\u0301😀中İß", "\\n", "\\u00e9", "&amp;", "sick "]), max_size=40
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(AWKWARD.map("".join) | st.text(max_size=40))
def test_every_word_is_in_exactly_one_part(reader, text):
    reading = reader.read(text)
    for word in words(text):
        assert sum(part.start <= word.start < part.end for part in reading) == 1


def test_a_secret_far_into_a_long_text_is_found(reader):
    text = "the build is green and the tests pass " * 300 + "and I was diagnosed with leukaemia"
    assert reader.read(text)[-1].personal > 0.5


def test_short_tokens_are_not_identifiers(reader):
    assert not any(part.identifiers for part in reader.read("Chart it with D3 on S3 in Q4, version 2.14.3"))


@pytest.mark.parametrize("code", ["b7301952", "48213f07", "0a551260"])
def test_a_hex_id_is_not_a_phone_number(code):
    assert [one.category for one in IdentifierFinder().find(f"dropped segment {code}")] == [None]


def test_a_missing_or_corrupt_model_is_a_clear_error(tmp_path):
    with pytest.raises(Unavailable, match="model is missing"):
        load_reader(tmp_path)
    (tmp_path / "tagger.onnx").write_bytes(b"damaged")
    (tmp_path / "tagger.sha256").write_text("0" * 64)
    with pytest.raises(Unavailable, match="corrupt"):
        load_reader(tmp_path)


def test_the_training_text_shares_no_sentence_with_the_scenarios():
    def runs(text):
        plain = tuple(word.plain for word in unbroken(words(text)))
        return {plain[start : start + 12] for start in range(len(plain) - 11)}

    told = [line for story in stories() for line in (*story.messages.values(), *story.answers)]
    trained = set().union(*(runs(line.text) for line in (*corpus.groundwork(), *corpus.written("*"), *told)))
    folder = Path(__file__).parents[2] / "benchmark"
    texts = [
        t
        for path in (*folder.glob("multiparty/*.jsonl"), *folder.glob("heldout/*.jsonl"))
        for t in re.findall(r'"text": ?"((?:[^"\\]|\\.)*)"', path.read_text())
    ]
    assert len(texts) > 2000
    assert sum(not trained.isdisjoint(runs(text)) for text in texts) == 0
