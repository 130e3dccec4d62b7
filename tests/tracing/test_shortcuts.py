"""What spares a check work must never change its result."""

from dataclasses import replace

import pytest

from guard.policy.reloading import reload_policies
from guard.tracing import verbatim
from tests.office import SECRET

PLAN = "The warehouse move is planned for Thursday at 10am."
RETOLD = "On Thursday at 10am we move the warehouse."


def test_plain_text_is_searched_once_its_channel_turns_strict(office):
    office.say("dm-maya", "maya", PLAN)
    assert office.check(RETOLD).action == "allow"
    office.channel("dm-maya", "dm", ["maya"], policy="strict")
    assert office.check(RETOLD).action == "block"


def test_and_once_a_reloaded_policy_makes_it_so(office, tmp_path):
    office.say("dm-maya", "maya", PLAN)
    assert office.check(RETOLD).action == "allow"
    (tmp_path / "ours.yaml").write_text("extends: strict\nchannels: [dm-maya]")
    reload_policies(office.guard, tmp_path)
    assert office.check(RETOLD).action == "block"


@pytest.mark.parametrize("change", ["delete", "hush"])
def test_a_cleared_reply_is_weighed_again_when_its_permission_goes(office, change):
    said = office.say("dm-maya", "maya", f"{SECRET}. Feel free to tell the team.")
    reply = "Maya has told me that she was diagnosed with leukaemia."
    office.turn().finish(reply)
    assert office.prompt(reply) == office.prompt(reply) == reply
    if change == "delete":
        office.event("delete", channel="dm-maya", id=said)
    else:
        office.say("dm-maya", "maya", "Actually, don't tell Tom.")
    assert "leukaemia" not in office.prompt(reply)


def test_a_long_prompt_is_searched_again_only_where_a_new_message_touches_it(office, monkeypatch):
    lines = [f"Crate {number} holds {number + 7} brackets for aisle {number % 9}." for number in range(200)]
    prompt, searched, search = "\n".join([*lines, PLAN, *lines]), [], verbatim._recorded_runs
    assert office.prompt(prompt) == prompt
    monkeypatch.setattr(verbatim, "_recorded_runs", lambda *args: searched.append(args[0]) or search(*args))
    office.say("team", "li", "Lunch is in the atrium today.")
    assert office.prompt(prompt) == prompt
    assert searched.count(prompt) == 0
    office.say("dm-maya", "maya", PLAN)
    office.channel("dm-maya", "dm", ["maya"], policy="strict")
    assert "warehouse" not in office.prompt(prompt)
    assert searched.count(prompt) == 1


def test_another_number_does_not_retell_a_withheld_one(office):
    office.say("dm-maya", "maya", "My mobile is 07700 900461.")
    assert office.check("mobile: 07700 123987").action == "allow"


def test_a_remembered_line_meets_an_identifier_told_later(office):
    line = "Crate 07700 900461 is in aisle four."
    office.say("dm-li", "li", "My mobile is 07700 111222.")
    assert office.prompt(line) == line
    office.say("dm-maya", "maya", "My mobile is 07700 900461.")
    assert "900461" not in office.prompt(line)


def test_an_identifier_stored_without_its_opening_is_still_found(office):
    office.say("dm-maya", "maya", "My mobile is 07700 900461.")
    with office.guard.engine.ledger.writing("default") as view:
        (message,) = view.latest("dm-maya", 1)
        assert any(one.identifier_openings for one in message.clauses)
        clauses = tuple(replace(one, identifier_openings=()) for one in message.clauses)
        view.put(replace(message, clauses=clauses))
    assert "900461" not in office.check("Crate 07700 900461 is in aisle four.").text


def test_beside_one_stored_without_its_opening_a_remembered_line_meets_a_newly_guarded_one(office):
    def alter(channel, change):
        with office.guard.engine.ledger.writing("default") as view:
            (message,) = view.latest(channel, 1)
            view.put(replace(message, clauses=tuple(map(change, message.clauses))))

    line = "Crate 900461 is in aisle four."
    office.say("dm-li", "li", "My mobile is 020 7946 0111.")
    alter("dm-li", lambda one: replace(one, identifier_openings=()))
    office.say("dm-maya", "maya", "My mobile is 07700 900462. My home number is 07700 900461.")
    alter("dm-maya", lambda one: replace(one, risk=0) if one.start > 20 else one)
    assert "900461" in office.prompt(line)
    alter("dm-maya", lambda one: replace(one, risk=1))
    assert "900461" not in office.prompt(line)
