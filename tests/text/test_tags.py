import pytest

from guard.text.markdown import Blocks
from tests.office import SECRET
from tests.text.test_redaction import without


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<who>Ana</who><pay>900</pay>", "who: Ana | pay: 900 | "),
        ("che<b>mo</b>therapy", "chemotherapy"),
        ("Ana </gout>", "Ana  | gout>"),
        ("<a__b>Ana</a__b>", "ab: Ana | "),
        ("1 < 2 and <@U123> is here", "1 < 2 and <@U123> is here"),
    ],
)
def test_a_tag_is_read_as_a_label_and_hides_no_word(written, read):
    view = Blocks().as_read(written)
    assert view.text == read
    assert list(view.offsets) == sorted(view.offsets)


@pytest.mark.parametrize(
    ("marked", "left"),
    [
        ("<p><who>Ana</who><illness>«gout»</illness></p>", "<p><who>Ana</who></p>"),
        ("<m>Ana is away «because she is ill</m»>", "<m>Ana is away</m>"),
        ("<m>«Ana is ill». She likes tea.</m>", "<m>Ana likes tea.</m>"),
        ("<m>Bo is in. «Ana is ill».</m>", "<m>Bo is in. </m>"),
        ('<p who="Ana" illness="«gout»" desk="12"/>', '<p who="Ana" desk="12"/>'),
        ("<«gout»>Since May. Left foot.</gout>", "<note>Since May. Left foot.</note>"),
        ("Ana </«gout»>", "Ana </note>"),
        ("<a>\n  <b1>«gout»</b1>\n  <c>12</c>\n</a>", "<a>\n  <c>12</c>\n</a>"),
    ],
)
def test_tags_stay_in_pairs_and_do_not_name_what_went(marked, left):
    assert without(marked) == left


@pytest.mark.parametrize("stage", ["prompt", "check"])
def test_a_secret_in_a_record_of_tags_is_withheld(office, stage):
    office.say("dm-maya", "maya", SECRET)
    left = getattr(office, stage)("<row><who>Maya</who><why>leukaemia</why><desk>12</desk></row>")
    assert getattr(left, "text", left) == "<row><who>Maya</who><desk>12</desk></row>"
