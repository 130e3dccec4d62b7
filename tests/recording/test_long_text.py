import pytest

from guard import Guard, Limits
from guard.recording.proxied import pieces
from tests.office import SECRET, Office

FILLER = "".join(f"Build {number} passed on the staging server. " for number in range(30))


@pytest.fixture
def office(reader):
    with Guard.open(reader=reader, limits=Limits(text_characters=500)) as guard:
        yield Office(guard)


def recorded(office):
    with office.guard.engine.ledger.reading("default") as view:
        return [one.text for one in view.latest("dm-maya", 100)][::-1]


@pytest.mark.parametrize("place", [0, FILLER.index("Build 12"), len(FILLER)])
def test_all_of_a_long_message_is_recorded(office, place):
    text = f"{FILLER[:place]}{SECRET}. {FILLER[place:]}"
    office.turn("dm-maya", "maya").hear(text)
    assert "".join(recorded(office)) == text
    (finding, *_) = office.guard.minimise(SECRET, channel="team", speaker="tom").findings
    assert (finding.shared_by, finding.shared_in) == ("maya", "dm-maya")


def test_all_of_a_long_reply_is_recorded(office):
    office.turn("dm-maya", "maya").finish(FILLER)
    assert "".join(recorded(office)) == FILLER
    assert all(len(piece) <= 500 and piece.endswith(". ") for piece in recorded(office))


def test_text_without_sentence_ends_is_cut_too():
    text = "word " * 50_000
    cut = list(pieces(text, 100_000))
    assert ("".join(cut), max(map(len, cut)) <= 100_000) == (text, True)
