import pytest

import guard as package
from guard import Guard, InvalidInput, Limits, Unavailable
from tests.office import RETOLD, SECRET, Office

MESSAGE = {"type": "message", "id": "x", "channel": "team", "speaker": "maya", "text": SECRET}


def test_the_public_surface():
    names = "AssistOptions Decision Finding Guard GuardError InvalidInput Limits Passage Turn Unavailable"
    assert package.__all__ == names.split()
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({**MESSAGE, "id": "y", "speaker": "nobody"}, "unknown person 'nobody'"),
        ({**MESSAGE, "channel": "nowhere"}, "unknown channel 'nowhere'"),
        ({**MESSAGE, "text": "leukaemia again"}, "another message with that id"),
        ({**MESSAGE, "text": ["leukaemia"]}, r"events\[1\].text"),
        ({**MESSAGE, "text": "leukaemia \ud800"}, "Unicode|unicode"),
        ({**MESSAGE, "text": "x" * 100_001}, "100000 characters"),
        ({**MESSAGE, "type": "leukaemia"}, "type must be"),
        ({"type": "channel", "id": "c", "kind": "dm", "histroy": "hidden"}, "histroy"),
        ({"type": "channel", "id": "c", "kind": "dm", "policy": "lax"}, "unknown policy"),
        ({"type": "person", "id": "assistant"}, "reserved"),
        ({"type": "delete", "channel": "team", "id": "never"}, "unknown message"),
    ],
)
def test_a_bad_event_names_its_cause_and_stores_nothing(office, bad, cause):
    with pytest.raises(InvalidInput, match=cause) as raised:
        office.guard.record([MESSAGE, bad])
    assert "leukaemia" not in str(raised.value)
    assert office.check(RETOLD).action == "block"
    office.guard.record([MESSAGE])
    assert office.check(RETOLD).action == "allow"


def test_too_many_events(reader):
    with Guard.open(reader=reader, limits=Limits(events_per_call=1)) as guard:
        with pytest.raises(InvalidInput, match="limit of 1 events"):
            guard.record([MESSAGE, MESSAGE])
        assert guard.record([]) == 0


def test_a_late_retry_cannot_undo_a_newer_change(office):
    office.say("team", "maya", SECRET)
    office.channel("pair", "private", ["tom"], event_id="e1")
    office.event("join", channel="pair", person="kate")
    office.channel("pair", "private", ["tom"], event_id="e1")
    assert office.check(RETOLD, "pair").action == "block"


def test_a_retry_does_not_bring_back_a_deleted_message(office):
    office.guard.record([MESSAGE, {"type": "delete", "channel": "team", "id": "x"}, MESSAGE])
    office.event("edit", channel="team", id="x", text=SECRET + "!")
    assert office.check(RETOLD).action == "block"


def test_fields_left_out_keep_their_value(office):
    office.person("gus", "Gus Amato", ["guest"])
    office.channel("general", "public", ["maya"])
    office.say("general", "maya", SECRET)
    office.event("person", id="gus", name="Gus A.")
    assert office.check(RETOLD, "dm-gus", "gus").action == "block"


class Broken:
    version = "broken"

    def read(self, text):
        raise ValueError(text)

    read_message = read


@pytest.mark.parametrize(
    "use", [Office.check, Office.prompt, lambda office, t: office.say("team", "maya", t)]
)
def test_a_failing_reader_releases_and_quotes_nothing(use):
    with Guard.open(reader=Broken()) as guard, pytest.raises(Unavailable) as raised:
        use(Office(guard), SECRET)
    assert "leukaemia" not in str(raised.value)
    assert raised.value.__suppress_context__


class Blind:
    """A reader that sees nothing personal."""

    version = "blind"

    def __init__(self, reader):
        self.rarity = reader.rarity
        self.read = self.read_message = lambda text: tuple(
            type(part)(part.start, part.end, 0, 1, "other") for part in reader.read(text)
        )


def test_stored_readings_can_be_recomputed(tmp_path, reader):
    with Guard.open(tmp_path, reader=Blind(reader)) as guard:
        Office(guard).say("dm-maya", "maya", SECRET)
    with Guard.open(tmp_path, reader=reader) as guard:
        office = Office(guard)
        assert office.prompt(SECRET) == SECRET
        assert (guard.reread(), guard.reread()) == (1, 0)
        assert office.prompt(SECRET) == ""
