import pytest

from guard.reader.phrases import permission
from tests.office import RETOLD, SECRET


@pytest.mark.parametrize(
    ("sentence", "permits"),
    [
        ("Please tell Tom and Li what happened.", True),
        ("pls let the team know why, i cant write it twice", True),
        ("You can tell the team the news if they ask", True),
        ("Please tell the team why the build failed.", False),
        ("Please tell me why.", False),
        ("Please tell them I am away but not why.", False),
        ("I don't think you can tell the team why.", False),
        ("Once I have spoken to HR, please tell the team why.", False),
        ("Are you sure you can tell the team why?", False),
    ],
)
def test_only_a_plain_request_for_the_whole_story_permits(sentence, permits):
    assert (permission(sentence, 0, len(sentence)) is not None) == permits


def test_the_story_reaches_those_named_and_nobody_else(office):
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-maya", "maya", "please tell tom and li what happened")
    assert office.check(RETOLD).action == "allow"
    assert office.check(RETOLD, "dm-kate", "kate").action == "block"
