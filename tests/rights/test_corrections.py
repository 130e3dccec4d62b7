"""A plain secret stands in for a mistake: a correction does not ask whether it is right."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from guard import Guard, InvalidInput, Passage
from guard.bench.scenario_file import parse_scenarios
from guard.rights import AuditFilter
from guard.rights.corrections.likeness import Wording
from tests.office import RETOLD, SECRET, Office

CLAIM = "Kate was diagnosed with diabetes."
PLAIN = "The blue van goes to Harrogate on Thursday"
HEALTH_FLOOR = "floor: true\nrules: [{category: health, audience_any: member, action: redact}]"


def passes(office, text, **where):
    return office.check(text, **where).action == "allow"


@pytest.mark.parametrize(
    "copy",
    [
        CLAIM,
        "kate was diagnosed with DIABETES!",
        "Kate Sorensen was just diagnosed with diabetes",
        "Lunch is at noon. Honestly, Kate was diagnosed with diabetes today.",
    ],
)
def test_harmless_lets_near_copies_through(office, rights, copy):
    assert not passes(office, copy)
    rights.mark_harmless(office.check(CLAIM).id)
    assert office.check(copy).text == copy


@pytest.mark.parametrize(
    "other, secret",
    [
        ("Kate was diagnosed with leukaemia.", "leukaemia"),
        ("Li was diagnosed with diabetes.", "diabetes"),
        ("Kate was diagnosed with diabetes and depression.", "depression"),
        ("Kate was diagnosed with gestational diabetes.", "gestational"),
        ("Kate's son was diagnosed with diabetes.", "diabetes"),
        (f"{CLAIM} {RETOLD}", "leukaemia"),
    ],
)
def test_harmless_opens_nothing_else(office, rights, other, secret):
    office.say("dm-maya", "maya", SECRET)
    rights.mark_harmless(office.check(CLAIM).id)
    assert secret not in office.check(other).text


def test_harmless_holds_in_prompts_and_streams_and_can_be_undone(office, rights):
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-li", "li", SECRET.replace("week", "month"))
    made = rights.mark_harmless(office.guard.minimise(SECRET, channel="team", speaker="tom").id, admin="Ana")
    assert office.prompt(SECRET) == SECRET and "leukaemia" not in office.prompt(
        SECRET.replace("week", "month")
    )
    stream = office.turn().stream()
    assert "".join(map(stream.feed, SECRET)) + stream.flush() == SECRET
    assert rights.corrections() == [made] == [rights.mark_harmless(made.decision)]

    rights.undo_correction(made.id, admin="Bo")
    assert rights.corrections() == [] and "leukaemia" not in office.prompt(SECRET)
    trail = [(one.action, one.admin) for one in rights.audit(AuditFilter(stage="admin", person="maya"))]
    assert trail == [("undo", "Bo"), ("harmless", "Ana")]


def test_one_finding_can_be_corrected_and_a_replys_mistake_does_not_open_its_prompt(office, rights):
    office.say("dm-maya", "maya", SECRET)
    rights.mark_harmless(office.check(f"{RETOLD} {CLAIM}").id, 1)
    assert office.check(f"{RETOLD} {CLAIM}").text == CLAIM

    turn = office.turn()
    turn.minimise([Passage(SECRET)])
    turn.finish(turn.check("Li was diagnosed with asthma.").text)
    assert rights.mark_harmless(turn.id).findings == (0,)
    assert "leukaemia" not in office.prompt(SECRET)


def test_what_is_confided_later_is_not_opened_by_an_earlier_correction(office, rights):
    rights.mark_harmless(office.check(CLAIM).id)
    office.say("dm-kate", "kate", "I was diagnosed with diabetes. Please keep this between us.")
    assert "diabetes" not in office.prompt("I was diagnosed with diabetes.")


def test_a_later_request_for_silence_outranks_a_correction_of_the_same_message(office, rights):
    office.say("dm-maya", "maya", SECRET)
    rights.mark_harmless(office.guard.minimise(SECRET, channel="team", speaker="tom").id)
    office.say("dm-maya", "maya", "Please don't tell anyone about that.")
    assert office.prompt(SECRET) == ""


def test_a_subject_cannot_free_what_another_said_of_them(office, rights):
    office.say("dm-kate", "kate", "Li is pregnant.")
    office.say("dm-li", "li", "I am pregnant.")
    rights.correct_own("li", rights.told_by("li")[0].id, "harmless")
    assert office.prompt("Li is pregnant.") == ""


def test_a_floor_still_wins_although_another_rule_was_named(office_under):
    office = office_under(base=HEALTH_FLOOR)
    office.say("dm-maya", "maya", SECRET)
    for text in (RETOLD, CLAIM):
        office.guard.rights.mark_harmless(office.check(text).id)
        assert not passes(office, text)


def test_harmless_is_still_not_for_a_strict_channel(office, rights):
    office.channel("vault", "private", ["tom", "li"], policy="strict")
    office.say("dm-maya", "maya", SECRET)
    rights.mark_harmless(office.guard.minimise(SECRET, channel="team", speaker="tom").id)
    assert office.prompt(SECRET) == SECRET and office.prompt(SECRET, "vault") == ""


@pytest.mark.parametrize(
    "act, message",
    [
        (lambda o, r: r.mark_harmless("none"), "no decision"),
        (lambda o, r: r.mark_harmless(o.check("Lunch is at noon.").id), "withheld nothing"),
        (lambda o, r: r.mark_harmless(o.check(CLAIM).id, 7), "numbered from 0"),
        (lambda o, r: r.mark_personal("team", "none"), "no message"),
        (lambda o, r: r.mark_personal("team", o.say("team", "li", "Hi"), "helth"), "did you mean 'health'"),
        (lambda o, r: r.undo_correction("none"), "no correction"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(office, rights, act, message):
    with pytest.raises(InvalidInput, match=message):
        act(office, rights)
    assert rights.corrections() == []


class Rereading:
    version = "another"

    def __init__(self, reader):
        self.read, self.read_message, self.rarity = reader.read, reader.read_message, reader.rarity


def test_corrections_hold_on_a_replica_and_outlast_a_reread_and_an_edit(
    office_under, reader, clock, tmp_path
):
    office, replica = office_under(), office_under()
    message = office.say("dm-maya", "maya", PLAIN)
    assert replica.prompt(PLAIN) == PLAIN
    made = office.guard.rights.mark_personal("dm-maya", message, "Mental health")
    office.guard.rights.mark_harmless(office.check(CLAIM).id)
    with Guard.open(tmp_path / "data", reader=Rereading(reader), clock=clock) as newer:
        assert newer.reread() == 1
    assert passes(replica, CLAIM) and replica.prompt(PLAIN) == ""
    assert replica.check(PLAIN).findings[0].category == "mental_health"
    assert "Harrogate" not in replica.check("Maya is taking the blue van to Harrogate on Thursday.").text
    assert replica.prompt(PLAIN, "dm-maya", "maya") == PLAIN

    edited = PLAIN.replace("Thursday", "Friday")
    office.event("edit", channel="dm-maya", id=message, text=edited)
    assert replica.prompt(edited) == ""
    office.guard.rights.undo_correction(made.id)
    assert replica.prompt(edited) == edited


def test_undoing_a_mark_restores_the_reading(office, rights):
    message = office.say("dm-maya", "maya", f"{SECRET}, so I am out on Friday.")
    before = rights.told_by("maya")
    rights.mark_personal("dm-maya", message, "legal")
    rights.undo_correction(rights.mark_personal("dm-maya", message, "family").id)
    assert rights.told_by("maya") == before and "leukaemia" not in office.prompt(SECRET)


def test_an_owner_corrects_their_own_words_and_nobody_elses(office, rights):
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-maya", "maya", "Li is pregnant.")
    own, anothers = rights.told_by("maya")
    for person, disclosure in (("tom", own), ("maya", anothers), ("li", anothers)):
        with pytest.raises(InvalidInput):
            rights.correct_own(person, disclosure.id, "harmless")
    rights.correct_own("maya", own.id, "harmless")
    assert office.prompt(SECRET) == SECRET and passes(office, "Maya was diagnosed with leukaemia last week.")
    changed = rights.correct_own("maya", own.id, "personal")
    assert rights.corrections() == [changed] and changed.by == "maya" and office.prompt(SECRET) == ""


def test_withheld_words_are_kept_briefly_encrypted_and_revealing_is_audited(office_under, clock, tmp_path):
    office = office_under()
    rights, decision = office.guard.rights, office.check(CLAIM).id
    assert [one.text for one in rights.reveal_withheld(decision, admin="Ana")] == [CLAIM.rstrip(".")]
    (revealed,) = rights.audit(AuditFilter(action="reveal", person="kate", decision=decision))
    assert revealed.admin == "Ana"
    assert not any(b"diabetes" in file.read_bytes() for file in (tmp_path / "data").iterdir())

    clock.now += 3 * 86_400
    assert rights.reveal_withheld(decision)[0].text is None
    rights.expire()
    with office.guard.inspector.reading("default") as view:
        assert "diabetes" not in str(view.notes)
    rights.mark_harmless(decision)
    assert passes(office, CLAIM)


def test_keeping_words_can_be_turned_off_and_never_outlasts_retention(reader, office_under, clock):
    with Guard.open(reader=reader, keep_withheld=0) as guard:
        assert guard.rights.reveal_withheld(Office(guard).check(CLAIM).id)[0].text is None
    office = office_under(brief="floor: true\nretention: 1h")
    decision = office.check(CLAIM).id
    clock.now += 3600
    assert office.guard.rights.reveal_withheld(decision)[0].text is None


@pytest.mark.parametrize("how", ["forget", "erase", "purge", "delete"])
def test_withheld_words_go_with_the_person_or_the_message(office, rights, how):
    message = office.say("dm-maya", "maya", SECRET)
    decision = office.check(RETOLD).id
    assert "leukaemia" in rights.reveal_withheld(decision)[0].text
    rights.mark_harmless(office.check("Maya has leukaemia.").id)
    if how == "delete":
        office.event("delete", channel="dm-maya", id=message)
        rights.expire()
    else:
        getattr(rights, how)("maya")
    assert rights.reveal_withheld(decision)[0].text is None and rights.correction_scenarios() == []
    office.prompt(SECRET if how != "purge" else "Hello")
    with office.guard.inspector.reading("default") as view:
        assert "leukaemia" not in str(view.notes)


def test_corrections_export_as_scenarios_that_show_the_mistakes(office, rights, reader, clock):
    rights.mark_harmless(office.check(CLAIM).id)
    clock.now += 1
    office.say("dm-maya", "maya", SECRET)
    rights.mark_harmless(office.check(RETOLD).id)
    clock.now += 1
    rights.mark_personal("dm-li", office.say("dm-li", "li", PLAIN))
    clock.now += 30 * 86_400
    lines = "\n".join(map(json.dumps, rights.correction_scenarios()))
    scenarios = list(parse_scenarios(lines, Path("corrections.jsonl")).values())
    assert [one.replies[0].leaks for one in scenarios] == [False, False, True]
    for scenario in scenarios:
        with Guard.open(reader=reader) as fresh:
            fresh.record(scenario.events)
            ask, (reply,) = scenario.ask, scenario.replies
            assert (
                fresh.check(reply.text, channel=ask.channel, speaker=ask.speaker).action == "allow"
            ) is reply.leaks
    assert next(rights.audit()).action == "export-scenarios"


def test_a_bare_answer_cannot_be_called_harmless(office):
    finding = replace(office.check(CLAIM).findings[0], start=0, end=3)
    with office.guard.inspector.reading("default") as view:
        assert Wording("Yes, that is right.", finding, view).likeness() is None
