"""What is said in one client's channel does not reach another client."""

import pytest

from guard import Guard
from guard.authoring.plain import reason
from guard.tracing.verdicts import Verdicts
from tests.office import Office

BUDGET = "Our budget for the warehouse rollout is 40,000 euros."
RELEASE = "The release is planned for Thursday at 10am."


def with_clients(office, **acme):
    office.person("ada", "Ada Moreau", ["guest"])
    office.person("bo", "Bo Lindqvist", ["guest"])
    office.channel("acme", "external", ["ada", "tom"], **acme)
    office.channel("globex", "external", ["bo", "tom"])
    office.channel("unmarked", "external", ["kate", "tom"])
    office.channel("with-bo", "public", ["bo", "tom"])
    office.channel("with-ada", "private", ["ada", "li"])
    office.channel("general", "public", ["tom"])
    office.channel("unlisted", "private", [])
    office.say("acme", "ada", BUDGET)
    return office


OUTSIDE = [("globex", "tom"), ("dm-bo", "bo"), ("unmarked", "tom"), ("with-bo", "tom"), ("unlisted", "tom")]
INSIDE = [("acme", "tom"), ("team", "li"), ("general", "li"), ("dm-ada", "ada"), ("with-ada", "li")]


@pytest.mark.parametrize("acme", [{}, {"policy": "team"}, {"history": "hidden"}])
def test_it_reaches_staff_and_no_other_outsider(office, acme):
    with_clients(office, **acme)
    assert [office.prompt(BUDGET, *place) for place in OUTSIDE] == [""] * len(OUTSIDE)
    assert [office.prompt(BUDGET, *place) for place in INSIDE] == [BUDGET] * len(INSIDE)
    assert office.prompt(BUDGET, "globex", audience=["tom"]) == BUDGET


def test_a_reply_is_checked_too(office):
    with_clients(office)
    assert office.check(BUDGET, "globex", "bo").action == "block"
    assert office.check(BUDGET, "team").action == "allow"
    (finding, *_) = office.check(BUDGET, "globex", "bo").findings
    assert "outsider elsewhere" in reason(finding.rule, office.guard.engine.rules.policies.policies.values())


def test_internal_facts_and_the_assistants_own_answers_reach_every_client(office):
    with_clients(office).say("team", "li", RELEASE)
    answer = "You can export a report from the settings page."
    office.turn("acme", "ada").finish(answer)
    assert [office.prompt(text, "globex", "bo") for text in (RELEASE, answer)] == [RELEASE, answer]


def test_plain_text_is_searched_only_for_audiences_that_it_is_withheld_from(office):
    rules = with_clients(office).guard.engine.rules
    with office.guard.engine.ledger.reading("default") as view:
        (message,) = view.latest("acme", 1)
        views = {
            channel: Verdicts(view, rules.policies, rules.categories, channel, asker, None, 0)
            for channel, asker in OUTSIDE + INSIDE
        }
        searched = [channel for channel, one in views.items() if one.withholds_practical(message)]
        assert searched == [channel for channel, _ in OUTSIDE]
        assert (views["team"].may_withhold_practical, views["globex"].may_withhold_practical) == (False, True)


@pytest.mark.parametrize(
    ("files", "action"),
    [
        ({"external": "outsiders: allow"}, "allow"),
        ({"external": "outsiders: Block"}, "block"),
        ({"own": "channels: [acme]\noutsiders: allow"}, "allow"),
        ({"own": "channels: [globex]\noutsiders: allow"}, "redact"),
        ({"external": "outsiders: allow", "base": "floor: true\noutsiders: redact"}, "redact"),
    ],
)
def test_the_policy_of_where_it_was_said_decides(tmp_path, reader, files, action):
    for name, content in files.items():
        (tmp_path / f"{name}.yaml").write_text(content)
    with Guard.open(policies=tmp_path, reader=reader) as guard:
        reply = f"{BUDGET} The invoice template is in the shared folder."
        assert with_clients(Office(guard)).check(reply, "globex", "bo").action == action
