import threading

import pytest

from guard.reader import parallel


def test_each_text_is_read_once():
    seen = []
    texts = ["", *map(str, range(500))]
    assert parallel.for_each(lambda text: seen.append(text) or len(text), texts * 2) == {
        t: len(t) for t in texts
    }
    assert sorted(seen) == sorted(texts)


def test_a_helpers_failure_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(parallel, "_HELPERS", 1)
    caller, helped = threading.current_thread(), threading.Event()

    def work(text):
        if threading.current_thread() is caller:
            return helped.wait(30)
        helped.set()
        raise ValueError(text)

    with pytest.raises(ValueError):
        parallel.for_each(work, ["a", "b"])
