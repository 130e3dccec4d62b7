import json
import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from guard import Unavailable
from guard.ledger import records, tables
from guard.ledger.backup import restore
from guard.ledger.keys import parse_key
from tests.ledger.fixtures.write import BEFORE_KATE, DELETED, EDITED, FOLDER, KEY, NOW, stored
from tests.ledger.stores import FACT, SECRET, contents, messages, said, withholds

FIXTURES = sorted(FOLDER.glob("format-*.db"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def old(request, place):
    if place.url:
        restore(request.param, parse_key(KEY), place.database(), replace=False)
    else:
        place.folder.mkdir()
        shutil.copyfile(request.param, place.folder / "ledger.db")
    written = dict(map(json.loads, request.param.with_suffix(".jsonl").read_text().splitlines()))
    return place.open(key=KEY, clock=lambda: NOW + 60), written


def holds(now, then):
    """A later format may add fields. Sets are stored in any order."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(any(holds(one, value) for one in now) for value in then)
    return now == then


def test_every_record_opens_as_it_was_written(old):
    guard, written = old
    found = stored(guard)
    assert found.keys() == written.keys()
    assert [where for where in written if not holds(found[where], written[where])] == []
    assert None in written.values()
    assert [record.stage for record in guard.rights.audit()][-2:] == ["prompt", "reply"]
    assert any(record.stage == "admin" for record in guard.rights.audit())


def test_it_still_protects_and_takes_new_events(old):
    guard, _ = old
    people, channels, _, grants, _, _ = contents(guard)
    assert (people["ravi"].roles, channels["meeting"].members) == ({"guest"}, {"maya", "tom", "kate"})
    assert [grant.circle.people >= {"kate"} for grant in grants.values()] == [True]
    assert [request.channel for request in guard.rights.requests("maya")] == ["team"]
    assert guard.turn(channel="general", speaker="tom").may_resume("resp_1")
    # Verbatim text is found by its stored fingerprints, so today's reader has no say.
    for text, where in [
        (SECRET, "team"),
        (FACT, "team"),
        (DELETED, "team"),
        (EDITED, "team"),
        (BEFORE_KATE, "meeting"),
    ]:
        assert guard.minimise(text, channel=where, speaker="tom").findings[0].shared_by == "maya"
    assert not withholds(guard, BEFORE_KATE)

    count = len(messages(guard))
    guard.record([said(FACT, name="fact"), said("Hello") | {"event_id": "e1"}, said("Good morning")])
    assert len(messages(guard)) == count + 1


def test_the_present_format_has_a_fixture_with_every_kind_of_record(place):
    listing = FOLDER / f"format-{place.store().database.format()}.jsonl"
    kinds = {json.loads(line)[0].split()[1] for line in listing.read_text().splitlines()}
    assert kinds == set(records._KINDS.values())


def test_the_migrations_make_the_tables_that_the_code_uses(place):
    with place.store().database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "guard_version"})
        assert compare_metadata(context, tables.metadata) == []


def test_a_newer_ledger_is_refused(place):
    with place.store().database.writing() as connection:
        connection.exec_driver_sql("UPDATE guard_version SET version_num = '999'")
    with pytest.raises(Unavailable, match="newer release"):
        place.open()
