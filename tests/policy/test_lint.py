import pytest

from guard.policy.lint import unread_files, warnings_in
from guard.policy.loading import load_files

FLOOR = b"floor: true\nrules: {category: legal, action: block}"


def warnings(text):
    return warnings_in(load_files({"mine.yaml": text.encode(), "base.yaml": FLOOR}))


def rules(*lines, head="channels: ops"):
    return f"{head}\nrules:\n" + "".join(f"- {{{line}}}\n" for line in lines)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (rules("action: ask, older_than: 2d, newer_than: 1d"), 3, "never apply: nothing is both"),
        (rules("action: ask, subject_role: hr, subject_not: [hr, agent]"), 3, "rules out every role"),
        (rules("action: ask, category: health", "action: ask, category: health"), 4, "repeats rule-1"),
        (
            rules("action: allow, audience_all: hr, category: health", "action: redact"),
            3,
            "rule-2 says redact",
        ),
        (rules("action: block, audience_any: guest", "action: allow, audience_all: guest"), 4, "says block"),
        (rules("action: allow, audience_all: hr, category: legal"), 3, "base/rule-1 says block"),
        (rules("action: allow, audience_all: hr, shared_in: sales-*"), 3, "its own channels"),
        (
            rules("action: allow, audience_all: hr, shared_in_kind: dm", head="kinds: public"),
            3,
            "own channels",
        ),
        (rules("action: allow, category: health"), 3, "allows any audience"),
        (rules("action: block, audience_any: gest"), 3, "did you mean 'guest'?"),
        (rules("action: block, audience_any: guest or customer"), 3, "one role"),
        ("channels: [\n  #general,\n  ]", 1, "binds no channel"),
        ("channels: ops\nshadow: true", 2, "shadow mode is off"),
        ("floor: true\nunattributed: allow", 2, "can only tighten"),
    ],
)
def test_warns(text, line, said):
    (warning,) = warnings(text)
    assert str(warning).startswith(f"mine.yaml:{line}: warning: ")
    assert said in warning.message


@pytest.mark.parametrize(
    "text",
    [
        rules("action: allow, audience_all: managers", "action: block, audience_any: guests"),
        rules("action: allow, audience_all: hr", "action: block, category: health"),
        rules("action: allow, audience_all: hr", "action: block, older_than: 1y"),
        rules("action: allow, audience_all: hr", "action: block, terms: confidence"),
        rules("action: allow, audience_all: agent", "action: block, audience_beyond: agent"),
        rules("action: ask, audience_beyond: hr", "action: block, audience_beyond: [hr, agent]"),
        rules("action: allow, audience_all: hr, shared_in: o*"),
        rules("action: block, shared_in: sales"),
    ],
)
def test_a_rule_that_can_apply_draws_no_warning(text):
    assert warnings(text) == []


def test_files_that_are_not_read_are_pointed_out(folder):
    path = folder(mine="caution: low")
    (path / "saved.yaml.txt").write_text("caution: low")
    for name in ("more", "tests", "..data"):
        (path / name).mkdir()
        (path / name / "one.yml").write_text("caution: low")
    assert [problem.file for problem in unread_files(path)] == [
        str(path / "more"),
        str(path / "saved.yaml.txt"),
    ]
