import csv
import json
from dataclasses import replace

import pytest

from guard import InvalidInput
from guard.rights.audit import csv_lines, json_lines, read_filter
from tests.office import RETOLD, SECRET


@pytest.fixture
def decisions(office, clock):
    office.say("dm-maya", "maya", SECRET)
    blocked = office.check(RETOLD)
    clock.now += 7200
    return {"blocked": blocked, "allowed": office.check("Lunch is at noon.", "dm-li", "li")}


@pytest.mark.parametrize(
    "wanted, expected",
    [
        ({}, ["allowed", "blocked"]),
        ({"since": "1h"}, ["allowed"]),
        ({"until": "1h"}, ["blocked"]),
        ({"since": "2030-03-17", "until": "2030-03-17"}, ["allowed", "blocked"]),
        ({"until": "2030-03-17T19:00+01:00"}, ["blocked"]),
        ({"channel": "dm-li"}, ["allowed"]),
        ({"person": "maya"}, ["blocked"]),
        ({"person": "li"}, ["allowed"]),
        ({"action": "block", "category": "health", "rule": "team"}, ["blocked"]),
        ({"action": "allow", "category": "health"}, []),
        ({"stage": "prompt"}, []),
        ({"action": "withheld"}, ["blocked"]),
        ({"action": "Blocked", "category": "Health", "stage": "Reply", "rule": "Team/Health"}, ["blocked"]),
        ({"person": "maya okafor", "channel": "#team"}, ["blocked"]),
    ],
)
def test_filters(rights, decisions, clock, wanted, expected):
    found = rights.audit(read_filter(clock.now, **wanted))
    assert [one.id for one in found] == [decisions[name].id for name in expected]


@pytest.mark.parametrize("wanted", [{"since": "yesterday"}, {"until": "2030-02-30"}, {"stage": "replies"}])
def test_a_bad_filter_is_an_error(wanted):
    with pytest.raises(InvalidInput):
        read_filter(0, **wanted)


def test_exports_say_what_was_decided_without_the_words(rights, decisions):
    lines, table = list(json_lines(rights.audit())), list(csv_lines(rights.audit()))
    assert "leukaemia" not in "".join(lines + table)
    record, row = json.loads(lines[1]), list(csv.DictReader(table))[1]
    assert (row["audience"], row["rules"]) == ("li | maya | tom", "team/health")
    assert row["disclosures"] == record["findings"][0]["disclosure"] == rights.told_by("maya")[0].id
    assert row["policy_revision"] == record["policy_revision"] != ""
    assert row["time"] == record["time"] == "2030-03-17T17:46:40Z"


def test_exports_give_names_beside_ids(rights, decisions):
    row = list(csv.DictReader(csv_lines(rights.audit(), rights.directory())))[1]
    assert (row["speaker"], row["asked_by"], row["subject_names"]) == ("tom", "Tom Brandt", "Maya Okafor")
    record = json.loads(list(json_lines(rights.audit(), rights.directory()))[1])
    assert record["names"]["channels"] == {"team": "#team", "dm-maya": "Maya Okafor’s DM"}


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1", "＝1", "a;=1", 'a"\r\n=1'])
@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_opens_as_a_formula(rights, decisions, name, separator):
    lines = list(csv_lines([replace(next(rights.audit()), channel=name, speaker=name)]))
    rows = list(csv.reader("".join(lines).splitlines(), delimiter=separator))
    assert len(rows) == 2
    assert not any(cell.strip().startswith(tuple("=+-@＝")) for cell in rows[1])
