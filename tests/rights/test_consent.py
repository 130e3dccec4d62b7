from concurrent.futures import ThreadPoolExecutor

import pytest

from guard import InvalidInput, Passage
from tests.office import RETOLD, SECRET

ASK = "channels: [team]\nrestricted: ask\n"
GOSSIP = "Maya was diagnosed with leukaemia last week."


@pytest.fixture
def secret(office, rights):
    office.say("dm-maya", "maya", SECRET)
    return rights.told_by("maya")[0].id


def flows(office, channel="team", text=SECRET):
    return "leukaemia" in office.prompt(text, channel)


def request_for(office, text=RETOLD):
    (request,) = office.guard.rights.open_requests(office.check(text).id)
    return request


def converse(office, question, memory):
    turn = office.turn()
    turn.hear(question)
    turn.minimise([Passage(memory)])
    turn.finish("Let me look into it.")
    return turn.id


def test_a_grant_holds_in_its_channel_until_revoked(office, rights, secret):
    office.channel("twin", "private", ["maya", "tom", "li"])
    assert not flows(office)
    rights.grant(secret, "maya", channel="team")
    assert flows(office) and office.check(RETOLD).action == "allow"
    assert not flows(office, "twin")
    assert rights.revoke(secret, "maya", channel="twin") == 0 and flows(office)
    assert rights.revoke(secret, "maya", channel="team") == 1 and not flows(office)


def test_a_grant_to_people_holds_wherever_only_they_read(office, rights, secret):
    rights.grant(secret, "maya", people=["tom"])
    assert flows(office, "dm-tom") and not flows(office)
    rights.revoke(secret, "maya", people=["tom"])
    assert not flows(office, "dm-tom")


def test_a_grant_does_not_stretch_to_a_joiner(office, rights, secret):
    rights.grant(secret, "maya", channel="team")
    office.event("join", channel="team", person="kate")
    assert not flows(office)


def test_a_grant_expires(office, rights, secret, clock):
    rights.grant(secret, "maya", channel="team", expires=clock.now + 60)
    assert flows(office)
    clock.now += 60
    assert not flows(office)


def test_revoking_also_withdraws_permission_given_in_chat(office, rights):
    office.say("dm-maya", "maya", f"{SECRET}. Feel free to tell the team.")
    assert flows(office)
    assert rights.revoke(rights.told_by("maya")[0].id, "maya") == 1
    assert not flows(office)


@pytest.mark.parametrize(
    "person, scope",
    [
        ("tom", {"channel": "team"}),
        ("", {"channel": "team"}),
        ("maya", {}),
        ("maya", {"channel": "team", "people": ["tom"]}),
        ("maya", {"people": "tom"}),
        ("maya", {"people": ["nobody"]}),
        ("maya", {"channel": "team", "expires": 5}),
        ("maya", {"channel": "team", "expires": float("nan")}),
        ("maya", {"channel": "team", "workspace": "other"}),
    ],
)
def test_a_bad_grant_is_refused(office, rights, secret, person, scope):
    with pytest.raises(InvalidInput):
        rights.grant(secret, person, **scope)
    assert not flows(office)


def test_a_request_is_opened_once_and_only_its_owner_answers(office, rights, secret):
    request = request_for(office)
    assert (request.owners, request.text, request.channel) == (("maya",), SECRET, "team")
    assert rights.open_requests(office.check(RETOLD).findings, "team") == []
    assert (rights.requests("maya"), rights.requests("tom")) == ([request], [])
    for outsider in ("tom", ""):
        with pytest.raises(InvalidInput):
            rights.answer(request.id, outsider, True)
    with pytest.raises(InvalidInput):
        rights.review(request.id, True)
    assert not flows(office)
    assert rights.answer(request.id, "maya", True).status == "allowed"
    assert flows(office) and rights.requests() == []


def test_a_yes_covers_the_audience_that_was_asked_about(office, rights, secret):
    request = request_for(office)
    office.event("join", channel="team", person="kate")
    rights.answer(request.id, "maya", True)
    assert not flows(office)
    office.event("leave", channel="team", person="kate")
    assert flows(office)


def test_a_no_is_final_and_takes_back_a_yes(office, rights, secret):
    request = request_for(office)
    rights.answer(request.id, "maya", True)
    assert rights.answer(request.id, "maya", False).status == "declined"
    assert not flows(office)
    assert rights.open_requests(office.check(RETOLD).id) == []
    with pytest.raises(InvalidInput, match="already declined"):
        rights.answer(request.id, "maya", True)


def test_a_replayed_yes_does_not_undo_a_revocation(office, rights, secret):
    request = request_for(office)
    rights.answer(request.id, "maya", True)
    rights.revoke(secret, "maya")
    with pytest.raises(InvalidInput, match="already revoked"):
        rights.answer(request.id, "maya", True)
    assert not flows(office)


def test_a_grant_answers_the_open_request(office, rights, secret):
    request_for(office)
    rights.grant(secret, "maya", channel="team")
    assert rights.requests() == []


def test_deleting_the_message_withdraws_its_request(office, rights):
    message = office.say("dm-maya", "maya", SECRET)
    request = request_for(office)
    office.event("delete", channel="dm-maya", id=message)
    assert rights.requests() == []
    with pytest.raises(InvalidInput, match="withdrawn"):
        rights.answer(request.id, "maya", True)


def test_speaker_and_subject_must_both_agree(office, rights):
    office.channel("pair", "private", ["maya", "kate"])
    office.say("pair", "kate", GOSSIP)
    request = request_for(office, GOSSIP)
    assert request.owners == ("kate", "maya") and not request.needs_admin
    assert rights.answer(request.id, "kate", True).owners == ("maya",)
    assert not flows(office, text=GOSSIP)
    rights.answer(request.id, "maya", True)
    assert flows(office, text=GOSSIP)


def test_the_admin_stands_in_for_a_subject_who_could_not_read_it(office, rights):
    office.say("dm-kate", "kate", GOSSIP)
    request = request_for(office, GOSSIP)
    assert request.owners == ("kate",) and request.needs_admin
    assert rights.requests("maya") == []
    with pytest.raises(InvalidInput):
        rights.answer(request.id, "maya", True)
    with pytest.raises(InvalidInput):
        rights.grant(request.disclosure, "maya", channel="team")
    rights.review(request.id, True)
    assert not flows(office, text=GOSSIP)
    rights.answer(request.id, "kate", True)
    assert flows(office, text=GOSSIP)
    rights.revoke(request.disclosure, "kate")
    assert not flows(office, text=GOSSIP)


def test_a_subject_it_is_kept_from_is_not_asked_though_history_is_visible(office, rights):
    office.channel("pair", "private", ["kate", "li"])
    office.say("pair", "kate", f"{GOSSIP} Don't tell Maya.")
    office.event("join", channel="pair", person="maya")
    assert request_for(office, GOSSIP).owners == ("kate",)


def test_memory_pasted_into_a_message_is_not_shown_to_its_supposed_speaker(office, rights):
    office.turn("dm-tom", "tom").hear(f"Notes:\n{GOSSIP}\nWhat is on today?")
    request = request_for(office, GOSSIP)
    assert (request.owners, request.text, request.needs_admin) == ((), None, True)
    assert rights.told_by("tom") == []
    assert "leukaemia" not in str(rights.export("tom"))


def test_an_ask_rule_opens_a_request_that_a_bot_is_handed_once(office_under):
    office = office_under(asking=ASK)
    office.say("dm-maya", "maya", SECRET)
    decision, rights = office.check(RETOLD), office.guard.rights
    assert "leukaemia" not in decision.text
    (request,) = office_under().guard.rights.requests("maya")
    assert rights.open_requests(decision.id, "team") == [request]
    assert rights.open_requests(decision.id, "team") == []


@pytest.mark.parametrize(
    "policy",
    [
        "floor: true\nrules:\n  - {category: health, action: redact}\n",
        "channels: [team]\nrules:\n  - {category: health, action: block}\n",
        f"{ASK}shadow: true\n",
    ],
)
def test_nobody_is_asked_when_a_yes_would_change_nothing(office_under, policy):
    office = office_under(own=policy)
    office.say("dm-maya", "maya", SECRET)
    decision, rights = office.check(RETOLD), office.guard.rights
    assert decision.findings
    assert rights.open_requests(decision.id) == rights.open_requests(decision.findings, "team") == []
    assert rights.requests() == []


def test_owners_are_asked_only_about_what_bears_on_the_question(office_under):
    office = office_under(asking=ASK)
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-li", "li", "I'm pregnant")
    memory, rights = f"Maya: {SECRET}\nLi: I'm pregnant", office.guard.rights
    assert rights.open_requests(converse(office, "Which room is free?", memory)) == rights.requests() == []
    opened = rights.open_requests(converse(office, "Why is Maya away?", memory))
    assert [one.owners for one in opened] == [one.owners for one in rights.requests()] == [("maya",)]


def test_a_decision_of_another_channel_opens_nothing(office, rights, secret):
    for decision, channel in ((office.check(RETOLD).id, "dm-tom"), ("unknown", "team")):
        with pytest.raises(InvalidInput, match="no such decision"):
            rights.open_requests(decision, channel)


def test_replicas_racing_to_open_a_request_hand_it_over_once(office_under):
    offices = [office_under(), office_under()]
    offices[0].say("dm-maya", "maya", SECRET)
    decision = offices[0].check(RETOLD).id
    with ThreadPoolExecutor(8) as pool:
        opened = pool.map(lambda one: one.guard.rights.open_requests(decision), offices * 8)
    assert sum(map(len, opened)) == 1
