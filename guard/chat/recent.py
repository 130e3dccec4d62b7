"""A map that forgets its oldest keys."""

import threading
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    def __init__(self, size: int = 10_000) -> None:
        self._size, self._lock = size, threading.Lock()
        self._items: dict[K, V] = {}

    def add(self, key: K, value: V) -> bool:
        """Whether the key is new. A known key keeps its value."""
        with self._lock:
            if key in self._items:
                return False
            self._items[key] = value
            if len(self._items) > self._size:
                del self._items[next(iter(self._items))]
            return True

    def get(self, key: K) -> V | None:
        return self._items.get(key)
