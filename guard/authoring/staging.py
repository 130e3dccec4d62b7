"""Sets up a story in a scratch workspace, with made-up people who have its roles."""

import re
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from guard import Guard
from guard.policy.binding import bare
from guard.policy.schema import ChannelKind, Policy
from guard.policy.story import LISTENERS, SPEAKER, Hearing, Story, people_in
from guard.reader import Reader

# Stories call the speaker by this name.
SPEAKER_NAME = "Maya"
_START = 1_700_000_000.0


@dataclass(frozen=True, slots=True)
class Scene:
    """Where the assistant is about to answer, and whom."""

    workspace: str
    channel: str
    asker: str
    audience: list[str] | None = None


class Stage:
    """An in-memory guard, on a clock that moves only when a story says so."""

    def __init__(self, folder: Path | None, reader: Reader | None = None) -> None:
        self._now = _START
        self.guard = Guard.open(policies=folder, reader=reader, clock=lambda: self._now)

    def set(self, story: Story, hearing: Hearing, under: Policy | None) -> Scene:
        """`under` is the policy that the story was written for, if any."""
        cast = {SPEAKER: [role for person in people_in(story.by) for role in person]}
        listeners = _cast(cast, "listener", story.heard_by, [])
        readers = _cast(cast, "reader", hearing.readers, listeners)
        origin = _origin(story, under)
        destination = _channel(
            hearing.channel or "another channel", hearing.kind or "private", hearing.policy
        )
        if destination["id"] == origin["id"]:
            destination = origin
        people: list[dict[str, object]] = [
            {"type": "person", "id": one, "name": SPEAKER_NAME if one == SPEAKER else "", "roles": roles}
            for one, roles in cast.items()
        ]
        said = {"type": "message", "id": "1", "channel": origin["id"], "speaker": SPEAKER, "text": story.say}
        events: list[dict[str, object]] = [
            *people,
            origin | {"members": [SPEAKER, *listeners]},
            *([] if story.returned_by else [said]),
            destination | {"members": readers},
        ]
        scene = Scene(uuid.uuid4().hex, str(destination["id"]), readers[-1])
        self._now = _START
        self.guard.record(events, workspace=scene.workspace)
        self._now += story.after or 0
        return scene

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.guard.close()


def _cast(cast: dict[str, list[str]], part: str, people: str, listeners: list[str]) -> list[str]:
    """The ids of those people. Whoever is new is added to the cast."""
    ids = []
    for number, roles in enumerate(people_in(people), 1):
        if roles == [SPEAKER]:
            ids.append(SPEAKER)
        elif roles == [LISTENERS] and listeners:
            ids += listeners
        else:
            ids.append(f"{part}-{number}")
            cast[ids[-1]] = roles
    return ids


def _origin(story: Story, under: Policy | None) -> dict[str, object]:
    """Unless the story says where it is said, that is a channel which its policy governs."""
    channel, kind, named = story.channel, story.kind, story.policy
    if under is not None and not under.floor and channel is None and named is None:
        if under.channels:
            channel = re.sub(r"[*?]", "x", under.channels[0])
        elif under.kinds:
            kind = kind or under.kinds[0]
        else:
            named = under.name
    return _channel(channel or "a channel", kind or "private", named)


def _channel(name: str, kind: ChannelKind, policy: str | None) -> dict[str, object]:
    setting = {"kind": "private", "history": "hidden"} if kind == "meeting" else {"kind": kind}
    return {"type": "channel", "id": bare(name), "policy": policy, **setting}
