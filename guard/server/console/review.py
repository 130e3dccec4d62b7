"""Each channel's policy in plain words, the open consent requests, and revealing a disclosure."""

from dataclasses import replace

from starlette.responses import Response

from guard.authoring.plain import describe, describe_binding
from guard.core.channels import Channel
from guard.server.console.visit import Directory, Visit, redirect

_PAGE = 50


def policies(visit: Visit) -> Response:
    """Channels under the same policies are listed together, since there may be thousands of DMs."""
    loaded, wanted = visit.inspector.policies, visit.field("channel").casefold()
    groups: dict[tuple[str, ...], list[Channel]] = {}
    with visit.inspector.reading(visit.workspace) as view:
        names = Directory.of(view)
        channels = [
            one for one in view.channels.values() if wanted in f"{one.id} #{one.name or one.id}".casefold()
        ]
    for one in sorted(channels, key=lambda one: (one.setting.kind == "dm", names.channel(one.id))):
        governing = loaded.governing(one.id, one.name, one.setting)
        groups.setdefault(tuple(policy.name for policy in governing), []).append(one)
    used = {name for group in groups for name in group}
    return visit.page(
        "policies",
        names=names,
        groups=[([loaded.policies[name] for name in group], members) for group, members in groups.items()],
        floors=loaded.floors,
        unused=[one for one in loaded.policies.values() if not (wanted or one.floor or one.name in used)],
        revision=loaded.revision,
        describe=describe,
        binding=describe_binding,
        most=_PAGE,
    )


def requests(visit: Visit) -> Response:
    found = visit.context.guard.rights.requests(workspace=visit.workspace)
    found.sort(key=lambda one: (not one.needs_admin, -one.opened))
    start = visit.number("start")
    shown = [replace(one, text=None) for one in found[start : start + _PAGE]]
    return visit.page(
        "requests", names=visit.directory(), requests=shown, start=start, size=_PAGE, count=len(found)
    )


def answer(visit: Visit) -> Response:
    allow = visit.field("answer") == "allow"
    visit.context.guard.rights.review(visit.field("request"), allow, workspace=visit.workspace)
    return redirect(visit.link("requests"))


def reveal(visit: Visit) -> Response:
    disclosure = visit.context.guard.rights.reveal(visit.field("disclosure"), workspace=visit.workspace)
    return visit.page("reveal", names=visit.directory(), disclosure=disclosure)
