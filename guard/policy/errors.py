"""Mistakes that fit the schema, but would make a policy mean something other than it seems to."""

from collections.abc import Collection, Iterator

from guard.policy.document import Location
from guard.policy.files import Source
from guard.policy.patterns import Pattern
from guard.policy.problems import Problem, quoted, unknown
from guard.policy.schema import Policy, Rule
from guard.text.words import plain_words

Found = Iterator[tuple[Location, str]]


def errors_in(source: Source, resolved: Policy, categories: Collection[str]) -> Iterator[Problem]:
    """`categories` are all those of the workspace, built-in or not."""
    written = source.policy
    found = [
        *_in_categories(written),
        *_in_tools(written),
        *_in_allow_list(written),
        *(_in_floor(written, resolved) if written.floor else ()),
    ]
    if written.except_in_shadow and not written.floor:
        found.append((("except_in_shadow",), "only a floor can say `except_in_shadow`"))
    names: set[str] = set()
    for index, rule in enumerate(written.rules):
        found += [(("rules", index, *where), message) for where, message in _in_rule(rule, categories)]
        if rule.name in names:
            found.append((("rules", index, "name"), f"another rule is named {quoted(rule.name)}"))
        names.add(rule.name)
    return (source.document.problem(location, message) for location, message in found)


def _in_rule(rule: Rule, categories: Collection[str]) -> Found:
    for index, category in enumerate(rule.category):
        if category not in categories:
            yield ("category", index), unknown("category", category, categories)
    for condition in rule.model_fields_set:
        if getattr(rule, condition) == ():
            yield (condition,), f"an empty {condition!r} would match everything: fill it in, or leave it out"
    # With any of the following, one more reader could open up what was closed without them.
    if rule.action == "allow":
        for condition in ("audience_any", "audience_beyond"):
            if getattr(rule, condition):
                yield (condition,), "an allow rule must hold for every reader: did you mean 'audience_all'?"
    elif rule.audience_all:
        yield (
            ("audience_all",),
            "one more reader would escape this rule: did you mean 'audience_any' (some reader has the role) "
            "or 'audience_beyond' (some reader lacks it)?",
        )
    if rule.restricted is False:
        yield ("restricted",), "one more reader would escape this rule: leave `restricted: false` out"


def _in_floor(written: Policy, resolved: Policy) -> Found:
    for binding in ("channels", "kinds"):
        if getattr(written, binding):
            yield (
                (binding,),
                f"a floor applies everywhere, so it has no {binding!r}: a rule can say `shared_in`",
            )
    if written.shadow:
        yield ("shadow",), "a floor cannot be in shadow mode"
    allowing = [index for index, rule in enumerate(written.rules) if rule.action == "allow"]
    for index in allowing:
        yield ("rules", index, "action"), "a floor can only withhold: put this rule in a channel's policy"
    if not allowing and any(rule.action == "allow" for rule in resolved.rules):
        yield ("extends",), f"a floor can only withhold, and {quoted(written.extends)} has an allow rule"


def _in_allow_list(policy: Policy) -> Found:
    listed = policy.never_personal
    for key in ("words", "addresses"):
        for index, text in enumerate(getattr(listed, key)):
            if not plain_words(text):
                yield ("never_personal", key, index), f"{quoted(text)} has no letters or digits"
    for index, pattern in enumerate(listed.patterns):
        try:
            Pattern(pattern)
        except ValueError as error:
            yield ("never_personal", "patterns", index), f"bad pattern: {error}"


def _in_tools(policy: Policy) -> Found:
    for name, tool in policy.tools.items():
        if not (tool.has_destination or tool.results_for):
            yield (
                ("tools", name),
                "this declares nothing: give `to`, `to_channel`, `to_person` or `results_for`",
            )
        elif tool.to == "nobody" and (tool.to_channel or tool.to_person):
            yield ("tools", name, "to"), "a tool that names its readers is no look-up: leave `to: nobody` out"


def _in_categories(policy: Policy) -> Found:
    for name, category in policy.categories.items():
        where = ("categories", name)
        if not name.isidentifier() or len(name) > 60 or name in ("practical", "unattributed"):
            yield where, f"{quoted(name)} cannot name a category: use a word or two, such as project_falcon"
        if not (category.patterns or category.words or category.examples):
            yield where, "a category needs patterns, words or examples"
        for key in ("words", "examples"):
            for index, text in enumerate(getattr(category, key)):
                if not plain_words(text):
                    yield (*where, key, index), f"{quoted(text)} has no letters or digits: use a pattern"
        for index, pattern in enumerate(category.patterns):
            try:
                Pattern(pattern)
            except ValueError as error:
                yield (*where, "patterns", index), f"bad pattern: {error}"
