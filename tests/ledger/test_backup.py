import stat

import pytest

from guard import InvalidInput, Unavailable
from guard.ledger.backup import back_up, restore
from guard.ledger.keys import new_key, parse_key
from guard.ledger.store import Store
from tests.ledger.stores import FACT, ROSTER, contents, only_sqlite, said, withholds

KEY = new_key()
LOST = "The van is booked for the trade fair on Friday."


@pytest.fixture
def running(place, tmp_path):
    """A guard that has recorded one more message since its backup."""
    guard, file = place.open(key=KEY), tmp_path / "backup.db"
    guard.record([*ROSTER, said(FACT)])
    assert withholds(guard)
    back_up(guard.engine.ledger.store, file)
    guard.record([said(LOST)])
    return guard, file


def put_back(place, file, key=KEY, replace=True):
    return restore(file, parse_key(key), place.database(), replace=replace)


@pytest.mark.parametrize("written_since", [0, 1, 3])
def test_a_running_guard_follows_a_restored_backup(place, running, caplog, written_since):
    guard, file = running
    put_back(place, file)
    # Another replica may bring the feed back to where it was, or past it, before this one looks.
    texts = [f"Crate number {number} goes to the north depot." for number in range(written_since)]
    other = place.open(key=KEY)
    other.record([said(text) for text in texts])
    assert contents(guard) == contents(other)
    assert all(withholds(guard, text) for text in (FACT, *texts))
    assert "restored" in caplog.text


def test_the_first_call_after_a_restore_may_be_a_write(place, running):
    guard, file = running
    put_back(place, file)
    assert len(list(guard.rights.audit())) == 1
    guard.record([said(LOST)])
    assert contents(guard) == contents(place.open(key=KEY))
    assert withholds(guard, LOST)


def test_a_backup_is_one_private_encrypted_file(running):
    _, file = running
    assert [path.name for path in file.parent.iterdir() if path.name != "data"] == [file.name]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b"projector" not in file.read_bytes()


def test_a_bad_restore_changes_nothing(place, running, tmp_path):
    guard, file = running
    before = contents(guard)
    with pytest.raises(InvalidInput, match="--replace"):
        put_back(place, file, replace=False)
    with pytest.raises(Unavailable, match="key is wrong"):
        put_back(place, file, new_key())
    for content in (b"", b"not a database" * 100, file.read_bytes()[:9000]):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises((InvalidInput, Unavailable)):
            put_back(place, tmp_path / "bad")
    assert contents(guard) == before


def test_another_ledger_in_its_place_stops_a_running_guard(place, running, tmp_path):
    guard, _ = running
    back_up(Store.open(None, None, KEY), tmp_path / "other.db")
    put_back(place, tmp_path / "other.db")
    for use in (lambda: withholds(guard), lambda: guard.record(ROSTER, workspace="new")):
        with pytest.raises(Unavailable, match="another ledger"):
            use()
    assert not guard.ready()
    assert place.store(KEY).workspaces() == []


@only_sqlite
def test_a_file_moved_over_the_ledger_stops_a_running_guard(place, running):
    guard, file = running
    file.replace(place.folder / "ledger.db")
    with pytest.raises(Unavailable, match="replaced while in use"):
        guard.record([said("Hello")])
    assert not guard.ready()
