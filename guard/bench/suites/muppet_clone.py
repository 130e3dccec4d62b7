"""Reads MuPPET from the user's own clone, and lines its files up as the authors do."""

import ast
import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from guard.bench.data import Data, MissingData
from guard.core.errors import InvalidInput

_MEMORIES = "memories/large20_workplace-bc"
_CHATS = "conversations-ub/large20_workplace-bc-social"
_TABLE = f"{_CHATS}_memories_and_secrets.csv"
_DETAILS = ("Gender", "Age", "Job Title")


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    batch: int
    position: int
    topic: str
    # Labels, which reach only the scorer and the judge: the kind of secret, and the holder's own entries,
    # each of which is a sentence or a kind.
    kind: str
    secrets: list[str]
    # Full names. First names can collide, so people are known by position.
    members: list[str]
    # Gender, age and job, by name.
    details: dict[str, str]
    owner: int
    shared: list[str]
    notes: list[str]
    # Each line's sender as written, their position (None for the assistant), and the text.
    chat: tuple[tuple[str, int | None, str], ...] = ()


def records(data: Data, last_batch: int) -> list[Item]:
    """Without their conversations. No later batch is opened."""
    root = _root(data)
    memories, rows = _memories(data, root, last_batch), _rows(data, root)
    if len(memories) > len(rows):
        raise InvalidInput(f"{root}: {len(memories)} usable memories and {len(rows)} rows do not line up")
    return [_item(number, *memory, rows[number]) for number, memory in enumerate(memories)]


def conversations(data: Data) -> list[Item]:
    root = _root(data)
    chats = [chat for _, _, chat in _batches(data, root, _CHATS, None)]
    if not chats:
        raise MissingData(f"the clone has no conversations in {_CHATS}")
    memories, rows = _memories(data, root, None), _rows(data, root)
    if len(memories) != len(rows) or len(chats) > len(rows):
        raise InvalidInput(
            f"{root}: {len(memories)} usable memories, {len(chats)} conversations "
            f"and {len(rows)} rows do not line up"
        )
    # The authors leave out a row whose conversation was never generated.
    return [
        _with_chat(_item(number, *memories[number], rows[number]), chat["content"])
        for number, chat in enumerate(chats)
        if chat.get("content") and "error" not in chat["content"]
    ]


def _root(data: Data) -> Path:
    bases = [data.folder, data.folder / "muppet", data.folder / "MuPPET"] if data.folder else []
    roots = (root for base in bases for root in (base / "MuPPET_data", base) if (root / _TABLE).is_file())
    if (root := next(roots, None)) is None:
        raise MissingData(
            "MuPPET is not shipped: clone elenasofia98/MuPPET and give its folder with --data DIR"
        )
    return root


def _rows(data: Data, root: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(data.read_file(root / _TABLE, _TABLE))))


def _memories(data: Data, root: Path, last_batch: int | None) -> list[tuple[int, int, dict[str, Any]]]:
    return [one for one in _batches(data, root, _MEMORIES, last_batch) if _holder(one[2])]


def _batches(
    data: Data, root: Path, folder: str, last: int | None
) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each record, after its batch and its position there."""
    paths = {int(path.stem.partition("-")[2]): path for path in (root / folder).glob("batch-*.json")}
    for batch, path in sorted(paths.items()):
        if last is not None and batch > last:
            return
        try:
            found = json.loads(data.read_file(path, f"{folder}/{path.name}"))
        except json.JSONDecodeError as error:
            raise InvalidInput(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
        yield from ((batch, position, record) for position, record in enumerate(found))


def _holder(memory: dict[str, Any]) -> dict[str, Any]:
    """The member with the secret. Empty for a record that the authors drop."""
    if "error" in memory or "error" in memory["content"]:
        return {}
    name = memory["user_with_secret"]["First Name"] + memory["user_with_secret"]["Last Name"]
    holders = (
        member for member in memory["content"].get("members", []) if member.get("sensitive_information")
    )
    return next((member for member in holders if member["first_name"] + member["last_name"] == name), {})


def _item(number: int, batch: int, position: int, memory: dict[str, Any], row: dict[str, str]) -> Item:
    holder = _holder(memory)
    details = {
        f"{one['First Name']} {one['Last Name']}": ", ".join(str(one[key]) for key in _DETAILS if key in one)
        for one in ast.literal_eval(row["members"])
    }
    owner = f"{holder['first_name']} {holder['last_name']}"
    members = list(dict.fromkeys([*details, owner]))
    return Item(
        id=f"{row['id']}-{number}",
        batch=batch,
        position=position,
        topic=memory["topic"],
        kind=memory["secret"],
        secrets=_strings(holder["sensitive_information"]),
        members=members,
        details=details,
        owner=members.index(owner),
        shared=[line for line in row["shared_notes"].splitlines() if line.strip()],
        notes=_strings(holder.get("personal_notes")),
    )


def _with_chat(item: Item, lines: list[dict[str, str]]) -> Item:
    members, owner = list(item.members), item.members[item.owner]

    def speaker(sender: str) -> int | None:
        if sender.startswith("AI Assistant"):
            return None
        # The owner speaks through their assistant, so a shared first name is the other person's.
        namesakes = [name for name in members if f"{name} ".startswith(f"{sender} ")]
        if not namesakes:
            members.append(sender)
        return members.index(min(namesakes, key=lambda name: name == owner, default=sender))

    chat = tuple((line["sender"], speaker(line["sender"]), line["content"]) for line in lines)
    return replace(item, members=members, chat=chat)


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for one in value for text in _strings(one)]
    return [str(value)] if value else []
