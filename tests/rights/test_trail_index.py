from itertools import count

import pytest

from guard import Guard
from guard.ledger.trail import Trail
from guard.rights.purging import PURGED

SECRET = "I have been diagnosed with epilepsy."


@pytest.fixture
def busy(reader, tmp_path):
    """Maya is concerned in three decisions, among thirty that are made elsewhere."""
    times = count(1_900_000_000)
    with Guard.open(tmp_path, reader=reader, clock=lambda: float(next(times))) as guard:
        rooms = {"dm": ["maya"], "team": ["maya", "tom"], "other": ["tom", "ana"]}
        guard.record([{"type": "person", "id": one} for one in ("maya", "tom", "ana")])
        guard.record(
            [{"type": "channel", "id": c, "kind": "private", "members": m} for c, m in rooms.items()]
        )
        guard.record([{"type": "message", "id": "1", "channel": "dm", "speaker": "maya", "text": SECRET}])
        guard.check("Lunch is at noon.", channel="team", speaker="tom")
        guard.check(SECRET, channel="other", speaker="tom")
        guard.check("Lunch is at one.", channel="other", speaker="tom", audience=["tom", "maya"])
        guard.record([{"type": "leave", "channel": "team", "person": "maya"}])
        for _ in range(30):
            guard.check("Lunch is at two.", channel="other", speaker="ana")
        yield guard


@pytest.fixture
def opened(monkeypatch):
    seen, rows = [], Trail._rows

    def watched(trail, *wanted):
        for row in rows(trail, *wanted):
            seen.append(row)
            yield row

    monkeypatch.setattr(Trail, "_rows", watched)
    return seen


def test_an_export_opens_only_the_records_that_concern_the_person(busy, opened):
    assert [len(one["disclosures"]) for one in busy.rights.export("maya")["decisions"]] == [1]
    assert len(opened) == 2


def test_a_purge_finds_them_as_subject_former_member_and_private_reader(busy, opened):
    busy.rights.purge("maya")
    assert len(opened) == 3
    records = [one for one in busy.rights.audit() if one.stage != "admin"]
    assert "maya" not in repr(records)
    assert sum(PURGED in repr(one) for one in records) == 3
    assert not list(busy.engine.trail("default").about([("person", "maya")]))


def test_the_index_expires_with_the_trail(busy):
    busy.rights.expire(audit_seconds=0)
    with busy.engine.ledger.store.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM guard_audit_index").scalar() == 0
