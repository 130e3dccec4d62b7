import json

import pytest

from guard.ledger.records import address, encode
from tests.assist.stand_ins import MISSED, SHAREABLE, personal
from tests.office import Office

NOTE, REWORDED = "Maya has asthma and avoids the basement.", "Maya avoids the basement."


def held(guard):
    with guard.inspector.reading("default") as view:
        records = (
            *reversed([*view.history()]),
            *(one for topic in view.notes.values() for one in topic.values()),
        )
        return b"".join(encode(address(one), one) for one in records).decode()


@pytest.fixture
def read(open_guard, model, tmp_path):
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies/default.yaml").write_text("floor: true\nretention: 7d\n")
    office = Office(open_guard(tmp_path / "data", tmp_path / "policies"))
    model.readings[NOTE] = personal("has asthma", REWORDED)
    office.say("dm-maya", "maya", MISSED)
    assert office.prompt(f"{MISSED}\n{NOTE}") == f"{SHAREABLE}\n{REWORDED}"
    assert "Tuesdays" in held(office.guard)
    assert "basement" in held(office.guard)
    return office


def test_readings_are_encrypted_and_shared_by_replicas(read, open_guard, model, tmp_path):
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir() if path.is_file())
    assert b"Tuesdays" not in stored
    assert b"basement" not in stored
    read.guard, calls = open_guard(tmp_path / "data"), len(model.requests)
    assert read.prompt(f"{MISSED}\n{NOTE}") == f"{SHAREABLE}\n{REWORDED}"
    assert len(model.requests) == calls


def test_export(read):
    assert [one["text"] for one in read.guard.rights.export("maya")["reworded"]] == [SHAREABLE]
    assert read.guard.rights.export("maya", everything=True)["reworded_memory"] == [REWORDED]
    assert "Tuesdays" not in json.dumps(read.guard.rights.export("tom", everything=True))


@pytest.mark.parametrize("right", ["erase", "forget", "purge"])
def test_erasure(read, right):
    getattr(read.guard.rights, right)("maya")
    assert "Tuesdays" not in held(read.guard)
    assert "basement" not in held(read.guard)


def test_retention_removes_the_wordings_and_the_tombstone_still_guards(read, clock):
    clock.now += 8 * 86_400
    read.guard.rights.expire()
    assert "Tuesdays" not in held(read.guard)
    assert "basement" not in held(read.guard)
    assert "dialysis" not in read.prompt(MISSED)


def test_a_message_erased_during_its_reading_stays_erased(office, model):
    def erasing(texts):
        office.guard.rights.erase("maya")
        return model.answer(texts)

    office.say("dm-maya", "maya", MISSED)
    model.respond = erasing
    office.prompt(MISSED)
    assert model.texts == [MISSED]
    assert "Tuesdays" not in held(office.guard)
