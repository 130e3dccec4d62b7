"""Each channel's policy in plain words, where the policies come from, and their history."""

from difflib import unified_diff

from starlette.responses import Response

from guard.authoring.plain import describe, describe_binding
from guard.core.channels import Channel
from guard.core.errors import InvalidInput
from guard.policy.allow_list import holds_everywhere
from guard.rights.directory import Directory
from guard.server.console.visit import Visit, redirect

_PAGE, _VERSIONS = 50, 20


def listing(visit: Visit) -> Response:
    """Channels under the same policies are listed together, since there may be thousands of DMs."""
    loaded, wanted = visit.inspector.policies, visit.field("channel").casefold()
    groups: dict[tuple[str, ...], list[Channel]] = {}
    with visit.inspector.reading(visit.workspace) as view:
        names = Directory.of(view)
        found = [
            one for one in view.channels.values() if wanted in f"{one.id} {names.channel(one.id)}".casefold()
        ]
    for one in sorted(found, key=lambda one: (one.setting.kind == "dm", names.channel(one.id))):
        governing = loaded.governing(one.id, one.name, one.setting)
        groups.setdefault(tuple(policy.name for policy in governing), []).append(one)
    everywhere = [one for one in loaded.policies.values() if holds_everywhere(one)]
    used = {*(name for group in groups for name in group), *(one.name for one in everywhere)}
    return visit.page(
        "policies",
        names=names,
        groups=[(loaded.governing(one[0].id, one[0].name, one[0].setting), one) for one in groups.values()],
        everywhere=everywhere,
        unused=[one for one in loaded.policies.values() if not (wanted or one.name in used)],
        revision=loaded.revision,
        versions=visit.context.guard.publications.versions()[:_VERSIONS],
        describe=describe,
        binding=describe_binding,
        most=_PAGE,
    )


def version(visit: Visit) -> Response:
    """What rolling back to it would change."""
    versions = visit.context.guard.publications.versions()
    chosen = next((one for one in versions if one.number == visit.number("number")), None)
    if chosen is None:
        raise InvalidInput("there is no such version", code="not_found")
    latest = versions[0]
    names = sorted({*latest.texts, *chosen.texts})
    changes = {name: differences(latest.texts.get(name, ""), chosen.texts.get(name, "")) for name in names}
    changes = {name: lines for name, lines in changes.items() if lines}
    return visit.page("version", version=chosen, latest=latest, changes=changes)


def roll_back(visit: Visit) -> Response:
    publications = visit.context.guard.publications
    publications.roll_back(visit.number("number"), after=visit.number("after"), admin=visit.admin.name)
    return redirect(visit.link("policies", done="published"))


def differences(old: str, new: str) -> list[str]:
    lines = list(unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[2:]
    return [line for line in lines if not line.startswith("@@")]
