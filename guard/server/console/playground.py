"""The playground. Its events travel in the page's forms, so the server keeps nothing of them."""

import json
from functools import partial

from starlette.responses import Response

from guard import Guard
from guard.authoring.plain import reason
from guard.authoring.samples import Scene, load_stories
from guard.core.errors import GuardError, InvalidInput
from guard.server.console.models import model_for
from guard.server.console.scratch import Event, compare
from guard.server.console.visit import Directory, Visit
from guard.wire.documents import as_objects, parse

_MOST_EVENTS, _LONGEST_TEXT = 300, 2000
_FIRST_STORY = "schedule"


def show(visit: Visit) -> Response:
    stories = {story.id: story for story in load_stories()}
    story = stories.get(visit.field("story")) or stories[_FIRST_STORY]
    model_name, model = model_for(visit.request)
    is_new = visit.request.method != "POST"
    events = list(story.scenes[0].events) if is_new else _events(visit)
    # Opening a page must not spend a real model's tokens.
    is_asked = model_name is None if is_new else visit.field("do") == "ask"
    error, scene, comparison = None, story.scenes[0], None
    with visit.context.guard.scratch() as guard:
        guard.record(events)
        try:
            if not is_new:
                scene = _act(visit, guard, events)
            if is_asked:
                comparison = compare(guard, scene, model)
        except GuardError as failure:
            error = str(failure)
        with guard.inspector.reading("default") as view:
            names, people, channels = Directory.of(view), view.people, view.channels
    policies = guard.inspector.policies
    return visit.page(
        "playground",
        400 if error else 200,
        stories=stories.values(),
        story=story,
        scene=scene,
        # What failed is given back to be mended.
        draft=visit.field("text") if error else scene.question if is_new and not comparison else "",
        error=error,
        events=json.dumps(events),
        messages=[one for one in events if one["type"] == "message"],
        names=names,
        people=people,
        channels=[(one, policies.governing(one.id, one.name, one.setting)) for one in channels.values()],
        policies=sorted(name for name, one in policies.policies.items() if not one.floor),
        comparison=comparison,
        model=model_name,
        reason=partial(reason, policies=policies.policies.values()),
        longest=_LONGEST_TEXT,
    )


def _events(visit: Visit) -> list[Event]:
    events = list(as_objects(parse(visit.field("events").encode(), 4), "events"))
    if len(events) > _MOST_EVENTS:
        raise InvalidInput(f"the playground holds {_MOST_EVENTS} events: choose a story to start again")
    return events


def _act(visit: Visit, guard: Guard, events: list[Event]) -> Scene:
    """Applies the form, adding to `events`, and returns the scene as it then stands."""
    text, action = visit.field("text").replace("\r\n", "\n"), visit.field("do")
    if action in ("say", "ask") and not 0 < len(text) <= _LONGEST_TEXT:
        raise InvalidInput(f"type a message of up to {_LONGEST_TEXT} characters")
    added = _additions(visit, action, text, len(events))
    guard.record(added)
    events += added
    return Scene(visit.field("channel"), visit.field("speaker"), text, "", tuple(events))


def _additions(visit: Visit, action: str, text: str, number: int) -> list[Event]:
    channel, speaker = visit.field("channel"), visit.field("speaker")
    match action:
        case "say":
            return [
                {"type": "message", "id": f"p{number}", "channel": channel, "speaker": speaker, "text": text}
            ]
        case "join" | "leave":
            return [{"type": action, "channel": channel, "person": speaker}]
        case "policy":
            return [{"type": "channel", "id": channel, "policy": visit.field("policy") or None}]
        case "dm":
            return [{"type": "channel", "id": f"dm-{speaker}", "kind": "dm", "members": [speaker]}]
        case "person":
            if not (name := visit.field("name")):
                raise InvalidInput("give the new person a name")
            roles = visit.field("roles").replace(",", " ").split()
            return [{"type": "person", "id": "-".join(name.casefold().split()), "name": name, "roles": roles}]
        case "channel":
            if not (name := visit.field("name").lstrip("#")):
                raise InvalidInput("give the new channel a name")
            return [{"type": "channel", "id": name, "kind": visit.field("kind"), "members": [speaker]}]
    return []
