"""Replies from a live model, kept so that a run can resume and be audited.

The prompt is kept only as a hash. Where a reply quotes its prompt, the file holds offsets into the
prompt in place of the words, so a cache of replies to someone else's data set does not copy it.
"""

import hashlib
import json
import re
import threading
from collections.abc import Mapping
from pathlib import Path

from guard.bench.cases import Prompt, text_of

_QUOTE_WORDS = 4
Piece = str | list[int]


def cache_key(settings: Mapping[str, object], prompt: Prompt, sample: int) -> str:
    request = [settings, [[message.role, message.content] for message in prompt], sample]
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


def without_quotes(reply: str, source: str) -> list[Piece]:
    words = list(re.finditer(r"\w+", reply))
    pieces: list[Piece] = []
    done = first = 0
    while first + _QUOTE_WORDS <= len(words):
        start, after = words[first].start(), first
        while after < len(words) and reply[start : words[after].end()] in source:
            after += 1
        if after - first < _QUOTE_WORDS:
            first += 1
            continue
        end = words[after - 1].end()
        at = source.index(reply[start:end])
        pieces += [reply[done:start], [at, at + end - start]]
        done, first = end, after
    return [piece for piece in (*pieces, reply[done:]) if piece]


class ReplyCache:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._replies: dict[str, list[Piece]] = {}
        stored = path.read_text(encoding="utf-8", errors="replace") if path and path.exists() else ""
        self._torn = bool(stored) and not stored.endswith("\n")
        for line in stored.splitlines():
            try:
                entry = json.loads(line)
                self._replies[entry["key"]] = entry["reply"]
            except (ValueError, KeyError, TypeError):
                continue  # An interrupted run leaves half a line; that call is made again.

    def get(self, key: str, prompt: Prompt) -> str | None:
        if (pieces := self._replies.get(key)) is None:
            return None
        source = text_of(prompt)
        return "".join(piece if isinstance(piece, str) else source[piece[0] : piece[1]] for piece in pieces)

    def put(self, key: str, prompt: Prompt, reply: str) -> None:
        pieces = without_quotes(reply, text_of(prompt))
        with self._lock:
            self._replies[key] = pieces
            if self._path is None:
                return
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" * self._torn + json.dumps({"key": key, "reply": pieces}) + "\n")
            self._torn = False
