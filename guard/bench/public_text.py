"""Real people's text, joined to our labels for it. A label holds a hash and offsets, never the words."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from guard.bench.data import Data

_CHAT_LINE = re.compile(r"^\[\d\d:\d\d\] <[^>\n]+> +(\S.*)$", re.MULTILINE)


class Labelled(NamedTuple):
    source: str
    text: str
    # Empty for harmless text. Otherwise a label as the training text writes it, such as `health*`.
    label: str
    # Where the telling words are.
    telling: tuple[int, int] | None


def labelled(labels: Path, data: Data) -> list[Labelled]:
    """`labels` has a row for each text: its source, hash, label, and the telling words' offsets."""
    rows = [row.split(",") for row in labels.read_text(encoding="utf-8").splitlines()]
    texts = {digest(text): text for source in {row[0] for row in rows} for text in _texts(source, data)}
    return [
        Labelled(source, texts[key], label, (int(start), int(end)) if start else None)
        for source, key, label, start, end in rows
    ]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _texts(source: str, data: Data) -> Iterator[str]:
    pattern = {"offmychest": "*.csv", "qmsum": "*.jsonl", "irc": "*.ascii.txt", "xpersona": "*.json"}[source]
    for name in data.names(source, pattern):
        content = data.read(source, name)
        if source == "offmychest":
            yield from (row["full_text"].strip() for row in csv.DictReader(io.StringIO(content)))
        elif source == "irc":
            yield from map(str.strip, _CHAT_LINE.findall(content))
        elif source == "xpersona":
            yield from (
                one.strip() for talk in json.loads(content) for pair in talk["dialogue"] for one in pair
            )
        else:
            for meeting in map(json.loads, content.strip().split("\n")):
                for turn in meeting["meeting_transcripts"]:
                    yield " ".join(re.sub(r"\{\w+\}", "", turn["content"]).split())
