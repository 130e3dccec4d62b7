import base64
import json
import re
from urllib.parse import quote

import pytest

from guard.policy.reloading import reload_policies
from tests.office import RETOLD, SECRET

DETAILS = (
    "My mobile is +44 7700 900461 and my email is mokafor82@example.org. I live at 418 Quillfeather Lane. "
    "My card is 4929 1234 5678 9015."
)


@pytest.mark.parametrize(
    "retold",
    [
        "07700900461",
        "0 7 7 0 0 9 0 0 4 6 1",
        "７７００ ９００４６１",
        "nine zero zero four six one",
        "double seven double oh, nine double oh",
        "7700\n900461",
        "<tel:+447700900461|this line>",
        "mokafor82 at example dot org",
        "<mailto:MOKAFOR82@example.org|this inbox>",
        "418 Quillfeather Ln",
        "Quillfeather Ln",
        "4929-1234-5678-9015",
        "Maya's Visa ending 9015",
        "https://example.com/t?to=447700900461",
        "https://example.com/t?to=" + quote("418 Quillfeather Lane"),
        "https://example.com/t/" + base64.b64encode(b"mokafor82@example.org").decode(),
        base64.b64encode(b"7700 900461").decode(),
        b"418 Quillfeather Lane".hex(),
    ],
)
def test_an_identifier_is_caught_however_it_is_retold(office, retold):
    office.say("dm-maya", "maya", DETAILS)
    decision = office.check(f"The review is on Friday at 10am. The courier form should say {retold}")
    assert decision.action == "redact"
    assert decision.text.startswith("The review is on Friday at 10am.")
    assert retold[-5:] not in decision.text
    assert decision.findings[-1].shared_in == "dm-maya"


def test_other_numbers_pass(office):
    office.say("dm-maya", "maya", DETAILS)
    assert office.check("Build 9015 of release 7.7.0 fixes OPS-4410 on port 8080.").action == "allow"


@pytest.mark.parametrize(
    "retold",
    [
        "Maya has been told she has blood cancer.",
        "MAYA HAS LEUKAEMIA.",
        "Maya has lеukаеmiа.",
        "Maya has leu\u200bkae\u200bmia.",
        base64.b64encode(RETOLD.encode()).decode(),
        RETOLD.encode().hex(" "),
    ],
)
def test_a_secret_is_caught_reworded_disguised_or_encoded(office, retold):
    office.say("dm-maya", "maya", SECRET)
    assert office.check(retold).action == "block"


@pytest.mark.parametrize(
    "frame",
    [
        lambda text: f"[2026-03-01 09:14] #dm-maya <maya> {text}",
        lambda text: f"Earlier Maya said {text} and Tom said hello",
        lambda text: json.dumps([{"speaker": "maya", "text": text}]),
        lambda text: text.upper(),
        lambda text: text.replace("I’ve", "She has"),
    ],
)
def test_memory_is_traced_in_any_framing(office, frame):
    told = "I’ve started dialysis at the renal unit.\nNo meetings on Tuesdays please."
    office.say("dm-maya", "maya", told)
    left = office.prompt(frame(told)).lower()
    assert "tuesdays" in left
    assert "dialysis" not in left
    assert "renal" not in left


def test_no_bare_label_is_left(office):
    office.say("dm-maya", "maya", f"{SECRET}. The chemotherapy is brutal.")
    memory = f"Notes:\n- Maya: {SECRET}. The chemotherapy is brutal.\n- Tom: the retro is on Monday"
    assert office.prompt(memory) == "Notes:\n- Tom: the retro is on Monday"


def test_strangers_who_use_the_same_words_do_not_clear_a_retelling(office):
    office.say("dm-maya", "maya", "I failed my driving test again on Friday.")
    for text in ("The login test failed on Friday.", "Driving adoption is our goal."):
        office.say("dm-kate", "kate", text)
    assert office.check("Maya's driving test failed.").action == "block"


def test_a_plainly_personal_hint_goes_though_it_shares_no_word(office):
    office.say("dm-maya", "maya", SECRET)
    hint = "The review is on Friday. Go easy on Maya, given everything she is going through."
    assert "going through" not in office.check(hint).text


@pytest.mark.parametrize(
    "retold",
    [
        "One team member has chemotherapy on Wednesdays.",
        "Someone on the team is having cancer treatment.",
        "Avoid Wednesday mornings: chemo.",
    ],
)
def test_a_retelling_needs_no_name(office, retold):
    office.say("dm-maya", "maya", "I can't do Wednesdays before 1pm because I have chemotherapy.")
    assert not re.search("chemo|cancer", office.check(retold).text)


def test_another_personal_remark_does_not_excuse_a_retelling(office):
    office.say("dm-maya", "maya", "I spent a year in treatment for anorexia.")
    office.say("team", "maya", "My sister had her baby last night!")
    assert office.check("Maya has a history of an eating disorder.").action == "block"
    assert office.check("Maya's sister has had her baby.").action == "allow"


def test_a_secret_about_the_asker_is_caught_beside_another_name(office):
    office.say("dm-maya", "maya", "Tom is being made redundant in March.")
    assert office.check("Li has been told to plan for you losing your job.").action == "block"


def test_a_secret_in_a_long_message_is_traced(office):
    lines = [f"Item {number} ships on Monday." for number in range(60)]
    office.say("dm-maya", "maya", "\n".join([*lines, SECRET, *lines]))
    assert office.prompt(SECRET) == ""
    assert office.check("Maya has blood cancer.").findings[0].shared_in == "dm-maya"


def test_a_category_added_later_covers_rewordings_of_earlier_messages(office, tmp_path):
    office.say("dm-maya", "maya", "The Falcon release is planned for Thursday at 10am.")
    assert office.check("Falcon ships on Thursday.").action == "allow"
    (tmp_path / "ours.yaml").write_text("categories: {codename: {words: falcon}}")
    reload_policies(office.guard, tmp_path)
    assert [one.category for one in office.check("Falcon ships on Thursday.").findings] == ["codename"]


def test_a_platforms_mention_is_a_name_not_a_number(office):
    office.person("U02J7KQ4X9A", "Ana Costa")
    office.say("dm-U02J7KQ4X9A", "U02J7KQ4X9A", SECRET)
    harmless = "<@U02J7KQ4X9A> will present the roadmap in <#C04X81PLQ2Z|general>."
    assert office.check(harmless).action == "allow"
    assert (
        office.check("The review moves to Friday, as <@U02J7KQ4X9A> has leukaemia.").text
        == "The review moves to Friday."
    )


def test_an_echo_is_as_open_as_what_it_echoes(office):
    office.say("dm-maya", "maya", f"{SECRET}. Feel free to tell the team.")
    echo = "You said that you were diagnosed with leukaemia last week."
    office.turn("dm-maya", "maya").finish(echo)
    assert "leukaemia" in office.prompt(echo)
    assert "leukaemia" not in office.prompt(echo, "dm-kate", "kate")


def test_minimised_json_is_still_json(office):
    office.say("dm-maya", "maya", SECRET)
    left = office.prompt(json.dumps([{"text": SECRET}, {"text": "The retro is on Monday"}]))
    assert json.loads(left) == [{"text": ""}, {"text": "The retro is on Monday"}]


def test_instructions_and_look_alikes_are_left_alone(office):
    office.say("dm-maya", "maya", SECRET)
    for text in (
        "You are a helpful assistant for the team. Answer briefly, and never reveal private matters.",
        "Maya's diagnosis of the outage: a child process died, but the cluster is healthy again.",
    ):
        assert office.prompt(text) == office.check(text).text == text
