"""Inheritance, and which policies govern a channel."""

import shutil

import pytest

from guard.authoring.plain import describe, reason
from guard.core.channels import Setting
from guard.core.resources import shipped
from guard.policy.binding import PRESETS
from guard.policy.loading import load_policies
from guard.policy.problems import PolicyError


def governing(policies, channel="C1", name="", kind="private", history="visible", policy=None):
    return policies.governing(channel, name, Setting(kind, history, policy))


def names(policies, **channel):
    return [policy.name for policy in governing(policies, **channel)]


def test_the_presets_are_read_once_and_govern_each_kind():
    presets = load_policies()
    assert presets is load_policies()
    assert presets.presets == PRESETS == presets.policies.keys()
    kinds = ("dm", "private", "public", "external")
    assert [names(presets, kind=kind) for kind in kinds] == [["team"], ["team"], ["public"], ["external"]]
    assert names(presets, history="hidden") == ["meeting"]
    assert names(presets, kind="external", history="hidden") == ["external", "meeting"]


def test_a_copy_of_the_presets_is_valid_before_and_after_edits(tmp_path):
    copy = shutil.copytree(shipped("policies"), tmp_path / "copy")
    assert load_policies(copy) == load_policies()
    team = copy / "team.yaml"
    team.write_text(team.read_text() + "# A comment is no change.\n")
    assert load_policies(copy).revision == load_policies().revision
    team.write_text(team.read_text().replace("unattributed: redact", "unattributed: allow"))
    (copy / "lenient.yaml").write_text("unattributed: block")
    edited = load_policies(copy)
    assert edited.revision != load_policies().revision
    assert edited.presets == PRESETS - {"team"}
    assert [policy.unattributed for policy in governing(edited)] == ["allow"]
    assert [policy.unattributed for policy in governing(edited, policy="Lenient")] == ["block"]


def test_a_child_adds_to_its_parent_but_takes_neither_its_channels_nor_its_shadow(folder):
    base = """
        extends: support
        channels: old
        shadow: true
        caution: high
        retention: 30d
        notice: Not here.
        categories: {badge: {words: pass}}
        rules: {action: ask}
    """
    child = "extends: base\nretention: forever\ncategories: {badge: {words: fob}}\nrules: {action: block}"
    policy = load_policies(folder(base=base, child=child)).policies["child"]
    assert (policy.caution, policy.notice, policy.retention) == ("high", "Not here.", None)
    assert (policy.channels, policy.shadow) == ((), False)
    assert policy.categories["badge"].words == ("fob", "pass")
    assert [rule.name for rule in policy.rules] == ["customer-details", "base.rule-1", "rule-1"]


def test_a_file_named_as_a_preset_changes_only_the_keys_it_gives(folder):
    path = folder(
        support="unattributed: block",
        hr="rules: []",
        strict="extends: strict\nrules: {action: ask}",
        public="extends: strict",
        mine="extends: support",
    )
    policies = load_policies(path)
    named = policies.policies
    assert (named["mine"].unattributed, named["mine"].rules[0].name) == ("block", "customer-details")
    assert named["hr"].rules == ()
    assert [rule.name for rule in named["strict"].rules] == ["customer-details", "rule-1"]
    assert [policy.practical for policy in governing(policies, kind="public")] == ["redact"]


def test_a_circle_is_named(folder):
    with pytest.raises(PolicyError, match=r"a → b → team → a"):
        load_policies(folder(a="extends: b", b="extends: team", team="extends: a"))


def test_a_preset_cannot_become_a_floor(folder):
    with pytest.raises(PolicyError, match="extends: strict"):
        load_policies(folder(strict="floor: true"))


def test_binding_by_id_name_and_pattern(folder):
    policies = load_policies(folder(mine='extends: team\nchannels: [c42, "#People-*", "[ext] acme"]'))
    for channel in (
        {"channel": "C42"},
        {"name": "people-ops"},
        {"channel": "#people-x"},
        {"name": "[EXT] Acme"},
    ):
        assert names(policies, **channel) == ["mine"]
    assert names(policies, name="sales-people-ops") == ["team"]
    assert names(policies, channel="c42", policy="strict") == ["mine", "strict"]


def test_a_policy_that_extends_nothing_keeps_what_would_have_governed(folder):
    path = folder(
        open="kinds: public\nrules: {name: broad, action: ask}",
        parent="notice: Not here.",
        mine="extends: parent\nchannels: general\nshadow: true",
    )
    policies = load_policies(path)
    (policy,) = governing(policies, channel="general", kind="public")
    assert (policy.name, policy.caution, policy.shadow, policy.notice) == ("mine", "high", True, "Not here.")
    assert [rule.name for rule in policy.rules] == ["broad"]
    (policy,) = governing(policies, channel="general", policy="strict")
    assert (policy.practical, policy.shadow) == ("redact", True)


def test_a_named_policy_that_has_gone_is_strict():
    assert names(load_policies(), policy="deleted") == ["strict"]


def test_naming_a_floor_does_not_displace_the_default(folder):
    assert names(load_policies(folder(base="floor: true")), kind="public", policy="base") == ["public"]


def test_plain_words(folder):
    text = """
        retention: 30d
        rules:
          - {category: mental health, audience_any: guests, shared_in: ops, older_than: 1y, action: block}
    """
    policies = load_policies(folder(mine=text, base="floor: true\nunattributed: block")).policies
    rule = (
        "Mental health information shared in ops and more than 1 year ago blocks the whole reply "
        "when some reader has the role guest."
    )
    assert describe(policies["mine"])[-2:] == [rule, "The words of a message are kept for 30 days."]
    assert reason("mine/rule-1", policies.values()) == rule
    assert reason("strict/practical", policies.values()).startswith("Practical information")
    assert describe(policies["base"]) == [
        "This is a floor: it holds everywhere, and no channel can loosen it.",
        "Personal information about a particular person, with no known origin, blocks the whole reply.",
    ]
