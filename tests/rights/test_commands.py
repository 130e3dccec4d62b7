import json

import pytest
from typer.testing import CliRunner

from guard import InvalidInput
from guard.cli import app, options
from tests.office import RETOLD, SECRET


@pytest.fixture
def office(office_under, clock):
    """Stays open while the commands run, as a server would."""
    clock.now = 1_000_000_000
    opened = office_under(asking="channels: [team]\nrestricted: ask\nretention: 30d\n")
    opened.say("dm-maya", "maya", SECRET)
    return opened


@pytest.fixture
def run(office, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "reader_for", lambda _: reader)
    monkeypatch.setenv("GUARD_DATA_DIR", str(tmp_path / "data"))
    return lambda line, *more, **how: CliRunner().invoke(
        app, [*line.split(), *more], catch_exceptions=False, **how
    )


def test_consent(run, office):
    office.check(RETOLD)
    (request,) = json.loads(run("rights requests --owner maya").stdout)
    assert request["text"] is None
    with pytest.raises(InvalidInput, match="--by"):
        run(f"rights answer {request['id']} --allow")
    assert run(f"rights answer {request['id']} --by maya").exit_code == 2
    run(f"rights answer {request['id']} --allow --by maya --expires 30d")
    assert office.check(RETOLD).action == "allow"
    run(f"rights revoke {request['disclosure']} --by maya")
    assert office.check(RETOLD).action == "block"
    run(f"rights grant {request['disclosure']} --by maya --person tom --person li")
    assert office.check(RETOLD).action == "allow"
    assert SECRET in run(f"rights reveal {request['disclosure']}").stdout
    trail = [json.loads(line)["action"] for line in run("audit --stage admin").stdout.splitlines()]
    assert trail == ["reveal", "grant", "revoke", "consent"]
    assert len(run("audit --format csv --limit 1").stdout.splitlines()) == 2


def test_export_erase_and_purge(run, office):
    assert run("rights erase maya", input="n\n").exit_code == 1
    assert SECRET in run("rights export maya").stdout
    assert json.loads(run("rights erase maya --yes").stdout) == {"erased": 1}
    assert office.guard.rights.told_by("maya") == []
    assert json.loads(run("rights purge maya --yes").stdout) == {"purged": 1}


def test_expire(run, office, tmp_path):
    office.say("team", "tom", "The launch moves to Friday.")
    assert "--policies" in run("rights expire").stderr
    assert json.loads(run("rights expire --policies", str(tmp_path / "policies")).stdout) == {"expired": 1}


def test_a_mistyped_place_is_an_error_and_makes_nothing(run, tmp_path):
    with pytest.raises(InvalidInput, match="no ledger"):
        run("audit --data-dir", str(tmp_path / "dta"))
    assert not (tmp_path / "dta").exists()
    with pytest.raises(InvalidInput, match="no workspace"):
        run("audit --workspace defualt")


def test_corrections_become_a_suite_that_the_benchmark_runs(run, office, tmp_path):
    claim = "Kate was diagnosed with diabetes."
    made = json.loads(run("corrections harmless", office.check(claim).id).stdout)
    assert office.check(claim).action == "allow"
    run("corrections personal dm-li", office.say("dm-li", "li", "The blue van goes to Harrogate"))
    assert [one["verdict"] for one in json.loads(run("corrections list").stdout)] == ["personal", "harmless"]
    (tmp_path / "ours.jsonl").write_text(run("corrections export").stdout)
    assert run("bench", str(tmp_path / "ours.jsonl"), "--arms", "guarded").exit_code == 0
    run("corrections undo", made["id"])
    assert office.check(claim).action == "block"
