"""A message and its edits: which text stands, and who could read each one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, takewhile

from guard.core.audience import can_read
from guard.core.channels import Channel
from guard.core.events import LONGEST_DELAY
from guard.core.messages import Message, Origin
from guard.core.timeline import EARLIEST
from guard.ledger.records import Note
from guard.ledger.workspace import Workspace
from guard.recording import terms

# The speaker of an edit whose message has not arrived.
UNKNOWN = "(unknown)"
_LAST_EDIT, _DELETED = "edit", "delete"


def remove_text(
    workspace: Workspace, message: Message, *, keep_meaning: bool = False, at: float | None = None
) -> None:
    """Leaves a tombstone. Nobody who joins later can read text that is gone, so its readers are fixed."""
    origin = message.origin
    channel = workspace.channels[origin.channel]
    if at is not None and origin.follows_roster:
        origin = replace(origin, ended=at if origin.ended is None else min(at, origin.ended))
    if message.text is None and keep_meaning:
        workspace.put(replace(message, origin=origin))
        return
    if origin.readers is not None or not channel.is_open_at(origin.epoch):
        origin = _narrowed(origin, _readers(workspace, origin, channel))
    elif origin.removed_at is None:
        origin = replace(origin, removed_at=channel.epoch)
    workspace.put(message.tombstone(origin, keep_meaning=keep_meaning))


def _readers(workspace: Workspace, origin: Origin, channel: Channel) -> frozenset[str]:
    if origin.readers is not None:
        return origin.readers
    return frozenset(one for one in channel.stints if can_read(workspace.people[one], origin, channel))


def _narrowed(origin: Origin, readers: frozenset[str]) -> Origin:
    return replace(origin, readers=readers, is_from_roster=origin.follows_roster)


@dataclass(frozen=True, slots=True)
class Versions:
    """Versions are numbered as they arrive. One at most still has its text."""

    workspace: Workspace
    channel: str
    id: str
    now: float

    def all(self) -> list[Message]:
        return self._series("message")

    def early_edits(self) -> list[Message]:
        """Those that arrived before the message."""
        return self._series("early-edit")

    def key(self, number: int, series: str = "message") -> str:
        return self.workspace.fingerprints.name(series, self.channel, self.id, str(number))

    def edit(self, digest: int, stated: float | None, write: Callable[[str, Origin], Message]) -> None:
        """`write` stores the new text under a key, with an origin."""
        workspace, versions = self.workspace, self.all()
        at = self.now if stated is None else stated
        standing = next((one for one in versions if one.text is not None), None)
        noted = self._time_of(_LAST_EDIT)
        last = max(noted or EARLIEST, *map(_written, versions))
        is_late = stated is not None and at < last and not at <= self.now < last - LONGEST_DELAY
        if standing is not None and standing.digest == digest and not is_late:
            if stated is not None:
                workspace.put(Note(_LAST_EDIT, self.key(0), at=at))
            return
        if any(
            one.digest == digest and (_written(one) == at or (stated is None and standing is None))
            for one in versions
        ):
            return

        # So late an edit may be the newest after all, with a wrong clock. Then neither text stands.
        is_doubted = is_late and (at <= self.now < last or last - at > LONGEST_DELAY)
        earlier = [one for one in versions if not is_late or _written(one) <= at]
        old = max(reversed(versions if is_doubted else earlier or versions), key=_written)
        old = standing if standing and not is_late else old
        new = write(self.key(len(versions)), self._origin_of_edit(old.origin, at))
        for one in earlier:
            remove_text(workspace, one, keep_meaning=True, at=at)
        self._keep_confidence(old, new)
        later = [one for one in versions if one not in earlier]
        for one in later:
            origin = replace(one.origin, edited=tuple(sorted({at, *one.origin.edited})))
            workspace.put(replace(one, origin=origin))
            self._keep_confidence(new, one)
        if is_doubted and standing is not None:
            remove_text(workspace, workspace.messages[standing.key], keep_meaning=True)
        # A late edit must not bring back what was replaced, deleted or erased.
        if is_late or standing is None:
            ends = (*map(_written, later), noted if is_late else None, self._time_of(_DELETED))
            ended = min((end for end in ends if end is not None), default=None)
            remove_text(workspace, workspace.messages[new.key], keep_meaning=standing is not None, at=ended)

    def delete(self, stated: float | None) -> None:
        if stated is not None and stated < (self._time_of(_DELETED) or float("inf")):
            self.workspace.put(Note(_DELETED, self.key(0), at=stated))
        for version in (*self.all(), *self.early_edits()):
            remove_text(self.workspace, version, at=self.now if stated is None else stated)

    def edit_early(
        self, digest: int, speaker: str, stated: float | None, write: Callable[[str, Origin], Message]
    ) -> None:
        """Nobody knows who read a message that the guard has not seen, so it is its speaker's alone."""
        early, channel = self.early_edits(), self.workspace.channels[self.channel]
        if any((one.digest, one.origin.stated) == (digest, stated) for one in early):
            return
        at = self.now if stated is None else min(stated, self.now)
        origin = Origin(channel.id, speaker, channel.epoch, channel.setting, at, None, frozenset())
        written = write(self.key(len(early), "early-edit"), replace(origin, stated=stated))
        if self._time_of(_DELETED) is not None:
            remove_text(self.workspace, written)

    def catch_up(self) -> None:
        """Applies the edits and the deletion that arrived before the message did."""
        for early in self.early_edits():
            self.workspace.remove(early)
            self._adopt(early)
        if (deleted := self._time_of(_DELETED)) is not None:
            self.delete(deleted)

    def _adopt(self, early: Message) -> None:
        def write(key: str, origin: Origin) -> Message:
            def named(people: tuple[str, ...]) -> tuple[str, ...]:
                return tuple(sorted({origin.speaker if one == UNKNOWN else one for one in people}))

            clauses = tuple(replace(one, subjects=named(one.subjects)) for one in early.clauses)
            source, serial = self.all()[0].source, self.workspace.last_serial + 1
            adopted = replace(early, key=key, origin=origin, source=source, clauses=clauses, serial=serial)
            self.workspace.put(adopted)
            return adopted

        self.edit(early.digest, early.origin.stated, write)

    def _origin_of_edit(self, old: Origin, at: float) -> Origin:
        channel = self.workspace.channels[self.channel]
        origin = replace(old, edited=(*(one for one in old.edited if one < at), at), ended=None)
        if channel.is_open_at(origin.epoch):
            # A guest who has left since did not see the new text.
            return replace(origin, epoch=channel.epoch)
        if origin.epoch != channel.epoch:
            return _narrowed(origin, _readers(self.workspace, origin, channel) & channel.members)
        return origin

    def _keep_confidence(self, old: Message, new: Message) -> None:
        if held := next((one.terms for one in old.clauses if one.is_confided), None):
            self.workspace.put(terms.confided(self.workspace.messages[new.key], held))

    def _time_of(self, topic: str) -> float | None:
        note = self.workspace.note(topic, self.key(0))
        return None if note is None else note.at

    def _series(self, name: str) -> list[Message]:
        keys = (self.key(number, name) for number in count())
        return list(self.workspace.existing(takewhile(self.workspace.messages.__contains__, keys)))


def _written(version: Message) -> float:
    return version.origin.edited[-1] if version.origin.edited else EARLIEST
