from guard import Guard
from guard.chat.journal import Journal
from guard.chat.spool import Spool
from guard.client import Client
from guard.ledger.keys import new_key


def message(number, text):
    return {"type": "message", "id": str(number), "channel": "dm", "speaker": "maya", "text": text}


def started(client, spool=None):
    journal = Journal(client, spool)
    journal.add({"type": "person", "id": "maya"})
    journal.add({"type": "channel", "id": "dm", "kind": "dm", "members": ["maya"]})
    return journal


def told(guard):
    return [one.text for one in guard.rights.told_by("maya")]


def test_a_refused_event_does_not_take_its_neighbours_with_it(guard):
    journal = started(Client(guard))
    journal.add(message(1, "First"))
    journal.add(message(1, "A retry, in other words"))
    journal.add({"type": "delete", "channel": "dm", "id": "older-than-the-guard"})
    journal.add(
        {"type": "edit", "channel": "dm", "id": "2", "text": "Edited"}, otherwise=message(2, "Edited")
    )
    journal.add(message(3, "Last"))
    journal.flush()
    assert told(guard) == ["First", "Edited", "Last"]


def test_a_guard_that_comes_back_empty_is_told_the_rosters_again(guard, reader):
    client = Client(guard)
    journal = started(client)
    journal.flush()
    with Guard.open(reader=reader) as fresh:
        client.record = fresh.record
        journal.add(message(1, "Still here"))
        journal.flush()
        assert told(fresh) == ["Still here"]


def recovered(guard, folder, owner="a bot"):
    journal = Journal(Client(guard), Spool(folder, owner))
    journal.recover()
    return journal


def test_two_processes_that_find_the_same_events_do_not_undo_a_later_change(guard, tmp_path):
    first = started(Client(guard), Spool(tmp_path, "a bot"))
    first.add(message(1, "First"))
    first.keep()
    recovered(guard, tmp_path, "another bot").flush()
    assert list(tmp_path.glob("*.waiting"))
    recovered(guard, tmp_path).flush()
    guard.record([{"type": "leave", "channel": "dm", "person": "maya"}])
    first.flush()
    assert told(guard) == ["First"] and not guard.rights.export("maya")["channels"][0]["member"]
    assert not list(tmp_path.glob("*.waiting"))


def test_events_kept_under_another_key_are_left_for_that_key(guard, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("GUARD_JOURNAL_KEY", new_key())
    journal = started(Client(guard), Spool(tmp_path, "a bot"))
    journal.add(message(1, "First"))
    journal.keep()
    with monkeypatch.context() as other:
        other.setenv("GUARD_JOURNAL_KEY", new_key())
        recovered(guard, tmp_path).flush()
    assert "restore the key" in caplog.text
    recovered(guard, tmp_path).flush()
    assert told(guard) == ["First"]


def test_a_folder_that_cannot_be_written_loses_nothing_while_the_bot_runs(guard, tmp_path, caplog):
    (tmp_path / "file").touch()
    journal = started(Client(guard), Spool(tmp_path / "file" / "journal", "a bot"))
    journal.add(message(1, "First"))
    journal.keep()
    journal.flush()
    assert "in memory only" in caplog.text and told(guard) == ["First"]
