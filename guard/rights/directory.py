"""Names for ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from guard.ledger.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Directory:
    """Copied out of a workspace, so it can be used once that is unlocked."""

    people: Mapping[str, str] = field(default_factory=dict)
    channels: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, view: Workspace) -> "Directory":
        people = {one.id: one.name or one.id for one in view.people.values()}
        channels = {}
        for one in view.channels.values():
            if one.setting.kind != "dm":
                channels[one.id] = f"#{(one.name or one.id).lstrip('#')}"
            elif 0 < len(one.stints) <= 3:
                channels[one.id] = f"{' and '.join(sorted(people.get(p, p) for p in one.stints))}’s DM"
            else:
                channels[one.id] = one.name or one.id
        return cls(people, channels)

    def person(self, person: str | None) -> str:
        return "someone" if person is None else self.people.get(person, person)

    def channel(self, channel: str) -> str:
        return self.channels.get(channel, channel)


def id_for(given: str | None, names: Mapping[str, str]) -> str | None:
    """An id as it is, or the id of the only one with that name."""
    if given is None or given in names:
        return given
    wanted = _bare(given)
    found = [one for one, name in names.items() if wanted in (_bare(name), _bare(one))]
    return found[0] if len(found) == 1 else given


def _bare(name: str) -> str:
    return name.strip().lstrip("#@").casefold().replace("'", "’")
