"""A ledger written by reader 1 keeps protecting, before and after it is read again."""

import shutil

import pytest

from guard import Guard
from tests.office import RETOLD
from tests.reader.fixtures.write import CONFIDENCE, DELETED, HARMLESS, KEPT, KEY, LEDGER

HERE = {"channel": "team", "speaker": "tom"}


@pytest.fixture(params=["as written", "reread"])
def old(request, reader, tmp_path):
    shutil.copyfile(LEDGER, tmp_path / "ledger.db")
    with Guard.open(tmp_path, key=KEY, reader=reader) as guard:
        if request.param == "reread":
            assert guard.reread() > 0
        yield guard


def test_its_words_are_traced_in_any_script_and_from_tombstones(old):
    for text in (*KEPT, *DELETED, CONFIDENCE):
        decision = old.minimise(text, **HERE)
        # The first was also pasted into the channel, and a paste frees nothing.
        assert decision.text == ""
        assert decision.findings[0].shared_in.startswith("dm-")


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        (RETOLD, "dm-maya"),
        ("Ring 07700900461.", "dm-maya"),
        ("The van goes to 418 Quillfeather Ln.", "dm-maya"),
        ("Li was arrested for shoplifting.", "dm-li"),
        ("The lease on the Lisbon office ends on 30 June.", "dm-kate"),
    ],
)
def test_its_secrets_are_known_when_retold(old, reply, source):
    assert source in {finding.shared_in for finding in old.check(reply, **HERE).findings}


def test_what_it_could_not_read_counts_against_no_other_text_and_is_freed_by_a_reread(old):
    assert old.check("Die Besprechung am Freitag beginnt um zehn Uhr.", **HERE).action == "allow"
    old.reread()
    assert old.minimise(HARMLESS, **HERE).text == HARMLESS
