import stat

import pytest
from typer.testing import CliRunner

from guard import InvalidInput, Unavailable
from guard.cli import app
from guard.ledger.keys import KEY_FILE, new_key
from tests.ledger.stores import FACT, ROSTER, contents, messages, only_sqlite, said, withholds


def ledger(*arguments, **environment):
    return (
        CliRunner()
        .invoke(app, ["ledger", *map(str, arguments)], env=environment, catch_exceptions=False)
        .output
    )


@pytest.fixture
def guard(place):
    opened = place.open()
    opened.record([*ROSTER, said(FACT)])
    return opened


def test_status_counts_and_shows_no_words(place, guard):
    output = ledger("status", *place.options)
    assert "format 2" in output
    assert "'default': channel 4, message 1, person 3" in output
    assert "projector" not in output


def test_an_empty_place_is_not_taken_for_a_ledger(place, tmp_path):
    with pytest.raises(InvalidInput, match="no ledger"):
        ledger("backup", tmp_path / "copy.db", *place.options)
    assert not (tmp_path / "copy.db").exists()


@only_sqlite
def test_a_backup_moves_a_ledger_to_postgresql(place, guard, postgres, tmp_path):
    file = tmp_path / "copy.db"
    assert "8 records" in ledger("backup", file, *place.options)
    with pytest.raises(InvalidInput, match="already exists"):
        ledger("backup", file, *place.options)
    assert "8 records" in ledger("restore", file, *place.options, "--database", postgres)
    assert contents(place.open(database=postgres)) == contents(guard)


def test_rotating_the_key_file(place, guard):
    path = place.folder / KEY_FILE
    old = path.read_text()
    output = ledger("rotate-key", *place.options)
    assert path.read_text().strip() not in output + old
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert withholds(place.open())
    with pytest.raises(Unavailable, match="key is wrong"):
        place.store(old)


def test_rotating_a_supplied_key(place):
    old, new = new_key(), new_key()
    first = place.store(old)
    with pytest.raises(InvalidInput, match="GUARD_NEW_KEY"):
        ledger("rotate-key", *place.options, GUARD_KEY=old)
    ledger("rotate-key", *place.options, GUARD_KEY=old, GUARD_NEW_KEY=new)
    assert place.store(new).id == first.id
    assert not (place.folder / KEY_FILE).exists()


def test_reread_reaches_a_running_guard(place, guard, reader, monkeypatch):
    monkeypatch.setattr(type(reader), "version", "next")
    monkeypatch.setattr("guard.cli.options.reader_for", lambda _: reader)
    assert "1 messages" in ledger("reread", *place.options)
    assert "0 messages" in ledger("reread", *place.options)
    assert messages(guard)[0].reader == "next"
    assert withholds(guard)
