"""One of each stand-in for the whole run, emptied for each test."""

import pytest

from tests.chat.gateways import Node
from tests.chat.slack_stand_in import Slack
from tests.chat.stand_ins import Model
from tests.chat.teams_stand_in import Teams


@pytest.fixture(scope="session")
def stand_ins():
    with Slack() as slack, Teams() as teams, Model() as model:
        yield {"slack": slack, "teams": teams, "model": model}


@pytest.fixture(scope="session")
def node():
    with Node() as running:
        yield running


@pytest.fixture(autouse=True)
def journal(tmp_path, monkeypatch):
    monkeypatch.setenv("GUARD_JOURNAL_DIR", str(tmp_path / "journal"))
    return tmp_path / "journal"


def _emptied(name):
    @pytest.fixture(name=name)
    def fixture(stand_ins):
        stand_ins[name].reset()
        return stand_ins[name]

    return fixture


slack, teams, model = map(_emptied, ("slack", "teams", "model"))
