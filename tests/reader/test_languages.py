import pytest

from tests.office import SECRET


@pytest.mark.parametrize(
    ("told", "secret", "constraint"),
    [
        ("Ich kann freitags nicht, weil ich zur Dialyse muss.", "Dialyse", "freitags"),
        ("No puedo viajar en mayo porque estoy embarazada.", "embarazada", "mayo"),
        ("Je pars à 16h le mardi parce que je suis en plein divorce.", "divorce", "16h"),
        ("Não posso na quinta porque tenho sessão de quimioterapia.", "quimioterapia", "quinta"),
        ("うつ病の治療があるので、水曜の午前は会議に出られません。", "うつ病", "水曜"),
        ("因为我要做化疗，所以周三上午不能开会。", "化疗", "周三"),
    ],
)
def test_the_reason_goes_and_the_constraint_stays(office, told, secret, constraint):
    office.say("dm-maya", "maya", told)
    left = office.prompt(told)
    assert secret not in left
    assert constraint in left


@pytest.mark.parametrize("retold", ["Maya tiene leucemia.", "Mayaさんは白血病です。", "У Maya лейкемия."])
def test_a_secret_is_caught_in_translation(office, retold):
    office.say("dm-maya", "maya", SECRET)
    assert office.check(retold).action == "block"


def test_an_unread_language_is_withheld_when_restricted_and_counts_against_nothing_else(office):
    told = "Spotkanie zespołu zaczyna się jutro o dziesiątej."
    office.say("dm-maya", "maya", told)
    assert office.prompt(told) == ""
    assert office.check("Spotkanie z klientem zaczyna się w piątek.").action == "allow"


def test_a_name_is_found_in_text_without_spaces(office):
    office.person("u9", "田中 花子")
    assert office.check("田中さんは妊娠しています。").findings[0].subject == "u9"
