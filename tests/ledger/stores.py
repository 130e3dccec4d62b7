"""An empty place for a ledger, in each of the two stores, and a small office to put in it."""

import os
import uuid
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import make_url

from guard import Guard
from guard.ledger.store import Store, database_for

SECRET = "I was diagnosed with leukaemia last week"
# Said under `strict`, a practical fact is withheld for its origin alone, whatever the reader makes of it.
FACT = "The spare projector is kept in the blue cupboard."


class Place:
    def __init__(self, folder, url, reader, stack):
        self.folder, self.url, self._reader, self._stack = folder, url, reader, stack

    def open(self, **settings):
        settings = {"database": self.url, "reader": self._reader, **settings}
        return self._stack.enter_context(Guard.open(self.folder, **settings))

    def store(self, key=None):
        store = Store.open(self.folder, self.url, key)
        self._stack.callback(store.database.close)
        return store

    def database(self):
        return self._stack.enter_context(closing(database_for(self.folder, self.url)))

    @property
    def options(self):
        return ["--data-dir", str(self.folder), *(["--database", self.url] if self.url else [])]


@pytest.fixture
def postgres():
    """The URL of an empty schema."""
    url = os.environ.get("GUARD_TEST_POSTGRES")
    if not url:
        missing = pytest.fail if os.environ.get("GUARD_REQUIRE_ALL") == "1" else pytest.skip
        missing("GUARD_TEST_POSTGRES is not set: `.ci/postgres start` prints a URL for it")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield make_url(url).update_query_dict({"options": f"-csearch_path={schema}"}).render_as_string(False)
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path, reader):
    url = request.getfixturevalue("postgres") if request.param == "postgres" else None
    with ExitStack() as stack:
        yield Place(tmp_path / "data", url, reader, stack)


only_sqlite = pytest.mark.parametrize("place", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("place", ["postgres"], indirect=True)


def channel(name, kind, members, /, **settings):
    return {"type": "channel", "id": name, "kind": kind, "members": members, **settings}


def said(text, where="vault", speaker="maya", name=None):
    return {
        "type": "message",
        "id": name or uuid.uuid4().hex,
        "channel": where,
        "speaker": speaker,
        "text": text,
    }


def moved(move, person, where):
    return {"type": move, "channel": where, "person": person}


ROSTER = [
    {"type": "person", "id": "maya", "name": "Maya Okafor"},
    {"type": "person", "id": "tom", "name": "Tom Brandt"},
    {"type": "person", "id": "kate", "name": "Kate Lindqvist"},
    channel("dm-maya", "dm", ["maya"]),
    channel("vault", "private", ["maya"], policy="strict"),
    channel("meeting", "private", ["maya", "tom"], history="hidden", policy="strict"),
    channel("team", "private", ["maya", "tom"]),
]


def withholds(guard, text=FACT, where="team", **settings):
    return guard.minimise(text, channel=where, speaker="tom", **settings).action != "allow"


def contents(guard, workspace="default"):
    with guard.engine.ledger.reading(workspace) as view:
        notes = {topic: dict(notes) for topic, notes in view.notes.items() if notes}
        order = {name: view.index.in_channel(name) for name in view.channels}
        messages = {one.key: one for one in view.numbered(range(1, view.last_serial + 1))}
        return dict(view.people), dict(view.channels), messages, dict(view.grants), notes, order


def messages(guard, workspace="default"):
    return sorted(contents(guard, workspace)[2].values(), key=lambda message: message.serial)


def grant(guard, where="team"):
    """Maya lets that channel hear the secret in her DM."""
    (disclosure,) = guard.rights.told_by("maya")
    guard.rights.grant(disclosure.id, "maya", channel=where)
    return disclosure.id
