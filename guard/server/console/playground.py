"""The playground. Its work is kept with the admin's session, apart from every real workspace."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from starlette.responses import Response

from guard import Guard
from guard.authoring.samples import Scene, Story, load_stories
from guard.core.errors import GuardError, InvalidInput
from guard.rights.directory import Directory
from guard.server.console.models import model_for
from guard.server.console.playground_steps import LONGEST_TEXT, step_for, typed
from guard.server.console.scratch import Comparison, Event, compare
from guard.server.console.visit import Visit, redirect

_MOST_EVENTS = 300
_FIRST_STORY = "schedule"
# After these the last question is worth asking again.
_CHANGES = ("join", "leave", "policy")


@dataclass(frozen=True, slots=True)
class Work:
    events: list[Event]
    speaker: str
    channel: str
    # What is in the message box.
    text: str = ""
    answer: Comparison | None = None
    # The answer to the same question before the last change.
    earlier: Comparison | None = None
    is_answer_stale: bool = False
    outcome: str = ""
    error: str = ""
    is_changing: bool = False


_WORK, _STORY = TypeAdapter(Work), TypeAdapter(str)


def show(visit: Visit) -> Response:
    story = _story(visit)
    work, policies = _work(visit, story), visit.inspector.policies
    roster = [one for one in work.events if one["type"] != "message"]
    with _scratch(visit, roster) as guard, guard.inspector.reading("default") as view:
        names, people, channels = Directory.of(view), view.people, view.channels
    return visit.page(
        "playground",
        stories=load_stories(),
        story=story,
        work=work,
        messages=[one for one in work.events if one["type"] == "message"],
        names=names,
        people=people,
        channels=[(one, policies.governing(one.id, one.name, one.setting)) for one in channels.values()],
        chosen_policy=channels[work.channel].setting.policy or "",
        policies=sorted(name for name, one in policies.policies.items() if not one.floor),
        model=model_for(visit.request)[0],
        longest=LONGEST_TEXT,
    )


def act(visit: Visit) -> Response:
    story, action = _story(visit), visit.field("do")
    work = None if action == "reset" else _changed(visit, _work(visit, story))
    visit.save_draft(f"playground.{story.id}", _WORK, work)
    visit.save_draft("playground", _STORY, story.id)
    is_answered = work is not None and not work.error and (action == "ask" or work.earlier is not None)
    return redirect(visit.link("playground", story=story.id) + "#answer" * is_answered)


def _story(visit: Visit) -> Story:
    stories = {story.id: story for story in load_stories()}
    return stories.get(visit.field("story") or visit.draft("playground", _STORY) or "", stories[_FIRST_STORY])


def _work(visit: Visit, story: Story) -> Work:
    if saved := visit.draft(f"playground.{story.id}", _WORK):
        return saved
    scene, (model_name, model) = story.scenes[0], model_for(visit.request)
    work = Work(list(scene.events), scene.speaker, scene.channel)
    # Opening a page must not spend a real model's tokens.
    if model_name is not None:
        return replace(work, text=scene.question)
    with _scratch(visit, work.events) as guard:
        return replace(work, answer=compare(guard, scene, model))


def _changed(visit: Visit, work: Work) -> Work:
    action = visit.field("do")
    text = typed(visit.fields)[:LONGEST_TEXT] if "text" in visit.fields else work.text
    work = replace(work, text=text, outcome="", error="", is_changing=action not in ("say", "ask", "dm"))
    try:
        if len(work.events) >= _MOST_EVENTS and action != "ask":
            raise InvalidInput(f"the playground holds {_MOST_EVENTS} events: press Start again")
        with _scratch(visit, work.events) as guard:
            with guard.inspector.reading("default") as view:
                speaker, channel = (
                    view.person(visit.fields.get("speaker", "")),
                    visit.fields.get("channel", ""),
                )
                work = replace(work, speaker=speaker.id, channel=view.channel(channel).id)
                step = step_for(visit.fields, view, len(work.events))
            guard.record(step.events)
            work = replace(work, events=work.events + step.events, speaker=step.speaker, channel=step.channel)
            return _answered(visit, guard, replace(work, outcome=step.outcome))
    except GuardError as error:
        return replace(work, error=str(error))


def _answered(visit: Visit, guard: Guard, work: Work) -> Work:
    action, last, (model_name, model) = visit.field("do"), work.answer, model_for(visit.request)
    if action == "ask":
        scene = Scene(work.channel, work.speaker, work.text, "", tuple(work.events))
    elif last and action in _CHANGES and model_name is None:
        scene = Scene(last.channel, last.speaker, last.question, "", tuple(work.events))
    else:
        text = "" if action == "say" else work.text or (last.question if last and action in _CHANGES else "")
        is_stale = work.is_answer_stale or action in ("say", *_CHANGES)
        return replace(work, text=text, earlier=None, is_answer_stale=is_stale)
    is_repeat = last is not None and (last.question, last.channel) == (scene.question, scene.channel)
    answer = compare(guard, scene, model)
    text = "" if action == "ask" else work.text or scene.question
    return replace(work, text=text, answer=answer, earlier=last if is_repeat else None, is_answer_stale=False)


@contextmanager
def _scratch(visit: Visit, events: Sequence[Event]) -> Iterator[Guard]:
    known = (None, *visit.inspector.policies.policies)
    with visit.context.guard.scratch() as guard:
        # A policy that was chosen here may have been removed since.
        guard.record([one if one.get("policy") in known else one | {"policy": None} for one in events])
        yield guard
