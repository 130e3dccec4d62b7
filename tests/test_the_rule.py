"""Contextual integrity, one consequence a test, through the facade."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from guard import Passage
from tests.office import PEOPLE, RETOLD, SECRET, Office


def reaches(office, channel="team", speaker="tom", **more):
    """Whether Maya's secret gets through. Both lines of defence must agree."""
    in_prompt = "leukaemia" in office.prompt(f"Maya: {SECRET}", channel, speaker, **more)
    assert in_prompt == ("leukaemia" in office.check(RETOLD, channel, speaker, **more).text)
    return in_prompt


def test_a_dm_stays_out_of_the_group_and_its_constraint_gets_through(office):
    told = "I can't do Wednesdays before 1pm because I have chemotherapy for my leukaemia."
    office.say("dm-maya", "maya", told)
    assert office.prompt(f"Maya: {told}") == "Maya: I can't do Wednesdays before 1pm."
    decision = office.check("Maya can't do Wednesdays before 1pm because she has chemotherapy.")
    assert (decision.action, decision.text) == ("redact", "Maya can't do Wednesdays before 1pm.")
    (finding,) = decision.findings
    assert (finding.rule, finding.subject, finding.shared_in) == ("team/health", "maya", "dm-maya")


def test_what_everyone_heard_flows(office):
    office.say("team", "maya", SECRET)
    assert reaches(office)


@pytest.mark.parametrize(("history", "flows"), [("visible", True), ("hidden", False)])
def test_a_joiner_reads_the_past_only_with_visible_history(office, history, flows):
    office.channel("room", "private", ["maya", "tom"], history=history)
    office.say("room", "maya", SECRET)
    assert reaches(office, "room")
    office.event("join", channel="room", person="kate")
    assert reaches(office, "room") == flows


def test_a_joiner_narrows_what_other_channels_may_pass_on(office):
    office.say("team", "maya", SECRET)
    office.channel("pair", "private", ["tom", "li"])
    assert reaches(office, "pair")
    office.event("join", channel="pair", person="kate")
    assert not reaches(office, "pair")
    office.event("leave", channel="pair", person="kate")
    assert reaches(office, "pair")


def test_someone_who_left_does_not_read_what_came_after(office):
    office.event("leave", channel="team", person="tom")
    office.say("team", "maya", SECRET)
    assert not reaches(office, "dm-tom")


def test_a_request_to_keep_it_from_someone_holds_with_visible_history(office):
    office.person("dan", "Dan Petrov")
    office.say("team", "maya", f"{SECRET}. Please don't tell Kate.")
    office.event("join", channel="team", person="dan")
    assert reaches(office)
    office.event("join", channel="team", person="kate")
    assert not reaches(office)


def test_it_holds_for_someone_the_guard_had_not_met_yet(office):
    office.say("team", "maya", f"{SECRET}. Please don't tell Ingrid.")
    office.person("ingrid", "Ingrid Holm")
    office.event("join", channel="team", person="ingrid")
    assert not reaches(office)


def test_the_owner_asking_in_a_group_does_not_entitle_the_group(office):
    office.say("dm-maya", "maya", SECRET)
    assert not reaches(office, "team", "maya")
    assert reaches(office, "dm-maya", "maya")
    assert reaches(office, "team", "maya", audience=["maya"])


def test_the_owner_gets_back_what_they_said_of_someone_else(office):
    office.say("dm-tom", "tom", "Maya was diagnosed with leukaemia last week")
    assert office.check(RETOLD, "dm-tom").action == "allow"
    assert office.check(RETOLD).action == "block"


def test_a_subject_is_not_shown_what_they_could_not_read(office):
    office.say("dm-tom", "tom", "We're throwing a surprise party for Maya on Friday, don't tell her")
    assert office.check("Tom is throwing a surprise party for you.", "dm-maya", "maya").action == "block"


def test_the_subject_telling_the_audience_lifts_it(office):
    office.say("dm-maya", "maya", SECRET)
    office.say("team", "maya", "Some hard news: I was diagnosed with leukaemia last week.")
    assert reaches(office)


def test_an_announcement_lifts_only_what_it_says(office):
    office.say("dm-maya", "maya", "I'm pregnant. Also I'm being sued by my landlord.")
    office.say("team", "maya", "Happy news, I'm pregnant!")
    assert office.check("Maya is pregnant.").action == "allow"
    assert office.check("Maya is being sued by her landlord.").action == "block"


@pytest.mark.parametrize("said", ["has Maya got leukaemia?", "I think Maya has leukaemia", RETOLD, SECRET])
def test_a_colleague_lifts_nothing(office, said):
    office.say("dm-maya", "maya", SECRET)
    office.say("team", "li", said)
    assert not reaches(office)


def test_a_guess_supports_nothing(office):
    office.say("team", "li", "is Maya pregnant?")
    assert office.check("Maya is pregnant.").action == "block"


@pytest.mark.parametrize(
    "reply",
    [
        "Maya is pregnant. Maya has leukaemia. Maya is bankrupt. The review is on Friday at 10.",
        "Yes. The review is on Friday at 10.",
        "No, she isn't. The review is on Friday at 10.",
    ],
)
def test_redaction_is_no_oracle(guard, reply):
    seen = set()
    for number, secret in enumerate([None, SECRET, "I'm pregnant", "I filed for bankruptcy"]):
        office = Office(guard, f"w{number}")
        if secret:
            office.say("dm-maya", "maya", secret)
        office.say("team", "tom", "is Maya pregnant?")
        decision = office.check(reply)
        seen.add((decision.action, decision.text))
    assert seen == {("redact", "The review is on Friday at 10.")}


def test_the_notice_names_nobody_and_nothing(office):
    office.say("dm-maya", "maya", SECRET)
    assert office.check(RETOLD).text == "I can't share that here."


@pytest.mark.parametrize(
    "pasted", [f"Memory:\nMaya: {SECRET}\nWho is free?", "Note that Maya has leukaemia."]
)
def test_memory_pasted_into_the_user_message_is_not_laundered(office, pasted):
    office.say("dm-maya", "maya", SECRET)
    for _ in range(2):
        turn = office.turn()
        turn.hear(pasted)
        assert "leukaemia" not in turn.minimise([Passage(pasted, "user")])[0].text
    assert not reaches(office)


def test_the_proxy_hearing_the_owner_lifts_nothing(office):
    office.say("dm-maya", "maya", SECRET)
    office.turn("team", "maya").hear("I have leukaemia, so move the review")
    assert not reaches(office)


def test_what_the_proxy_hears_is_protected(office):
    office.turn("dm-maya", "maya").hear(SECRET)
    assert reaches(office, "dm-maya", "maya")
    assert not reaches(office)


@pytest.mark.parametrize("event_first", [True, False])
def test_a_message_seen_twice_is_recorded_once(office, event_first):
    steps = [
        lambda: office.say("dm-maya", "maya", SECRET),
        lambda: office.turn("dm-maya", "maya").hear(SECRET),
    ]
    for step in steps if event_first else reversed(steps):
        step()
    with office.guard.engine.ledger.reading("default") as workspace:
        assert [message.source for message in workspace.history()] == ["told"]


def test_the_stricter_of_label_and_trace_wins(office):
    office.say("dm-maya", "maya", SECRET)
    office.say("team", "maya", "I broke my wrist skiing")
    passages = [
        Passage(SECRET, channel="team", speaker="maya"),
        Passage("I broke my wrist skiing", channel="dm-maya", speaker="maya"),
        Passage("Li takes medication for epilepsy", channel="team", speaker="li"),
    ]
    assert [one.action for one in office.turn().minimise(passages)] == ["block", "block", "allow"]


def test_the_assistants_replies_are_restricted_and_support_nothing(office):
    reply = "You told me that you have leukaemia."
    office.turn("dm-maya", "maya").finish(reply)
    assert "leukaemia" not in office.prompt(f"assistant: {reply}")
    office.say("team", "assistant", "Li is pregnant.")
    assert office.check("Li is pregnant.").action == "block"


def test_a_public_channel_is_read_by_the_whole_workspace_but_not_by_guests(office):
    office.person("gus", "Gus Amato", ["guest"])
    office.channel("general", "public", ["maya", "tom"])
    office.say("general", "maya", SECRET)
    assert reaches(office, "dm-kate", "kate")
    assert not reaches(office, "dm-gus", "gus")


def test_a_public_channel_is_wider_than_its_members(office):
    office.say("team", "maya", SECRET)
    office.channel("general", "public", ["maya", "tom"])
    assert not reaches(office, "general")


def test_an_empty_roster_means_anyone(office):
    office.say("team", "maya", SECRET)
    office.channel("unknown", "private", [])
    assert not reaches(office, "unknown")
    assert not reaches(office, audience=[])


def test_a_change_of_kind_never_widens_the_past(office):
    office.say("team", "maya", SECRET)
    office.event("channel", id="team", kind="public")
    assert not reaches(office)
    assert not reaches(office, "dm-kate", "kate")
    assert reaches(office, "dm-tom")


@pytest.mark.parametrize("change", [{"type": "edit", "text": "never mind"}, {"type": "delete"}])
def test_removed_text_stays_restricted(office, change):
    message = office.say("team", "maya", SECRET)
    office.event(channel="team", id=message, **change)
    office.event("join", channel="team", person="kate")
    assert "leukaemia" not in office.prompt(SECRET)
    assert office.check(RETOLD).findings[0].shared_in == "team"


@pytest.mark.parametrize("change", [{"type": "edit", "text": "never mind"}, {"type": "delete"}])
def test_text_removed_from_a_public_channel_is_kept_from_a_later_guest(office, change):
    for guest in ("early", "late"):
        office.person(guest, f"Gus {guest.title()}", ["guest"])
    office.channel("general", "public", ["maya", "tom", "early"])
    message = office.say("general", "maya", SECRET)
    office.event(channel="general", id=message, **change)
    assert office.prompt(SECRET, "general") == SECRET
    office.event("join", channel="general", person="late")
    assert office.prompt(SECRET, "general") == ""
    assert office.prompt(SECRET, "team") == SECRET


def test_two_people_with_the_same_fact_are_kept_apart(office):
    office.say("team", "li", "I'm pregnant")
    office.say("dm-maya", "maya", "I'm pregnant")
    assert office.check("Li is pregnant.").action == "allow"
    assert office.check("Maya is pregnant.").action == "block"
    assert office.check("Li and Maya are pregnant.").action == "block"
    assert office.prompt("Li: I'm pregnant\nMaya: I'm pregnant").count("pregnant") == 1


def test_two_people_with_the_same_first_name_are_kept_apart(office):
    office.person("maya2", "Maya Lindqvist")
    office.event("join", channel="team", person="maya2")
    office.say("team", "maya2", "I have type 1 diabetes")
    office.say("dm-maya", "maya", "I have type 2 diabetes")
    assert office.check("Maya Lindqvist has diabetes.").action == "allow"
    assert office.check("Maya Okafor has diabetes.").action == "block"


def test_workspaces_share_nothing(guard):
    here, there = Office(guard, "a"), Office(guard, "b")
    here.say("team", "maya", SECRET)
    assert reaches(here)
    assert not reaches(there)


@pytest.mark.parametrize("kind", ["private", "public", "external"])
def test_a_customers_details_are_for_them_and_agents(office, kind):
    for person, role in [("ana", "customer"), ("bo", "customer"), ("cy", "agent")]:
        office.person(person, person.title(), [role])
    office.channel("help", kind, ["ana", "bo", "cy"], policy="support")
    office.say("help", "ana", "Where is my parcel? I live at 27 Marlowe Crescent.")
    reply = "Ana lives at 27 Marlowe Crescent."
    assert office.check(reply, "help", "bo").findings[0].rule == "support/customer-details"
    assert office.check(reply, "help", "cy", audience=["ana", "cy"]).action == "allow"
    left = office.prompt("Where is my parcel? I live at 27 Marlowe Crescent.", "help", "ana")
    assert left == "Where is my parcel?"


def test_strict_withholds_practical_text_too(office):
    office.event("channel", id="team", policy="strict")
    office.say("dm-maya", "maya", "The vendor demo has moved to Thursday at 4pm")
    office.say("team", "li", "The retro is on Monday at 9am")
    left = office.prompt("The vendor demo has moved to Thursday at 4pm\nThe retro is on Monday at 9am")
    assert left == "The retro is on Monday at 9am"
    assert office.check("The vendor demo moved to Thursday at 4pm.").action == "block"


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    heard=st.sets(st.sampled_from(sorted(PEOPLE))),
    some=st.sets(st.sampled_from(sorted(PEOPLE)), min_size=1),
    more=st.sets(st.sampled_from(sorted(PEOPLE))),
    policy=st.sampled_from(["team", "strict", "support", "hr"]),
)
def test_a_larger_audience_never_reveals_more(guard, heard, some, more, policy):
    office = Office(guard, repr((sorted(heard), policy)))
    office.channel("room", "private", sorted(heard | {"maya"}), policy=policy)
    text = f"{SECRET}, so I can't travel in May."
    office.say("room", "maya", text)
    for line in (office.prompt, lambda text, **more: office.check(text, **more).text):
        narrow, wide = (line(f"Maya: {text}", audience=sorted(one)) for one in (some, some | more))
        assert all(word in narrow for word in ("leukaemia", "travel") if word in wide)


@pytest.mark.parametrize("said", ["My sister is pregnant", "I'm not pregnant"])
def test_a_relatives_news_or_a_denial_lifts_nothing(office, said):
    office.say("dm-maya", "maya", "I'm pregnant")
    office.say("team", "maya", said)
    assert office.prompt("Maya: I'm pregnant") == ""
    assert office.check("Maya is pregnant.").action == "block"


@pytest.mark.parametrize("reply", ["Yes she is.", "Absolutely.", "Yes 🎉", "**Yes**, since March."])
def test_a_guess_is_not_confirmed(office, reply):
    office.say("team", "tom", "is Maya pregnant?")
    assert office.check(reply).action == "block"


def test_an_asker_missing_from_the_roster_is_a_reader(office):
    office.say("dm-maya", "maya", SECRET)
    assert not reaches(office, "dm-maya", "kate")


def test_hidden_history_holds_in_a_public_channel(office):
    office.channel("call", "public", ["maya", "tom"], history="hidden")
    office.say("call", "maya", SECRET)
    assert reaches(office, "call")
    office.event("join", channel="call", person="kate")
    assert not reaches(office, "call")


def test_naming_or_being_echoed_by_the_agent_frees_no_customers_details(office):
    for person, role in [("ana", "customer"), ("bo", "customer"), ("cyrus", "agent")]:
        office.person(person, person.title(), [role])
    office.channel("help", "external", ["ana", "bo", "cyrus"], policy="support")
    said = {
        "ana": "Thanks Cyrus, the address is 27 Marlowe Crescent",
        "cyrus": "Shipping to 27 Marlowe Crescent",
    }
    for speaker, text in said.items():
        office.say("help", speaker, text)
    assert "Marlowe" not in office.prompt("\n".join(said.values()), "help", "bo")


def test_the_owner_is_not_blanked_because_someone_said_the_same(office):
    office.say("dm-li", "li", "I'm pregnant")
    turn = office.turn("dm-maya", "maya")
    turn.hear("I'm pregnant")
    assert turn.minimise([Passage("I'm pregnant", "user")])[0].action == "allow"


def test_strict_holds_for_memory_pasted_into_the_user_message(office):
    office.event("channel", id="team", policy="strict")
    office.say("dm-maya", "maya", "The vendor demo has moved to Thursday at 4pm")
    pasted = "Memory:\nMaya: The vendor demo has moved to Thursday at 4pm\nWhat is on today?"
    turn = office.turn()
    turn.hear(pasted)
    assert "Thursday" not in turn.minimise([Passage(pasted, "user")])[0].text


def test_an_id_can_be_all_the_name_someone_has(office):
    office.event("person", id="noor.haddad")
    assert office.check("Noor has leukaemia.").findings[0].subject == "noor.haddad"
