import shutil
import sqlite3
from contextlib import closing

import pytest

from guard import Guard
from guard.ledger import upgrade
from guard.ledger.rows import Rows
from tests.ledger.fixtures.write import DELETED, FOLDER, KEY
from tests.ledger.stores import FACT, SECRET, contents, only_sqlite, withholds


class Killed(BaseException):
    pass


@pytest.fixture
def old(place, monkeypatch):
    monkeypatch.setattr(upgrade, "_BATCH", 3)
    place.folder.mkdir()
    return lambda: shutil.copyfile(FOLDER / "format-1.db", place.folder / "ledger.db")


@only_sqlite
def test_it_goes_on_from_wherever_it_was_killed(place, old, monkeypatch, reader, tmp_path):
    file, lock, attempts = old(), Rows.lock, 0
    (whole := tmp_path / "whole").mkdir()
    shutil.copy(file, whole)
    with closing(Guard.open(whole, key=KEY, reader=reader)) as unbroken:
        expected = contents(unbroken)

    def for_three_batches(rows):
        if next(batches):
            raise Killed
        return lock(rows)

    with monkeypatch.context() as patch:
        patch.setattr(Rows, "lock", for_three_batches)
        while True:
            attempts, batches = attempts + 1, iter([False, False, False, True])
            try:
                place.open(key=KEY)
                break
            except Killed:
                assert attempts < 50
    guard = place.open(key=KEY)
    assert attempts > 3
    assert contents(guard) == expected
    assert all(withholds(guard, text) for text in (SECRET, FACT, DELETED))


@only_sqlite
def test_it_reports_progress_once_and_stops_a_running_replica_of_format_1(place, old, caplog):
    with closing(sqlite3.connect(old())) as earlier:
        latest = "SELECT head, writers FROM guard_workspaces"
        assert earlier.execute(latest).fetchall()
        place.open(key=KEY)
        with pytest.raises(sqlite3.OperationalError):
            earlier.execute(latest)
    assert "workspace 1 of 2: indexing messages" in caplog.text
    caplog.clear()
    place.open(key=KEY)
    assert not caplog.text


@only_sqlite
def test_an_old_audit_trail_is_found_through_the_index(place, old):
    old()
    trail = place.open(key=KEY).engine.trail("default")
    records = list(trail.between())
    assert records
    for record in records:
        assert record in trail.about([("person", record.speaker)])
    assert not list(trail.about([("person", "nobody")]))
