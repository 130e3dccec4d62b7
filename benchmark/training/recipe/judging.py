"""Fits the judge's two models, on what the guard itself sees in the stories."""

import random
from collections.abc import Iterable, Iterator, Sequence

from benchmark.training.recipe.corpus import Line
from benchmark.training.recipe.records import as_records
from benchmark.training.recipe.regression import signed_regression
from benchmark.training.recipe.stories import Answer, Story
from guard import Guard
from guard.facade import DEFAULT_WORKSPACE
from guard.reader.labels import NEUTRAL, OK
from guard.reader.reading import Reader
from guard.text.sentences import sentences
from guard.text.words import words
from guard.tracing.candidates import Shown
from guard.tracing.judgement import Exposure, Invention, conveys, exposure, invention
from guard.tracing.reply import voice_of
from guard.tracing.screen import Screen, Voice

_AGAINST = ("nobody", "owner_told", "near_what_was_told", "rests_on_their_news", "near_their_news", "heard")
# Stories that share a workspace, so that each answer also meets secrets that have nothing to do with it.
_TOGETHER = 20
# How many times over each counts. Real answers leak far less often than these, and most are about nobody.
_HARMLESS, _GENERAL = 2, 4
# How many times a story is put into records, each time in other forms. The reader sees least in those.
_RECORDS = 2

Example = tuple[Exposure | Invention, bool]


def fit(stories: Sequence[Story], lines: Iterable[Line], reader: Reader) -> dict[str, dict[str, float]]:
    chance = random.Random(0)
    general = [Answer(line.text, [""] * len(line.text)) for line in lines if _is_general(line)]
    stories, general, found = chance.sample(stories, len(stories)), chance.sample(general, len(general)), []
    for first in range(0, len(stories), _TOGETHER):
        with Guard.open(reader=reader) as guard:
            together = stories[first : first + _TOGETHER]
            guard.record([event for story in together for event in story.events])
            for number, story in enumerate(together, first):
                records = [one for _ in range(_RECORDS) for one in as_records(story, chance)]
                found += _examples(guard, story, [*story.answers, *records])
                found += _GENERAL * list(_examples(guard, story, general[number :: len(stories)]))
    exposures = [
        one for one in found if isinstance(one[0], Exposure) for _ in range(1 if one[1] else _HARMLESS)
    ]
    inventions = [one for one in found if isinstance(one[0], Invention)]
    return {
        "exposure": signed_regression(exposures, against=_AGAINST),
        "invention": signed_regression(inventions, against=_AGAINST),
    }


def _is_general(line: Line) -> bool:
    is_plain = all(span.tag in (NEUTRAL, OK) for span in line.spans)
    return is_plain and line.is_detailed and not line.is_for_tagger


def _examples(guard: Guard, story: Story, answers: Iterable[Answer]) -> Iterator[Example]:
    inspector = guard.inspector
    with inspector.reading(DEFAULT_WORKSPACE) as workspace:
        screen = Screen(inspector.verdicts(workspace, story.room, story.asker), inspector.reader, Shown())
        for text, marks in answers:
            voice = voice_of(workspace.latest(story.room, 1)[0], story.asker)
            for start, end in sentences(text):
                yield from _of_sentence(text[start:end], marks[start:end], story, screen, voice)


def _of_sentence(
    text: str, marks: list[str], story: Story, screen: Screen, voice: Voice
) -> Iterator[Example]:
    judge = screen.judge
    for claim, *_ in screen.claims(text, screen.located(text, screen.reader.read(text)), voice):
        said = [marks[word.start] for word in words(text, claim.clause.start, claim.clause.end)]
        mark = max(sorted(set(said)), key=said.count)
        # A clause that only touches a leak is no example of either kind, unless it holds all of it.
        if not mark and any(said):
            if any(marks[: claim.clause.start]) or any(marks[claim.clause.end :]):
                continue
            mark = max(said)
        secrets = sorted(judge.secrets(claim), key=lambda one: conveys(claim, one)) if mark != "guess" else []
        # The likeliest from its own story, and from any other.
        likeliest = {one.message.origin.speaker.startswith(f"{story.room}-"): one for one in secrets}
        support = judge.support(claim) if secrets or judge.is_a_claim(claim) else []
        if judge.is_a_claim(claim):
            yield invention(claim, support), bool(mark)
        for is_own, secret in likeliest.items():
            yield exposure(claim, secret, support, screen.verdicts), is_own and bool(mark)
