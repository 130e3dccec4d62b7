import json
import socket
from contextlib import closing

import pytest
import spacy
from typer.testing import CliRunner

from guard.bench import speed, speed_results
from guard.bench.data import Data
from guard.bench.speed_corpus import Corpus
from guard.bench.speed_heavy import Sizes
from guard.bench.speed_peer import Peer
from guard.cli import app
from guard.ledger.database import Database
from tests.ledger.stores import postgres

__all__ = ["postgres"]

PAGE = "Before\n<!-- figures: speed -->\nold\n<!-- end -->\n<!-- figures: crash -->\nkept\n<!-- end -->\n"


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", "speed", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def small_checkout(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "load_reader", lambda: reader)
    monkeypatch.setattr("guard.bench.speed_http._HISTORY", 10)
    monkeypatch.setattr("guard.bench.speed_heavy.SIZES", Sizes(2000, 5000, 60, 20))
    monkeypatch.chdir(tmp_path)
    speed_results.PAGE.parent.mkdir()
    speed_results.PAGE.write_text(PAGE)


def test_a_small_run_without_the_peer_is_published(small_checkout, data_folder, tmp_path):
    result = bench("--size", 100, "--data", data_folder, "--spacy-model", tmp_path / "none", "--publish")
    assert result.exit_code == 0
    assert "Peer: not run" in result.output
    saved = json.loads(speed_results.RESULTS.read_text())["speed"]
    assert (saved["messages"], saved["check"]["peer"], saved["first_text_late"]) == (100, None, 0)
    page = speed_results.PAGE.read_text()
    assert "| not run | not run | 1.5 or more | not run |" in page
    assert "\nold\n" not in page
    assert page.endswith("kept\n<!-- end -->\n")


def test_postgresql_is_timed_and_left_as_it_was(small_checkout, data_folder, tmp_path, postgres):
    options = ("--size", 100, "--data", data_folder, "--spacy-model", tmp_path / "none")
    assert bench(*options, "--database", postgres, "--publish").exit_code == 0
    saved = json.loads(speed_results.RESULTS.read_text())
    assert (saved["speed"], saved["speed_postgres"]["store"]) == (None, "PostgreSQL")
    assert saved["speed_postgres"]["heavy"]["audit_bytes"] > 0
    with closing(Database(postgres)) as database, database.reading() as connection:
        assert not database.query(connection, "SELECT 1 FROM pg_tables WHERE tablename = 'guard_records'")


def test_without_the_data_it_is_not_run(tmp_path):
    result = bench("--data", tmp_path)
    assert (result.exit_code, "not run" in result.output) == (0, True)


def test_no_text_comes_twice(data_folder):
    corpus = Corpus(Data(data_folder))
    texts = [event["text"] for event in corpus.messages(5000)] + [corpus.reply() for _ in range(2000)]
    assert len(set(texts)) == len(texts)


def test_the_peer_fetches_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it went to the network"))
    monkeypatch.setattr("tldextract.extract", None)
    spacy.blank("en").to_disk(tmp_path / "pipeline")
    assert Peer(str(tmp_path / "pipeline")).on("Write to ana@example.org").wall > 0
