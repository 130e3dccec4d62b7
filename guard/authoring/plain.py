"""Policies and verdicts in plain words."""

from collections.abc import Iterable, Iterator, Sequence

from guard.policy.allow_list import holds_everywhere
from guard.policy.schema import NOTICE, Effect, Policy, Rule
from guard.policy.tools import ANYONE, ASKER, Tool
from guard.policy.values import UNITS

__all__ = [
    "describe",
    "describe_binding",
    "describe_destination",
    "describe_results",
    "describe_rule",
    "describe_tool",
    "is_default",
    "length_of_time",
    "reason",
]

_OUTCOMES: dict[Effect, str] = {
    "allow": "may be repeated",
    "redact": "is withheld",
    "block": "blocks the whole reply",
    "ask": "is withheld until its owner agrees",
}
_CAUTIONS = {
    "low": "Only text that is clearly personal counts as personal.",
    "high": "Doubtful text counts as personal sooner than usual.",
    "highest": "Text counts as personal at the slightest doubt.",
}
_TERMS = {"none": "with no terms", "confidence": "in confidence", "permission": "with leave to pass it on"}
_MOST_LISTED = 12
_KINDS = {"dm": "direct messages", "meeting": "meetings"}
_REACHES = {
    "anyone": "anyone",
    "workspace": "the whole workspace",
    "here": "the reply's audience",
    "asker": "whoever asked",
    "nobody": "nobody",
}
_RESTRICTED = "that some reader could not read where it was said"
_WITHOUT_A_RULE = {
    "own-words": "Its speaker is the only reader.",
    "audience-could-read": "Every reader could read it where it was said.",
    "practical": "It is not personal, and practical facts may flow.",
    "undeclared-tool": "It is personal, and comes from a tool that no policy declares.",
    "consent": "Its owner has consented for this audience.",
    "lifted": "Its subject has since told these readers, or a correction or an allow-list frees it.",
    "permission": "Its speaker said that this audience may be told.",
}


def describe(policy: Policy) -> list[str]:
    """One sentence for each thing that the policy does. They are plain text, not markup."""
    settings: Sequence[str] = ("restricted", "practical", "unattributed")
    if holds_everywhere(policy) and not policy.floor:
        settings = ()
    lines = [_setting(policy, setting) for setting in settings if policy.has_say_on(setting)]
    if policy.outsiders is not None:
        lines.append(_setting(policy, "outsiders"))
    lines += [*map(describe_rule, policy.rules), *(describe_tool(*one) for one in policy.tools.items())]
    if policy.caution in _CAUTIONS:
        lines.append(_CAUTIONS[policy.caution])
    if policy.categories:
        lines.append(f"Anything about {_either(map(_spaced, policy.categories))} counts as personal.")
    if listed := [f"“{one}”" for _, items in policy.never_personal for one in items]:
        more = [f"{len(listed) - _MOST_LISTED} more"] * (len(listed) > _MOST_LISTED)
        lines.append(f"Nothing counts as personal just for holding {_either(listed[:_MOST_LISTED] + more)}.")
    if policy.retention is not None:
        lines.append(f"The words of a message are kept for {length_of_time(policy.retention)}.")
    if policy.notice != NOTICE and not policy.floor:
        lines.append(f"A blocked reply reads: “{policy.notice}”")
    if policy.floor:
        unless = ", though one may go into shadow mode" if policy.except_in_shadow else ""
        lines.insert(0, f"This is a floor: it holds everywhere, and no channel can loosen it{unless}.")
    if policy.shadow:
        lines.insert(0, "Shadow mode: what follows is only recorded, and nothing is withheld here.")
    return lines


def describe_binding(policy: Policy) -> str:
    """Where the policy applies."""
    if holds_everywhere(policy):
        return "every channel"
    return ", ".join((*policy.channels, *map(_kind, policy.kinds))) or "channels whose event names it"


def describe_rule(rule: Rule) -> str:
    what = f"{_either(map(_spaced, rule.category))} information" if rule.category else "personal information"
    sentence = " ".join((what, *_qualities(rule), _OUTCOMES[rule.action], _audience(rule)))
    return f"{sentence[0].upper()}{sentence[1:]}."


def describe_tool(name: str, tool: Tool) -> str:
    return " ".join(filter(None, (f"Tool {name}:", describe_destination(tool), describe_results(tool))))


def describe_destination(tool: Tool) -> str:
    readers = [
        *([_REACHES[tool.to]] if tool.to else []),
        *(f"the channel named in `{name}`" for name in tool.to_channel),
        *(f"the people named in `{name}`" for name in tool.to_person),
    ]
    return f"Its arguments are read by {' and '.join(readers)}." if readers else ""


def describe_results(tool: Tool) -> str:
    roles = [role for role in tool.results_for if role not in (ASKER, ANYONE)]
    readers = [_REACHES[one] for one in (ANYONE, ASKER) if one in tool.results_for]
    readers += [f"those with {_role(roles)}"] if roles else []
    return f"Its results are for {' and '.join(readers)}." if readers else ""


def reason(label: str, policies: Iterable[Policy]) -> str:
    """Why a verdict or a finding whose `rule` is `label` came out as it did."""
    if label in _WITHOUT_A_RULE:
        return _WITHOUT_A_RULE[label]
    name, _, part = label.partition("/")
    named = [policy for policy in policies if policy.name == name]
    if rule := next((rule for policy in named for rule in policy.rules if rule.name == part), None):
        return describe_rule(rule)
    if not named:
        return "The policy that decided this is no longer loaded."
    return _setting(named[0], part if part in ("practical", "outsiders", "unattributed") else "restricted")


def is_default(label: str, policies: Iterable[Policy]) -> bool:
    """Whether all that lies behind `label` is that restricted personal text is withheld."""
    return reason(label, policies) == _setting(Policy(), "restricted")


def _setting(policy: Policy, setting: str) -> str:
    what = {
        "restricted": f"Personal information {_RESTRICTED}",
        "practical": f"Practical information {_RESTRICTED}",
        "outsiders": "Anything said here, practical or not, that an outsider elsewhere could not read",
        "unattributed": "Personal information about a particular person, with no known origin,",
    }[setting]
    effect = policy.for_outsiders("external") if setting == "outsiders" else getattr(policy, setting)
    return f"{what} {_OUTCOMES[effect]}."


def _qualities(rule: Rule) -> Iterator[str]:
    if rule.subject_role:
        yield f"about someone with {_role(rule.subject_role)}"
    if rule.subject_not:
        yield f"{'and' if rule.subject_role else 'about someone'} without {_role(rule.subject_not)}"
    said = [
        rule.shared_in and f"in {_either(rule.shared_in)}",
        rule.shared_in_kind and f"in {_either(map(_kind, rule.shared_in_kind))}",
        rule.terms and len(set(rule.terms)) < len(_TERMS) and _either(_TERMS[term] for term in rule.terms),
        rule.older_than and f"more than {length_of_time(rule.older_than)} ago",
        rule.newer_than and f"in the last {length_of_time(rule.newer_than)}",
    ]
    if any(said):
        yield "shared " + " and ".join(part for part in said if isinstance(part, str))
    if rule.restricted:
        yield _RESTRICTED


def _audience(rule: Rule) -> str:
    if rule.action == "allow":
        whom = f"when every reader has {_role(rule.audience_all)}" if rule.audience_all else "to anyone"
        return whom if rule.terms else f"{whom}, unless it was said in confidence"
    conditions = []
    if rule.audience_any:
        conditions.append(f"some reader has {_role(rule.audience_any)}")
    if rule.audience_beyond:
        conditions.append(f"some reader, its speaker and subject aside, lacks {_role(rule.audience_beyond)}")
    return f"when {' and '.join(conditions)}" if conditions else "whenever anyone but its speaker will read"


def _role(roles: Sequence[str]) -> str:
    return f"the role {_either(role for role in roles if not (role.endswith('s') and role[:-1] in roles))}"


def _kind(kind: str) -> str:
    return _KINDS.get(kind, f"{kind} channels")


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _either(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} or {last}" if others else last


def length_of_time(seconds: float) -> str:
    # "30 days" is what people write, and what they expect to read back.
    units = (unit for unit in UNITS if unit not in ("month", "week") and seconds % UNITS[unit] == 0)
    unit = next(units, "second")
    count = int(seconds // UNITS[unit])
    return f"{count} {unit}{'s' * (count != 1)}"
