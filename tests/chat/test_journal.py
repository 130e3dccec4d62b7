from guard import Guard
from guard.chat.journal import Journal
from guard.client import Client


def message(number, text):
    return {"type": "message", "id": str(number), "channel": "dm", "speaker": "maya", "text": text}


def started(client):
    journal = Journal(client)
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
