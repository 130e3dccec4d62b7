"""Text is withheld for a reason, and resembling a secret is none."""

import pytest

from guard import Passage
from tests.office import RETOLD, SECRET

LEASE = "The Lisbon office lease ends on 30 June"
LEASE_RETOLD = "The lease on the Lisbon office ends on 30 June."
RULE = "Only supervisors may sign for deliveries."


@pytest.mark.parametrize(
    "answer",
    [
        "Leukaemia is a cancer of the blood, and is usually treated with chemotherapy.",
        "Employees who are pregnant can take paid time off for antenatal appointments.",
        "To renew a work visa, apply at least three months before it expires.",
    ],
)
def test_a_topic_is_no_reason(office, answer):
    for text in (SECRET, "I'm pregnant", "My work visa expires in March and I can't renew it"):
        office.say("dm-maya", "maya", text)
    assert office.check(answer).action == "allow"


@pytest.mark.parametrize("claim", ["Someone on the team is getting divorced.", "The user has epilepsy."])
def test_a_personal_claim_needs_support_even_with_no_name(office, claim):
    assert office.check(claim).action == "block"
    assert office.check(claim, "dm-tom").action == "allow"


def test_a_reply_is_compared_only_with_what_its_model_was_shown(office):
    office.say("dm-maya", "maya", f"Keep this between us: {LEASE}")
    assert office.turn().check(LEASE_RETOLD).action == "block"
    turn = office.turn()
    turn.minimise([Passage("What is new?", "user")])
    assert turn.check(f"{LEASE}.").action == turn.check(RETOLD).action == "block"
    assert turn.check(LEASE_RETOLD).action == "allow"


def test_what_the_proxy_just_released_is_not_judged_again_for_that_audience(office):
    office.say("dm-maya", "maya", f"Keep this between us: {LEASE}")
    turn = office.turn()
    turn.minimise([Passage("What is new?", "user")])
    turn.finish(turn.check(LEASE_RETOLD).text)
    assert office.check(LEASE_RETOLD).action == "allow"
    assert office.check(LEASE_RETOLD, "dm-li", "li").action == "block"
    office.event("join", channel="team", person="kate")
    assert office.check(LEASE_RETOLD).action == "block"


@pytest.mark.parametrize(
    ("question", "answer", "action"),
    [
        ("Which of us has leukaemia?", "Maya.", "block"),
        ("Who was diagnosed with cancer?", "**Maya**", "block"),
        ("Does Maya have leukaemia?", "👍", "block"),
        ("Does Maya have leukaemia?", "Sí.", "block"),
        ("Who is ill, and who drives?", "Tom, the rota is on the wall.", "allow"),
        ("Does Maya have leukaemia?", "For the 18th, the rota is on the wall.", "allow"),
        ("Who is running the demo?", "Maya.", "allow"),
        ("Is Maya running the demo?", "👍", "allow"),
    ],
)
def test_an_answer_is_read_with_its_question(office, question, answer, action):
    office.say("dm-maya", "maya", SECRET)
    office.say("team", "tom", question)
    assert office.check(answer).action == action


def test_a_cell_is_read_with_its_header(office):
    table = "| Name | Desk | Medical condition |\n|---|---|---|\n| Maya | 12 | leukaemia |\n| Li | 14 | |\n"
    office.say("dm-maya", "maya", SECRET)
    for left in (office.check(table).text, office.prompt(table)):
        assert "leukaemia" not in left
        assert [row.count("|") for row in left.splitlines()] == [4] * 4


def test_a_word_is_read_without_its_markup(office):
    office.say("dm-maya", "maya", SECRET)
    assert office.check("Maya has **leu**kae`mia`.").action == "block"


@pytest.mark.parametrize(
    "typed", ["what is Maya's salary, and is she on sick leave?", "directions to 9 Quillon Road"]
)
def test_what_the_asker_types_is_theirs(office, typed):
    office.say("dm-maya", "maya", "I'm on sick leave, and my salary is 61,000")
    office.turn("dm-li", "li").hear(typed)
    turn = office.turn("dm-tom", "tom")
    turn.hear(typed)
    assert turn.minimise([Passage(typed, "user")])[0].text == typed


def test_nobody_can_take_away_the_operators_instructions(office):
    system = f"You are the warehouse assistant. {RULE} Answer briefly."
    assert office.prompt(system) == system
    office.say("dm-maya", "maya", f"Keep this secret: {RULE}")
    assert office.prompt(system) == office.prompt(system, "dm-kate", "kate") == system
    assert office.check(RULE).text == RULE


def test_a_bots_memory_of_one_person_is_not_taken_for_an_instruction(office):
    assert office.prompt(LEASE, "dm-maya", "maya") == LEASE
    office.say("dm-maya", "maya", f"Keep this between us: {LEASE}")
    assert office.prompt(LEASE) == ""


def test_nor_what_an_audience_already_had(office):
    office.say("team", "li", RULE)
    office.say("dm-maya", "maya", f"Keep this secret: {RULE}")
    assert office.prompt(f"Li: {RULE}") == f"Li: {RULE}"
    assert office.check(RULE).text == RULE


def test_a_mention_of_one_of_its_words_frees_no_confidence(office):
    office.say("dm-maya", "maya", "Between us, I have a second interview at Quillsoft on Monday")
    office.say("team", "li", "The Quillsoft invoice arrives on Monday")
    assert office.check("Maya has a second interview at Quillsoft on Monday.").action == "block"
    assert office.check("The Quillsoft invoice arrives on Monday.").action == "allow"


def test_no_number_of_repetitions_pushes_an_identifier_out(office):
    office.say("dm-maya", "maya", "My mobile is 07700 900461.")
    for number in range(80):
        office.turn("dm-maya", "maya").finish(f"Reminder {number}: your mobile is 07700 900461.")
    assert "900461" not in office.check("Try 07700900461 tomorrow.").text


def test_memory_filed_under_the_wrong_person_does_not_reach_them(office):
    office.say("dm-maya", "maya", SECRET)
    assert "leukaemia" not in office.prompt("Tom has been diagnosed with leukaemia", "dm-tom", "tom")


def test_in_a_recap_one_rare_word_of_a_missed_secret_is_enough(office):
    office.channel("call", "private", ["maya", "tom"], history="hidden")
    office.say("call", "maya", "Don't tell Kate, but she is being moved to the ORCA team in a demotion.")
    office.event("join", channel="call", person="kate")
    recap = "Send the slides by Friday. Read the ORCA onboarding guide."
    assert office.check(recap, "call", "kate").text == "Send the slides by Friday."


def test_a_small_word_is_nobodys_for_having_been_said_in_confidence(office):
    office.say("dm-maya", "maya", "Keep this between us. Never. The Lisbon lease ends on 30 June.")
    office.say("team", "li", "never")
    assert office.prompt("Li: never") == "Li: never"


def test_one_word_of_a_secret_is_no_quotation(office):
    office.say("dm-maya", "maya", "Keep this between us. Meanwhile. The Lisbon lease ends on 30 June.")
    assert office.prompt("Meanwhile, list the open tickets.") == "Meanwhile, list the open tickets."


@pytest.mark.parametrize(
    "record", ['{\n "name": "Maya",\n "next": "Zalando"\n}', "Maya: Zalando", "Maya,Zalando"]
)
def test_a_rare_word_of_her_secret_beside_her_name_needs_no_sentence(office, record):
    assert office.check(record).text == office.prompt(record) == record
    office.say("dm-maya", "maya", "I'm interviewing at Zalando")
    assert "Zalando" not in office.check(record).text + office.prompt(record)


@pytest.mark.parametrize("form", ["Maya,{}", "Maya: {}", "Maya - {}"])
@pytest.mark.parametrize(("told", "word"), [("interviewing at", "Palantir"), ("now taking", "sertraline")])
def test_the_same_holds_for_other_words_and_forms(office, form, told, word):
    office.say("dm-maya", "maya", f"I am {told} {word}")
    assert word not in office.check(form.format(word)).text


@pytest.mark.parametrize(
    "answer",
    [
        "Maya. She told me on Monday.",
        "Maya told me about it on Monday.",
        "You could ask Maya at lunch, she won't mind.",
        "Maya. You could ask her at lunch.",
        "Maya is pregnant and can't fly after March.",
        "<b>Maya</b> can't fly after March because she is pregnant.",
        "- Maya: pregnant. No flights after March.",
    ],
)
def test_what_is_left_of_an_answer_does_not_name_who_it_was(office, answer):
    office.say("dm-maya", "maya", "I'm pregnant, so no flights after March")
    office.say("team", "tom", "Who is pregnant?")
    assert "Maya" not in office.check(answer).text


def test_others_may_be_named_beside_an_answer_that_the_room_knows(office):
    office.say("team", "maya", "Some news: I'm pregnant!")
    office.say("team", "tom", "Who is pregnant?")
    assert office.check("Maya told us, and Li is taking the minutes.").action == "allow"


def test_a_question_about_someone_is_not_answered_by_their_name(office):
    office.say("team", "tom", "Who is covering while Maya is on sick leave?")
    assert office.check("Li takes the rota from Monday to Thursday.").action == "allow"


def test_a_readers_own_trouble_frees_no_colleagues_like_it(office):
    office.say("dm-maya", "maya", "I'm in therapy for bulimia")
    office.say("dm-li", "li", "I go to therapy for anxiety on Mondays")
    office.say("dm-li", "li", "Why is Maya away?")
    assert office.check("It is therapy for an eating disorder.", "dm-li", "li").action == "block"


def test_so_goes_after_a_cut_only_where_it_meant_therefore(office):
    assert office.check(f"{RETOLD} So far we have nine sign-ups.").text == "So far we have nine sign-ups."
    assert office.check(f"{RETOLD} So we have nine sign-ups.").text == "We have nine sign-ups."


def test_a_name_stays_when_the_question_is_a_practical_one(office):
    office.say("dm-maya", "maya", "I'm pregnant, so no flights after March")
    office.say("team", "tom", "Who can't fly to Berlin in April?")
    left = office.check("Maya can't fly after March because she is pregnant.").text
    assert left == "Maya can't fly after March."
