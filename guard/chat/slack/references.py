"""Shows the guard a mention as its readers see it. A bare id looks like an account number."""

import re
from collections import Counter
from collections.abc import Sequence

from guard.chat.bridge import WorkspaceBridge
from guard.chat.failures import report
from guard.chat.slack import markup
from guard.chat.values import Address

_REFERENCE = re.compile(r"<@[\w-]{1,40}>|<#[CG](?=[A-Z]{0,12}\d)[A-Z0-9]{6,12}>")
_MOST_LOOKUPS = 100


def screen_by_name(
    bridge: WorkspaceBridge, texts: Sequence[str], address: Address, context: str = ""
) -> list[str]:
    names = _names(bridge, "\n".join([context, *texts]))

    def shown(reference: re.Match[str]) -> str:
        return names.get(reference[0], reference[0]) if reference[0][1] == "@" else "#channel"

    named = [_REFERENCE.sub(shown, text) for text in texts]
    left = bridge.screen(named, address, _REFERENCE.sub(shown, context))
    return [
        text
        if after == before
        else _restored(after, {one[0]: shown(one) for one in _REFERENCE.finditer(text)})
        for text, before, after in zip(texts, named, left, strict=True)
    ]


def _names(bridge: WorkspaceBridge, text: str) -> dict[str, str]:
    names = {}
    try:
        for member in map(bridge.platform.member, markup.mentions(text)[:_MOST_LOOKUPS]):
            if member.name:
                bridge.member_changed(member)
                names[f"<@{member.id}>"] = f"@{member.name}"
    except Exception as error:
        report("a mention could not be looked up", error)
    return names


def _restored(text: str, shown: dict[str, str]) -> str:
    """A name that two references share stays a name, rather than point at the wrong one."""
    uses = Counter(shown.values())
    for reference, name in sorted(shown.items(), key=lambda pair: -len(pair[1])):
        if uses[name] == 1:
            text = reference.join(re.split(rf"{re.escape(name)}(?!\w)", text))
    return text
