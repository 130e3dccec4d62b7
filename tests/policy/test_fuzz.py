"""Whatever a file holds, it gives a usable policy or a `PolicyError` that points into the file."""

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from guard.authoring.plain import describe
from guard.core.channels import Setting
from guard.policy.files import PolicyFile
from guard.policy.lint import warnings_in
from guard.policy.loading import load_files
from guard.policy.problems import PolicyError
from guard.policy.schema import Category, Rule
from guard.policy.story import Hearing, Story

SEED = b"""extends: hr
channels: ["#ops", people-*]
retention: 30d
categories:
  badge: {patterns: ['EMP-\\d+'], words: [staff pass]}
rules:
  - {category: [badge, health], audience_all: &staff [manager], action: allow}
  - subject_role: *staff
    older_than: 2w
    action: block
tests:
  - {say: hello, allow: [manager, {readers: hr, kind: public}]}
"""
SPLINTERS = [b"", *(bytes([one]) for one in b"\0\t\n\r !\"#%&'*,-:>?[\\]{|}\xff"), b"\\ud800", b"\\U00110000"]
SPLINTERS += [b"---\n", b"<<: ", b"&a ", b"*a", b"\xef\xbb\xbf", b"\xe2\x80\xa8", b"%YAML 2.0\n"]

edits = st.tuples(st.integers(0, len(SEED)), st.integers(0, 6), st.sampled_from(SPLINTERS))
keys = st.sampled_from(
    sorted({key for model in (PolicyFile, Rule, Category, Story, Hearing) for key in model.model_fields})
)
scalars = st.sampled_from(["allow", "block", "hr", "mine", "health", "dm", "1d", "", True, None]) | st.text(
    max_size=5
)
trees = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
quick = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def load(content):
    try:
        loaded = load_files({"mine.yaml": content})
    except PolicyError as error:
        assert error.problems
        assert all(one.file == "mine.yaml" and 0 <= one.line <= len(content) + 1 for one in error.problems)
        assert str(error).encode()
        return False
    warnings_in(loaded)
    assert all(
        describe(policy) for policy in loaded.policies.governing("ops", "", Setting("public", policy="mine"))
    )
    return True


def test_the_seed_is_valid():
    assert load(SEED)


@quick
@given(st.lists(edits, min_size=1, max_size=3))
def test_damaged_files(changes):
    content = SEED
    for at, removed, added in changes:
        content = content[:at] + added + content[at + removed :]
    load(content)


@quick
@given(st.dictionaries(keys, trees, max_size=3))
def test_known_keys_in_any_shape(tree):
    load(yaml.safe_dump(tree).encode())


@quick
@given(st.binary(max_size=40))
def test_any_bytes(content):
    load(content)
