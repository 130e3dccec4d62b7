"""Files as people save them either work, or the error names the line and the cause."""

import codecs
import json

import jsonschema
import pytest
import yaml

from guard.authoring.starter import start_folder
from guard.core.resources import shipped
from guard.policy.files import SCHEMA_FILE, json_schema
from guard.policy.loading import load_files, load_policies
from guard.policy.problems import PolicyError

TEXT = 'channels: ["#café"]\nunattributed: block\n'


def loaded(content):
    content = content.encode() if isinstance(content, str) else content
    return load_files({"mine.yaml": content}).policies.policies["mine"]


def problems(content):
    with pytest.raises(PolicyError) as raised:
        loaded(content)
    return raised.value.problems


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\xa0"),
        f"---\n{TEXT}...\n",
        'Channels: "#café"   # ours\nUNATTRIBUTED: Block #why not',
        '{"channels": ["#café"], "unattributed": "block"}',
    ],
)
def test_one_policy_saved_in_many_ways(content):
    policy = loaded(content)
    assert (policy.channels, policy.unattributed) == (("#café",), "block")


def test_names_that_yaml_would_take_for_something_else():
    names = ("no", "on", "null", "007", "1e3", "2024-01-01", "12:30")
    assert loaded(f"channels: [{', '.join(names)}]").channels == names
    assert loaded("channels: no\nshadow: no").shadow is False


def test_friendly_spellings():
    policy = loaded(
        "extends: HR.yaml\nretention: 6 Months\nshadow: Yes\nrules:\n"
        "  action: Redact\n  Category: Mental Health, job-move\n  audience-any: Guests\n  older than: 2w\n"
    )
    rule = policy.rules[-1]
    assert (policy.extends, policy.retention, policy.shadow) == ("hr", 180 * 86_400, True)
    assert (rule.category, rule.older_than) == (("mental_health", "job_move"), 14 * 86_400)
    assert "guest" in rule.audience_any


def test_aliases_work():
    policy = loaded(
        "rules:\n- {action: ask, audience_any: &out [guest]}\n- {action: block, subject_role: *out}"
    )
    assert policy.rules[1].subject_role == ("guest",)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("caution: high\nunatributed: block", 2, "did you mean 'unattributed'?"),
        ("\n\nunattributed: blok", 3, "did you mean 'block'?"),
        ("unattributed: sometimes", 1, "use one of allow, block, redact"),
        ("rules:\n  - action: deny", 2, "did you mean 'redact'?"),
        ("rules:\n  - action: ask\n  - acton: ask", 3, "did you mean 'action'?"),
        ("rules:\n  - category: health", 2, "'action' is missing"),
        ("rules:\n  - action: ask\n    category:\n      - legal\n      - helth", 5, "did you mean 'health'?"),
        ("rules:\n  - action: ask\n    category: salary", 3, "did you mean 'financial'?"),
        ("rules:\n  action: ask\n  audience: guest", 3, "did you mean 'audience_all'"),
        ("rules:\n  - action: ask\ncategory: health", 3, "belongs in a rule"),
        ("kinds: [dm,\n  privat]", 2, "did you mean 'private'?"),
        ("extends: teem", 1, "did you mean 'team'?"),
        ("extends: mine", 1, "in a circle: mine → mine"),
        ("caution: low\nshadow: true\nCaution: high", 3, "given twice: first on line 1"),
        ("caution: low\nchannels: #general", 2, "# starts a comment"),
        ("caution: low\nchannels: [#general]\nshadow: no", 2, "# starts a comment"),
        ("channels: [ops, #general\n  ]", 1, "# starts a comment"),
        ('channels: ["ops", #general\n  ]', 1, "# starts a comment"),
        ("channels: [ops, #general]\n", 1, "# starts a comment"),
        ("channels: ops, #general", 1, "# starts a comment"),
        ("channels:\n  - ops\n  - #general\n", 3, "# starts a comment"),
        ("notice: Please ask in #help", 1, "# starts a comment"),
        ("channels: *-hr", 1, "* starts a YAML alias"),
        ("channels: [*]", 1, "* starts a YAML alias"),
        ("channels: “general”", 1, "curly quotes"),
        ("rules:\n\t- action: ask", 2, "not tabs"),
        ("unattributed:block", 1, "a colon needs a space"),
        ("caution: low\nunattributed:block\nshadow: no", 2, "a colon needs a space"),
        ("notice: Sorry: not here", 1, "needs quotes"),
        ("channels: [a, b\nshadow: true", 1, "not closed"),
        ("caution:\nshadow: true", 1, "'caution' has no value"),
        ("shadow: perhaps", 1, "true or false"),
        ("retention: 30", 1, "such as 30min"),
        ("retention: 0d", 1, "such as 30min"),
        ("retention: 6m", 1, "min for minutes, or mo for months"),
        ("caution: low\n---\ncaution: high", 2, "second document"),
        ("notice: !!python/object/apply:os.getcwd []", 1, "YAML tag"),
        ("caution: low\nnotice: \x07", 2, "control character"),
        ("# nothing yet\n", 0, "the file is empty"),
        ("- team", 1, "must hold `key: value` lines"),
        ("rules: {action: block, category: []}", 1, "would match everything"),
        ("rules: {action: allow, audience_any: hr}", 1, "did you mean 'audience_all'?"),
        ("rules: {action: block, audience_all: guest}", 1, "did you mean 'audience_any'"),
        ("rules: {action: block, restricted: false}", 1, "one more reader would escape"),
        ("rules:\n- {action: ask, name: a}\n- {action: block, name: a}", 3, "another rule is named"),
        ("floor: true\nrules:\n  - action: allow", 3, "a floor can only withhold"),
        ("floor: true\nextends: hr", 2, "a floor can only withhold"),
        ("floor: true\nshadow: true", 2, "cannot be in shadow mode"),
        ("floor: true\nchannels: ops", 2, "applies everywhere"),
        ("except_in_shadow: true", 1, "only a floor"),
        ("categories:\n  badge: {}", 2, "needs patterns, words or examples"),
        ("categories:\n  badge: {word: pass}", 2, "did you mean 'words'?"),
        ("categories:\n  badge:\n    patterns: ['a',\n      '(a']", 4, "bad pattern"),
        ("categories:\n  badge: {patterns: '(a)\\1'}", 2, "back-references"),
        ("categories:\n  badge: {patterns: 'a*'}", 2, "matches empty text"),
        ('categories:\n  badge:\n    patterns: "EMP-\\d+"', 3, "single quotes"),
        ("tests:\n  - say: hi\n    alow: member", 3, "did you mean 'allow'?"),
        ("tests:\n  - say: hi\n    allow: {readers: hr, knd: dm}", 3, "did you mean 'kind'?"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, said):
    (problem,) = problems(text)
    assert (problem.file, problem.line) == ("mine.yaml", line)
    assert said in problem.message


def test_every_mistake_is_reported_at_once():
    assert [one.line for one in problems("cation: low\nshadow: maybe\nkinds: pubic")] == [1, 2, 3]


def test_a_legacy_encoding_is_named():
    assert str(problems(f"\n{TEXT}".encode("cp1252"))[0]).startswith("mine.yaml:2: this is not UTF-8")


@pytest.mark.parametrize(
    "bomb",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
        f"notice: &a {'x' * 100_000}\nchannels: [{'*a, ' * 5000}]",
        "rules: " + "[" * 100_000,
        "notice: " + "x" * 300_000,
    ],
    ids=["aliases", "long aliases", "nesting", "size"],
)
def test_a_bomb_meets_a_limit(bomb):
    assert "past the limit" in problems(bomb)[0].message


def test_a_value_cannot_hold_itself():
    assert "alias" in problems("rules: &a [*a]")[0].message


def test_file_names(folder):
    path = folder()
    (path / "People-Ops.YML").write_text("caution: high")
    for ignored in (".#lock.yaml", "~$office.yaml", "old.yaml~", "notes.md"):
        (path / ignored).write_text("[")
    assert load_policies(path).policies.keys() - load_policies().policies.keys() == {"people-ops"}
    (path / "people-ops.yaml").write_text("caution: low")
    with pytest.raises(PolicyError, match="names the same policy"):
        load_policies(path)


def test_what_cannot_be_read_is_an_error(folder):
    path = folder(mine="caution: low")
    with pytest.raises(PolicyError, match="No such file"):
        load_policies(path / "missing")
    with pytest.raises(PolicyError, match="give the folder"):
        load_policies(path / "mine.yaml")
    (path / "gone.yaml").symlink_to(path / "nowhere")
    with pytest.raises(PolicyError, match="broken link"):
        load_policies(path)


def test_the_committed_schema_is_current():
    committed = json.loads(shipped(f"policies/{SCHEMA_FILE}").read_text())
    assert committed == json.loads(json_schema()), f"run: guard policy schema > policies/{SCHEMA_FILE}"


def test_the_schema_accepts_our_files_and_refuses_a_typo(tmp_path):
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    validator.check_schema(validator.schema)
    for path in (*shipped("policies").rglob("*.yaml"), start_folder(tmp_path)[0]):
        validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    for wrong in ({"unatributed": "block"}, {"rules": [{"action": "deny"}]}, {"retention": "soon"}):
        assert not validator.is_valid(wrong)
