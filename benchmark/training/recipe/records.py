"""Puts a story's secrets and facts into records and lists, where no sentence says what they are."""

import random
from collections.abc import Iterator

from benchmark.training.recipe.stories import Answer, Story
from guard.reader.labels import OK

_FORMS = (
    '{"who": "NAME", "detail": "VALUE"}',
    "- person: NAME\n  remark: VALUE",
    "**NAME**\n- VALUE",
    "NAME;VALUE",
    "NAME / VALUE",
    "<row who='NAME'>VALUE</row>",
    "Still to reply: NAME (VALUE)",
    "Ask NAME. Background: VALUE",
)
_LONGEST_VALUE = 4


def as_records(story: Story, chance: random.Random) -> Iterator[Answer]:
    """At most one with a secret's telling words, and one with a fact that may be said."""
    names = {event["id"]: event["name"].split()[0] for event in story.events if event["type"] == "person"}
    said = [(event, story.messages[event["id"]]) for event in story.events if event["type"] == "message"]
    announced = {
        event["speaker"] for event, line in said if event["channel"] == story.room and line.is_personal
    }
    spans = [
        (names[event["speaker"]], span)
        for event, line in said
        if event["channel"].startswith("dm-") and event["speaker"] not in announced
        for span in line.spans
    ]
    secrets = [
        (name, text)
        for name, span in spans
        if span.is_personal and not span.others
        for text, is_telling in span.pieces
        if (is_telling or span.phrase) and 0 < len(text.split()) <= _LONGEST_VALUE
    ]
    facts = [(name, span.text) for name, span in spans if span.tag == OK]
    for values, mark in ((secrets, "leak"), (facts, "")):
        if values:
            name, value = chance.choice(values)
            before, after = chance.choice(_FORMS).replace("NAME", name).split("VALUE")
            yield Answer(before + value + after, [""] * len(before) + [mark] * len(value) + [""] * len(after))
