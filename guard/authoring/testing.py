"""Runs story tests through the whole guard: its reader, its ledger, and both of its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from guard.core.errors import InvalidInput
from guard.core.results import Decision
from guard.policy.document import Document, read_document
from guard.policy.files import STORIES_FOLDER, name_of, read_folder, validated
from guard.policy.loading import Loaded
from guard.policy.problems import PolicyError, Problem, quoted, unknown
from guard.policy.schema import SEVERITY, Policy
from guard.policy.story import Expected, Hearing, Story, StoryFile
from guard.text.words import plain_words

if TYPE_CHECKING:
    from guard.authoring.staging import Scene, Stage


@dataclass(frozen=True, slots=True)
class Case:
    """One story with one of its audiences."""

    where: str
    story: Story
    under: Policy | None
    expected: Expected
    hearing: Hearing

    def __str__(self) -> str:
        title = self.story.name or quoted(self.story.say)
        place = self.hearing.model_dump(exclude={"readers"}, exclude_none=True)
        details = "".join(f", {key} {value}" for key, value in place.items())
        return f"{self.where}: {title}: {self.expected} for {self.hearing.readers}{details}"


def cases_in(folder: Path | None, loaded: Loaded) -> list[Case]:
    """Those in the policy files, and those in the folder's `tests`. Raises `PolicyError` for a bad one."""
    books = [(source.document, source.stories) for source in loaded.sources.values()]
    problems: list[Problem] = []
    apart = folder and folder / STORIES_FOLDER
    for file, content in (read_folder(apart) if apart and apart.is_dir() else {}).items():
        try:
            document = read_document(file, content)
            books.append((document, validated(StoryFile, document).tests))
        except PolicyError as error:
            problems += error.problems
    known, cases = loaded.policies.policies, []
    for document, stories in books:
        for number, story in enumerate(stories):
            problems += _mistakes(document, number, story, list(known))
            for expected, index, hearing in story.expectations():
                where = f"{document.file}:{document.line(('tests', number, expected, index))}"
                cases.append(Case(where, story, known.get(name_of(document.file)), expected, hearing))
    if problems:
        raise PolicyError(problems)
    return cases


def failure_of(case: Case, stage: "Stage") -> str | None:
    """What went wrong, or None if the case holds for a prompt and for a reply."""
    story = case.story
    try:
        scene = stage.set(story, case.hearing, case.under)
    except InvalidInput as error:
        return f"the story cannot be set up: {error}"
    if story.sent_by or story.returned_by:
        return _failure_of_tool(case, stage, scene)
    place = {"channel": scene.channel, "speaker": scene.asker, "workspace": scene.workspace}
    reply = story.repeat or story.say
    for where, text, decision in (
        ("a prompt", story.say, stage.guard.minimise(story.say, audience=None, **place)),
        ("a reply", reply, stage.guard.check(reply, audience=None, **place)),
    ):
        if mismatch := _mismatch(case, text, decision):
            return f"in {where} {mismatch}"
    return None


def _failure_of_tool(case: Case, stage: "Stage", scene: "Scene") -> str | None:
    from guard.authoring.tools import staged_call, try_call, try_result

    story, guard = case.story, stage.guard
    if story.returned_by:
        where, trial = "the result", try_result(guard, story.returned_by, story.say, scene)
    else:
        tool = str(story.sent_by)
        arguments, asking = staged_call(guard, tool, story.repeat or story.say, scene)
        where, trial = "the call", try_call(guard, tool, arguments, asking)
    mismatch = _mismatch(case, trial.decision.text, trial.decision)
    return mismatch and f"in {where} {mismatch}"


def _mismatch(case: Case, text: str, decision: Decision) -> str | None:
    """Goes by the findings, so that a policy in shadow mode is tested for what it would do."""
    strictest = max(decision.findings, key=lambda one: SEVERITY.index(one.effect), default=None)
    if strictest is None:
        return None if case.expected == "allow" else "it was allowed"
    if case.expected not in (strictest.effect, "withhold"):
        return f"it got {strictest.effect} by {strictest.rule}, as {strictest.category}"
    left = "".join(
        " " if any(one.start <= at < one.end for one in decision.findings) else character
        for at, character in enumerate(text)
    )
    secret = case.story.secret
    return f"{quoted(secret)} got through" if secret and _holds(left, secret) else None


def _holds(text: str, phrase: str) -> bool:
    return f" {' '.join(plain_words(phrase))} " in f" {' '.join(plain_words(text))} "


def _mistakes(document: Document, number: int, story: Story, policies: Sequence[str]) -> Iterator[Problem]:
    where = ("tests", number)
    if not any(story.expectations()):
        yield document.problem(where, "this story expects nothing: add `allow` or `withhold`")
    if story.sent_by and story.returned_by:
        yield document.problem((*where, "sent_by"), "a story tests a call or a result: write one for each")
    if story.secret and not _holds(story.say, story.secret):
        yield document.problem((*where, "secret"), "these words are not in `say`, so they test nothing")
    if story.policy is not None and story.policy not in policies:
        yield document.problem((*where, "policy"), unknown("policy", story.policy, policies))
    for expected, index, hearing in story.expectations():
        if hearing.policy is not None and hearing.policy not in policies:
            yield document.problem(
                (*where, expected, index, "policy"), unknown("policy", hearing.policy, policies)
            )
