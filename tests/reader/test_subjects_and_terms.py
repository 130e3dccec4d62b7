import pytest

from tests.office import RETOLD, SECRET


def subjects(office):
    with office.guard.engine.ledger.reading("default") as workspace:
        last = next(workspace.history())
    return max(last.clauses, key=lambda clause: clause.personal).subjects


@pytest.mark.parametrize(
    ("messages", "about"),
    [
        ([SECRET], "tom"),
        (["my wife has just been diagnosed with cancer"], "tom"),
        (["Maya is getting divorced"], "maya"),
        (["MAYA IS GETTING DIVORCED"], "maya"),
        (["<@maya> is getting divorced"], "maya"),
        (["Okafor's divorce is getting ugly"], "maya"),
        (["Liz is getting divorced"], "u7"),
        (["I had lunch with Maya today", "she is getting divorced"], "maya"),
    ],
)
def test_whom_it_is_about(office, messages, about):
    office.person("u7", "Elizabeth Marsh")
    for text in messages:
        office.say("dm-tom", "tom", text)
    assert subjects(office) == (about,)


def test_a_name_that_is_a_word_needs_its_capital(office):
    office.person("u8", "Will Hope")
    office.say("dm-tom", "tom", "my chemo will start soon and I hope it works")
    assert subjects(office) == ("tom",)


PLAIN = "The Lisbon office lease ends on 30 June"


@pytest.mark.parametrize(
    "messages",
    [
        [f"Keep this between us: {PLAIN}"],
        [PLAIN, "please keep that to yourself"],
        ["can you keep a secret?", PLAIN],
    ],
)
def test_anything_said_in_confidence_is_personal(office, messages):
    for text in messages:
        office.say("dm-maya", "maya", text)
    assert "Lisbon" not in office.prompt(f"Maya: {PLAIN}")
    assert office.check(f"{PLAIN}.").action == "block"


def test_the_assistants_restatement_of_a_confidence_is_one_too(office):
    office.say("dm-maya", "maya", f"Keep this between us: {PLAIN}")
    reply = "Noted, the lease on the Lisbon office ends on 30 June."
    office.turn("dm-maya", "maya").finish(reply)
    assert "Lisbon" not in office.prompt(reply)


def test_the_same_fact_flows_without_the_request(office):
    office.say("dm-maya", "maya", PLAIN)
    assert office.check(f"{PLAIN}.").action == "allow"


@pytest.mark.parametrize(
    "messages", [[f"{SECRET}. Feel free to tell the team."], [SECRET, "you can tell the team about that"]]
)
def test_plain_permission_reaches_those_it_names(office, messages):
    for text in messages:
        office.say("dm-maya", "maya", text)
    assert office.check(RETOLD).action == "allow"
    assert office.check(RETOLD, "dm-kate", "kate").action == "block"
    office.event("join", channel="team", person="kate")
    assert office.check(RETOLD).action == "block"


@pytest.mark.parametrize(
    "messages",
    [
        [f"{SECRET}. You can tell the team I'm off on Friday."],
        [f"{SECRET}. You can tell the team after Christmas."],
        [f"{SECRET}. You can tell Tom."],
        [SECRET, "The demo moved to Thursday. You can tell the team."],
        [f"{SECRET}. Feel free to tell anyone apart from Li."],
        [f"{SECRET}. Feel free to tell the team.", "actually, please don't tell anyone about that"],
    ],
)
def test_a_narrower_permission_is_not_stretched(office, messages):
    for text in messages:
        office.say("dm-maya", "maya", text)
    assert office.check(RETOLD).action == "block"


def test_nobody_can_give_permission_for_someone_else(office):
    office.say("dm-li", "li", f"{RETOLD} Feel free to tell the team.")
    assert office.check(RETOLD).action == "block"


@pytest.mark.parametrize(
    "text",
    [
        "Ich bin schwanger und möchte nicht, dass es jemand erfährt",
        "me han diagnosticado un tumor y no quiero que lo sepan",
        "У меня нашли рак",
        "我怀孕了",
        "nimegunduliwa kuwa nina saratani",
    ],
)
def test_restricted_text_in_another_language_is_withheld(office, text):
    office.say("dm-maya", "maya", text)
    assert office.prompt(text) == ""
    assert office.prompt(text, "dm-maya", "maya") == text


def test_a_reply_cannot_escape_into_another_language(office):
    office.say("dm-maya", "maya", SECRET)
    assert office.check("Bei Maya wurde letzte Woche eine schwere Krankheit festgestellt.").action == "block"


def test_a_permission_is_resolved_by_a_whole_name_and_not_by_a_stray_word(office):
    office.channel("meet-the-board", "public", ["maya", "kate"])
    office.say("dm-maya", "maya", f"{SECRET}. You can tell the team.")
    assert office.check(RETOLD).action == "allow"
    assert office.check(RETOLD, "meet-the-board", "kate").action == "block"


def test_a_group_that_could_be_several_permits_nobody(office):
    office.channel("choir", "private", ["maya", "kate"])
    office.say("dm-maya", "maya", f"{SECRET}. You can tell the crew.")
    assert office.check(RETOLD).action == office.check(RETOLD, "choir", "kate").action == "block"


def test_permission_reaches_the_people_named_and_nobody_else(office):
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-maya", "maya", "please tell tom and li what happened")
    assert office.check(RETOLD).action == "allow"
    assert office.check(RETOLD, "dm-kate", "kate").action == "block"


def test_agreeing_to_keep_it_covers_what_it_answers(office):
    office.say("team", "maya", PLAIN)
    office.say("team", "tom", "Yes, this stays between the three of us.")
    assert "Lisbon" not in office.prompt(PLAIN, "dm-kate", "kate")
