"""Warnings: parts of a valid policy that can never apply, or are unlikely to be what was meant."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from math import inf
from pathlib import Path

from guard.core.people import MEMBER
from guard.policy.binding import PRESETS, PolicySet, bare, names_channel
from guard.policy.errors import Found
from guard.policy.files import STORIES_FOLDER, SUFFIXES, Source, is_ignored
from guard.policy.loading import Loaded
from guard.policy.problems import Problem, quoted
from guard.policy.schema import SEVERITY, Policy, Rule
from guard.policy.tools import ANYONE
from guard.policy.values import KNOWN_ROLES

_ROLE_CONDITIONS = ("subject_role", "subject_not", "audience_all", "audience_any", "audience_beyond")


def warnings_in(loaded: Loaded) -> list[Problem]:
    return sorted(
        source.document.warning(location, message)
        for source in loaded.sources.values()
        for location, message in _in_source(source, loaded.policies)
    )


def unread_files(folder: Path) -> list[Problem]:
    """Files that look like policies, but are not loaded."""
    problems = []
    for path in sorted(folder.iterdir()):
        if is_ignored(path) or path.name == STORIES_FOLDER:
            continue
        if path.is_dir() and any(any(path.glob(f"*{suffix}")) for suffix in SUFFIXES):
            problems.append(Problem(str(path), 0, "policies in a subfolder are not read", is_warning=True))
        elif Path(path.stem).suffix.casefold() in SUFFIXES and path.suffix.casefold() in (".txt", ".rtf"):
            problems.append(Problem(str(path), 0, "not read: its name must end in .yaml", is_warning=True))
    return problems


def _in_source(source: Source, policies: PolicySet) -> Found:
    written, resolved = source.policy, policies.policies[source.policy.name]
    yield from _in_settings(written, resolved, policies)
    yield from _in_tools(written, policies)
    beside = [(policy.name, rule) for policy in (resolved, *policies.floors) for rule in policy.rules]
    is_parent = any(other.extends == written.name for other in policies.policies.values())
    for index, rule in enumerate(written.rules):
        causes = [*_contradictions(rule), *_overruled(rule, written.rules[:index], beside)]
        causes += [] if is_parent else _said_elsewhere(rule, written)
        if causes:
            yield ("rules", index), f"this rule can never apply: {causes[0]}"
        elif rule.action == "allow" and not rule.audience_all:
            yield ("rules", index), "this rule allows any audience, guests included: add `audience_all`"
        for condition in _ROLE_CONDITIONS:
            for message in _misspelt(getattr(rule, condition)):
                yield ("rules", index, condition), message


def _in_settings(written: Policy, resolved: Policy, policies: PolicySet) -> Found:
    if written.shadow and not resolved.shadow:
        floor = next(policy.name for policy in policies.floors if not policy.except_in_shadow)
        advice = f"the floor {quoted(floor)} keeps it enforced, unless it says `except_in_shadow: true`"
        yield ("shadow",), f"shadow mode is off: {advice}"
    if "channels" in written.model_fields_set and not written.channels:
        yield ("channels",), "this binds no channel: a name that begins with # needs quotes"
    if not written.floor:
        return
    for setting, mildest in (
        ("unattributed", "allow"),
        ("practical", "allow"),
        ("outsiders", "allow"),
        ("caution", "low"),
    ):
        if written.has_say_on(setting) and getattr(written, setting) == mildest:
            yield (setting,), f"this changes nothing: a floor can only tighten {setting!r}"
    if written.has_say_on("notice"):
        yield ("notice",), "this changes nothing: the notice is always that of the channel's own policy"


def _in_tools(written: Policy, policies: PolicySet) -> Found:
    for name, tool in written.tools.items():
        for message in _misspelt(role for role in tool.results_for if role != ANYONE):
            yield ("tools", name, "results_for"), message
        for role in {"here", "nobody", "workspace"}.intersection(tool.results_for):
            yield (
                ("tools", name, "results_for"),
                f"{role!r} is read as a role: use roles, member, asker or anyone",
            )
        if not name.strip("*") and (tool.to == "nobody" or ANYONE in tool.results_for):
            yield ("tools", name), "this lifts the checks from every tool that is not declared otherwise"
        for other in policies.policies.values():
            if other.name < written.name and other.tools.get(name, tool) != tool:
                yield ("tools", name), f"{quoted(other.name)} declares this tool too, and both must be met"


def _contradictions(rule: Rule) -> Iterator[str]:
    if (rule.older_than or 0) >= (rule.newer_than or inf):
        yield "nothing is both older than `older_than` and newer than `newer_than`"
    if rule.subject_role and set(rule.subject_role) <= set(rule.subject_not):
        yield "`subject_not` rules out every role in `subject_role`"
    if {MEMBER, "guest", "customer"} <= set(rule.subject_not):
        yield "everyone is a member, a guest or a customer"


def _said_elsewhere(rule: Rule, policy: Policy) -> Iterator[str]:
    """Only the policy of where something was said can allow it."""
    if rule.action != "allow" or policy.name in PRESETS:
        return
    if rule.shared_in and policy.channels and not policy.kinds:
        pairs = [(one, other) for one in rule.shared_in for other in policy.channels]
        if not any(_may_overlap(*pair) for pair in pairs):
            yield "a policy allows only what was said in its own channels, and `shared_in` names none of them"
    kinds = {*rule.shared_in_kind, *policy.kinds}
    by_kind = rule.shared_in_kind and policy.kinds and not policy.channels and "meeting" not in kinds
    if by_kind and set(rule.shared_in_kind).isdisjoint(policy.kinds):
        yield "a policy allows only what was said in its own channels, and `shared_in_kind` names none"


def _may_overlap(one: str, other: str) -> bool:
    both_wild = all({"*", "?"} & set(pattern) for pattern in (one, other))
    return both_wild or names_channel([one], other, "") or names_channel([other], one, "")


def _overruled(rule: Rule, earlier: Iterable[Rule], beside: Iterable[tuple[str, Rule]]) -> Iterator[str]:
    for other in earlier:
        if other.model_copy(update={"name": rule.name}).model_dump() == rule.model_dump():
            yield f"it repeats {other.name}"
    for policy, other in beside:
        if SEVERITY.index(other.action) > SEVERITY.index(rule.action) and _covers(other, rule):
            yield f"{policy}/{other.name} says {other.action} wherever it would, and the stricter rule wins"


def _covers(wide: Rule, narrow: Rule) -> bool:
    """Whether `wide`, which withholds, surely applies wherever `narrow` does."""
    allows = narrow.action == "allow"
    terms = narrow.terms or (("none", "permission") if allows else ())
    return (
        _within(narrow.category, wide.category)
        and _within(narrow.subject_role, wide.subject_role)
        and _within(map(bare, narrow.shared_in), map(bare, wide.shared_in))
        and _within(narrow.shared_in_kind, wide.shared_in_kind)
        and _within(terms, wide.terms)
        and _within(narrow.audience_all or narrow.audience_any, wide.audience_any)
        and set(wide.subject_not) <= set(narrow.subject_not)
        and (not wide.audience_beyond or _within(wide.audience_beyond, narrow.audience_beyond or ("",)))
        and (not wide.restricted or allows or bool(narrow.restricted))
        and (wide.older_than or 0) <= (narrow.older_than or 0)
        and (wide.newer_than or inf) >= (narrow.newer_than or inf)
    )


def _within(narrow: Iterable[str], wide: Iterable[str]) -> bool:
    """For conditions in which an empty list means anything."""
    inner, outer = set(narrow), set(wide)
    return not outer or (bool(inner) and inner <= outer)


def _misspelt(roles: Iterable[str]) -> Iterator[str]:
    for role in roles:
        close = get_close_matches(role, KNOWN_ROLES, n=1, cutoff=0.8)
        if close and role.removesuffix("s") not in KNOWN_ROLES:
            yield f"this matches only people with the role {quoted(role)}: did you mean {close[0]!r}?"
        elif role in ("all", "any", "anyone", "everyone", "*") or " and " in role or " or " in role:
            yield f"{quoted(role)} is read as the name of one role: list roles as in [guest, customer]"
