"""A policy's YAML as a form, and back. Keys that the form does not show are kept as they are."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

import yaml

from guard.policy.document import read_document
from guard.policy.problems import PolicyError
from guard.policy.values import listed

Tree = dict[str, Any]
_SINGLE = (
    "description", "extends", "restricted", "practical", "unattributed", "caution", "notice", "retention",
    "shadow", "floor",
)  # fmt: skip
_LISTS = ("channels", "kinds")
_RULE_SINGLE = ("name", "action")
_RULE_LISTS = ("category", "subject_role", "audience_all", "audience_any", "audience_beyond")
# One to a line, since any of them may hold a comma.
_LISTED = ("words", "patterns", "addresses")


class _Dumper(yaml.SafeDumper):
    # Policy files are read with every scalar as text, so `true` and `007` need no quotes.
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def fields_of(text: str) -> Tree | None:
    """None if the text is too broken to show as a form."""
    if (tree := _tree(text)) is None:
        return None
    shown = (*_RULE_SINGLE, *_RULE_LISTS)
    rules = [
        {key: _shown(rule.get(key)) for key in shown} | {"others": [key for key in rule if key not in shown]}
        for rule in (*_rules(tree), Tree())
    ]
    allow_list = {key: _shown(tree.get("never_personal", {}).get(key), "\n") for key in _LISTED}
    others = [key for key in tree if key not in (*_SINGLE, *_LISTS, "rules", "never_personal")]
    return (
        {key: _shown(tree.get(key)) for key in (*_SINGLE, *_LISTS)}
        | allow_list
        | {"rules": rules, "others": others}
    )


def with_fields(text: str, fields: Mapping[str, str]) -> str:
    """The text as it was, comments and all, if the form changed nothing."""
    if (before := _tree(text)) is None:
        return text
    tree = _updated(before, fields, "", _SINGLE, _LISTS)
    rules = (
        _updated(rule, fields, f"rule{number}.", _RULE_SINGLE, _RULE_LISTS)
        for number, rule in enumerate((*_rules(before), Tree()))
        if not fields.get(f"rule{number}.remove")
    )
    allow_list = _updated(before.get("never_personal", {}), fields, "", (), _LISTED, "\n")
    for key, value, old in (
        ("rules", list(filter(None, rules)), _rules(before)),
        ("never_personal", allow_list, before.get("never_personal", {})),
    ):
        if value != old:
            tree[key] = value
            if not value:
                del tree[key]
    if tree == before:
        return text
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100) if tree else ""


def _tree(text: str) -> Tree | None:
    try:
        tree = read_document("", text.encode()).value if text.strip() else {}
    except PolicyError:
        return None
    if not isinstance(tree, dict) or not isinstance(tree.get("never_personal", {}), dict):
        return None
    return tree if all(isinstance(rule, dict) for rule in _rules(tree)) else None


def _rules(tree: Tree) -> list[Any]:
    return listed(tree.get("rules") or [])


def _shown(value: object, separator: str = ", ") -> str:
    return "" if value is None else separator.join(map(str, listed(value)))


def _updated(
    before: Tree,
    fields: Mapping[str, str],
    prefix: str,
    single: tuple[str, ...],
    lists: tuple[str, ...],
    separator: str = ", ",
) -> Tree:
    tree = dict(before)
    for key in (*single, *lists):
        typed = re.sub(r"\r\n?", "\n", fields.get(prefix + key, _shown(before.get(key), separator))).strip()
        if typed == _shown(before.get(key), separator).strip():
            continue
        items = [one.strip() for one in typed.split(separator[0]) if one.strip()]
        if items:
            tree[key] = items if key in lists else typed
        else:
            tree.pop(key, None)
    return tree
