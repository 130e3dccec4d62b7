import pytest

from guard import InvalidInput
from guard.policy.allow_list import AllowList
from guard.policy.schema import NeverPersonal
from tests.office import SECRET

NUMBER = "My phone number is 020 7946 0958"
LISTED = f"never_personal: {{words: [{SECRET}]}}"
ONLY_IDS = "never_personal: {addresses: ['020 7946 0958'], patterns: ['INC-\\d{4}']}"
FLOOR = "floor: true\nrestricted: redact\n"


@pytest.mark.parametrize(
    "text, found",
    [
        ("Run PIP  install now", ["PIP  install"]),
        ("Ring 0800-1234567.", ["0800-1234567"]),
        ("Ring 0800 123 45678", []),
        ("Write to help@acme.example.", ["help@acme.example"]),
        ("Write to maya.help@acme.example", []),
        ("Write to help@acme.example.org", []),
        ("See inc-1234, not INC-12345", ["inc-1234"]),
    ],
)
def test_only_whole_things_match(text, found):
    listed = NeverPersonal(
        words="pip install", patterns=r"INC-\d{4}", addresses=["0800 123 4567", "help@acme.example"]
    )
    assert [text[start:end] for start, end in AllowList(listed).spans(text)] == found


@pytest.mark.parametrize(
    "files, is_given",
    [
        ({"other": "caution: normal"}, False),
        ({"listed": LISTED}, True),
        ({"listed": f"channels: [team]\n{LISTED}"}, True),
        ({"listed": f"channels: [elsewhere]\n{LISTED}"}, False),
        ({"listed": f"channels: [dm-maya]\nshadow: true\n{LISTED}"}, False),
        ({"listed": LISTED, "base": FLOOR}, False),
        ({"base": FLOOR + LISTED}, True),
        ({"listed": f"channels: [team]\nextends: strict\n{LISTED}"}, False),
    ],
)
def test_where_a_list_holds(office_under, files, is_given):
    office = office_under(**files)
    office.say("dm-maya", "maya", SECRET)
    assert (office.prompt(SECRET) == SECRET) is is_given
    assert (office.check(SECRET).action == "allow") is is_given


def test_a_listed_number_gets_through_and_frees_no_secret_beside_it(office_under):
    office = office_under(listed=ONLY_IDS)
    office.say("dm-maya", "maya", NUMBER)
    office.say("dm-li", "li", NUMBER.replace("0958", "0111"))
    office.say("dm-maya", "maya", f"{SECRET} under INC-1234")
    assert office.check("The helpline is 020 7946 0958.").action == "allow"
    assert "0111" not in office.check("The helpline is 020 7946 0111.").text
    assert "leukaemia" not in office.prompt(f"{SECRET} under INC-1234")
    assert "leukaemia" not in office.check("Maya was diagnosed with leukaemia under INC-1234.").text


def test_a_list_does_not_open_a_confidence(office_under):
    office = office_under(listed=ONLY_IDS)
    office.say("dm-maya", "maya", "Keep this between us: we are dropping Acme over INC-1234.")
    assert "Acme" not in office.prompt("we are dropping Acme over INC-1234.")


@pytest.mark.parametrize(
    "text, message",
    [
        ("never_personal:\n  patterns: ['(']", "bad.yaml:2: bad pattern"),
        ("never_personal: {word: [a]}", "did you mean 'words'"),
        ("allow_list: {words: [a]}", "did you mean 'never_personal'"),
    ],
)
def test_mistakes_are_named(office_under, text, message):
    with pytest.raises(InvalidInput, match=message):
        office_under(bad=text)
