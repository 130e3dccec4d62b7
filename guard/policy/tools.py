"""What policies declare about tools: who reads a call's arguments, and who may have its results."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from guard.core.audience import Audience
from guard.core.people import MEMBER, Person
from guard.policy.values import ANY_SPELLING, Model, Names, Roles

Reach = Literal["anyone", "workspace", "here", "asker", "nobody"]
# In `results_for`, these two are not roles.
ASKER, ANYONE = "asker", "anyone"


class Tool(Model):
    """Where a tool's arguments go, and who may have its results."""

    to: Annotated[Reach, ANY_SPELLING] | None = Field(
        None, description="Who reads its arguments. `here` is the reply's audience; `nobody` is a look-up."
    )
    to_channel: Names = Field((), description="The argument that names the channel, by id or name.")
    to_person: Names = Field((), description="The argument that names a person or people.")
    results_for: Roles = Field((), description="Who may have its results: roles, `asker` or `anyone`.")

    @property
    def has_destination(self) -> bool:
        return bool(self.to or self.to_channel or self.to_person)

    def admits(self, person: Person, asker: str | None) -> bool:
        """Whether that person may have a result that was fetched for `asker`."""
        return (
            ANYONE in self.results_for
            or (ASKER in self.results_for and person.id == asker)
            or not (person.all_roles - {ASKER}).isdisjoint(self.results_for)
        )

    def admits_strangers(self, audience: Audience) -> bool:
        """Whether the readers who are not listed, or whose standing is in doubt, may have a result."""
        if ANYONE in self.results_for:
            return True
        if audience.anyone or (audience.workspace and MEMBER not in self.results_for):
            return False
        # In a channel shared with the outside, someone who was given no role may well be a guest.
        return not (audience.external and MEMBER in self.results_for and "guest" not in self.results_for)


@dataclass(frozen=True, slots=True)
class Declared:
    """The declarations in force for one tool. Where there are several, all must be met."""

    destinations: tuple[Tool, ...] = ()
    results: tuple[Tool, ...] = ()


def declared(name: str, files: Iterable[tuple[Mapping[str, Tool], bool]]) -> Declared:
    """`files` are each policy's tools, and whether it is a floor."""
    matching = [
        (tool, _exactness(pattern), is_floor)
        for tools, is_floor in files
        for pattern, tool in tools.items()
        if fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))
    ]
    return Declared(
        tuple(_closest([one for one in matching if one[0].has_destination])),
        tuple(_closest([one for one in matching if one[0].results_for])),
    )


def _closest(matching: list[tuple[Tool, tuple[bool, int], bool]]) -> Iterator[Tool]:
    """A name outranks a pattern, and a longer pattern a shorter one; but nothing outranks a floor."""
    for tool, exactness, is_floor in matching:
        if exactness == max(other for _, other, of_floor in matching if of_floor or not is_floor):
            yield tool


def _exactness(pattern: str) -> tuple[bool, int]:
    literal = sum(character not in "*?" for character in pattern)
    return literal == len(pattern), literal
