"""Reads several texts at once. The model frees the interpreter, so an idle core can take a share."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# With more, the Python around the model would be the limit.
_HELPERS = min(os.cpu_count() or 1, 4) - 1
_POOL = ThreadPoolExecutor(max(_HELPERS, 1), "guard-reader")


def for_each(work: Callable[[str], T], texts: Iterable[str]) -> dict[str, T]:
    """The caller works too and never waits for a busy pool, so under load this is a plain loop."""
    waiting, done = deque(dict.fromkeys(texts)), dict[str, T]()

    def drain() -> None:
        try:
            while (text := _next(waiting)) is not None:
                done[text] = work(text)
        finally:
            waiting.clear()

    helpers = [_POOL.submit(drain) for _ in range(min(_HELPERS, len(waiting) - 1))]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return done


def _next(waiting: deque[str]) -> str | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
