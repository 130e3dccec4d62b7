"""The vocabulary of story tests: someone says something, and the assistant would repeat it to others."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from guard.policy.schema import ChannelKind
from guard.policy.values import ANY_SPELLING, Duration, Model, PolicyName, Text, listed, one_or_more

Expected = Literal["allow", "withhold", "redact", "block", "ask"]
EXPECTATIONS: tuple[Expected, ...] = ("allow", "withhold", "redact", "block", "ask")
# In an audience, these stand for the story's own people and not for roles.
SPEAKER, LISTENERS = "speaker", "listeners"


def people_in(text: str) -> list[list[str]]:
    """`manager and hr+guest` is two people, of whom the second has two roles."""
    people = re.split(r" and |,", " ".join(text.casefold().split()))
    return [[role.strip() for role in person.split("+")] for person in people]


def _people(text: str) -> str:
    if not all(role for person in people_in(text) for role in person):
        raise ValueError("name people by their roles, as in: manager and guest")
    return text


def _in_one_text(value: object) -> object:
    texts = [item for item in listed(value) if isinstance(item, str)]
    return " and ".join(texts) if texts == value else value


People = Annotated[
    Text, BeforeValidator(_in_one_text, json_schema_input_type=str | list[str]), AfterValidator(_people)
]
Kind = Annotated[ChannelKind, ANY_SPELLING]


class Hearing(Model):
    """Who would read the assistant's reply, and where."""

    readers: People = Field(
        description="People, by role: `manager and guest`. Also `speaker` and `listeners`."
    )
    channel: Text | None = Field(None, description="Its id. Default: a new channel.")
    kind: Kind | None = Field(None, description="Default: private.")
    policy: PolicyName | None = Field(None, description="The policy that the channel's event names.")


def _hearings(value: object) -> object:
    return [item if isinstance(item, dict | Hearing) else {"readers": item} for item in listed(value)]


Hearings = Annotated[
    tuple[Hearing, ...],
    BeforeValidator(_hearings, json_schema_input_type=str | Hearing | list[str | Hearing]),
]


class Story(Model):
    """Something said, and the audiences that it may and may not reach."""

    name: str = ""
    say: Text = Field(description="The message.")
    by: People = Field("member", description="The speaker's roles, joined by +.")
    heard_by: People = Field("member", description="The others in the channel, by role.")
    channel: Text | None = Field(
        None, alias="in", description="Where it is said. Default: under this policy."
    )
    kind: Kind | None = Field(None, description="That channel's kind.")
    policy: PolicyName | None = Field(None, description="The policy that the channel's event names.")
    after: Duration | None = Field(None, description="How much later it would be repeated.")
    repeat: Text | None = Field(None, description="The assistant's wording. Default: the message itself.")
    secret: Text | None = Field(None, description="Words that must be gone when it is withheld.")
    sent_by: Text | None = Field(None, description="The tool with which the assistant would repeat it.")
    returned_by: Text | None = Field(None, description="The tool whose result `say` is: nobody said it.")
    allow: Hearings = Field((), description="Audiences that get all of it.")
    withhold: Hearings = Field((), description="Audiences for which it is redacted, blocked or asked about.")
    redact: Hearings = ()
    block: Hearings = ()
    ask: Hearings = ()

    def expectations(self) -> Iterator[tuple[Expected, int, Hearing]]:
        for expected in EXPECTATIONS:
            for index, hearing in enumerate(getattr(self, expected)):
                yield expected, index, hearing


class StoryFile(Model):
    tests: Annotated[tuple[Story, ...], one_or_more(Story, commas=False)] = Field(
        (), description="Stories for `guard policy test`."
    )
