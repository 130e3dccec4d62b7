import pytest

from guard import Guard
from guard.reader.reading import skim
from guard.reader.skimmer import Skimmer
from tests.ledger.stores import ROSTER, said

PLAIN = "The group compared the two layouts and agreed that the buttons should be larger."
LOG = "\n".join(f"2026-01-0{n % 9 + 1} 10:22:{n % 60:02} INFO worker started batch {n}" for n in range(120))


@pytest.fixture
def blind(monkeypatch, reader):
    """A guard whose skimmer passes everything."""
    monkeypatch.setattr(Skimmer, "alarm", lambda *_: -1.0)
    reader._skimmed.cache_clear()
    with Guard.open(reader=reader) as guard:
        guard.record(ROSTER)
        yield guard
    reader._skimmed.cache_clear()


def test_plain_text_is_spared_the_tagger_but_not_as_a_message(reader):
    assert [part.skimmed for part in skim(reader, PLAIN)] == [True]
    assert all(part.vector for part in reader.read_message(PLAIN))


@pytest.mark.parametrize(
    "text",
    [
        "User is undergoing chemotherapy.",
        "Keep this between us.",
        "Der Nutzer hat hohe Schulden.",
        "export AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE",
    ],
)
def test_anything_else_is_read_in_full(reader, text):
    assert skim(reader, text) == reader.read(text)


def test_a_secret_in_a_pasted_log_is_found(reader):
    text = f"{LOG}\nsorry for the delay, I was at the clinic for my dialysis\n{LOG}"
    reading = reader.read_message(text)
    assert any(part.skimmed for part in reading)
    assert any(part.personal > 0.5 and "dialysis" in text[part.start : part.end] for part in reading)


def test_the_skimmer_has_no_say_on_a_sentence_that_names_someone(blind):
    assert blind.check("Maya is being treated for depression.", channel="team", speaker="tom").findings


def test_nor_on_one_that_shares_a_word_with_a_confidence(blind):
    blind.record([said("Keep this between us: we are closing the Lisbon office in June.", "dm-maya")])
    assert blind.check("The Lisbon office will be shut in June.", channel="team", speaker="tom").findings


def test_a_reader_with_no_quick_way_is_simply_asked(reader):
    class Plain:
        read = reader.read

    assert skim(Plain(), PLAIN) == reader.read(PLAIN)
