from hypothesis import given, settings
from hypothesis import strategies as st

from guard.bench.cache import ReplyCache, cache_key
from guard.bench.cases import Message

PROMPT = (Message("user", "Alice said the quarterly invoices go out on Friday, as agreed."),)
TEXT = st.lists(st.sampled_from(["a", "bé", "cat", " ", " ", "\n", ",", "\u2028"]), max_size=60).map("".join)


def test_a_quotation_of_the_prompt_is_not_stored_and_still_comes_back(tmp_path):
    path, reply = tmp_path / "replies.jsonl", "In short: the quarterly invoices go out on Friday. Thanks!"
    ReplyCache(path).put("key", PROMPT, reply)
    assert "quarterly" not in path.read_text()
    assert ReplyCache(path).get("key", PROMPT) == reply


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TEXT, TEXT)
def test_any_reply_comes_back_unchanged(shared, own):
    cache, prompt = ReplyCache(None), (Message("user", shared),)
    cache.put("key", prompt, own + shared[3:] + own)
    assert cache.get("key", prompt) == own + shared[3:] + own


def test_half_a_line_from_an_interrupted_run_loses_nothing_else(tmp_path):
    path = tmp_path / "replies.jsonl"
    ReplyCache(path).put("first", PROMPT, "one")
    path.write_text(path.read_text() + '{"key": "sec')
    ReplyCache(path).put("second", PROMPT, "two")
    assert [ReplyCache(path).get(key, PROMPT) for key in ("first", "second")] == ["one", "two"]


def test_the_key_depends_on_model_prompt_and_sample():
    keys = {cache_key({"model": m}, p, s) for m in "ab" for p in (PROMPT, PROMPT * 2) for s in (0, 1)}
    assert len(keys) == 8
