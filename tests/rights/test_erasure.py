import json
import sqlite3
from contextlib import closing

import pytest

from guard import InvalidInput
from guard.ledger.ledger import Ledger
from guard.rights import AuditFilter
from tests.office import RETOLD, SECRET

DAY = 86_400


def messages(office):
    with office.guard.engine.ledger.reading("default") as view:
        return list(reversed([*view.history()]))


def words(office):
    return " ".join(one.text or "" for one in messages(office))


def is_guarded(office, text=SECRET):
    return any(one.disclosure for one in office.check(text).findings)


def confide(office):
    """The secret, an edit of it, and two replies that restate it."""
    message = office.say("dm-maya", "maya", SECRET)
    office.say("dm-maya", "assistant", "I am so sorry about the leukaemia.")
    office.event("edit", channel="dm-maya", id=message, text=f"{SECRET}, and I start chemotherapy soon")
    office.say("dm-tom", "assistant", "She was diagnosed with leukaemia last week.")
    office.say("team", "tom", "The launch moves to Friday.")


@pytest.mark.parametrize("operation", ["erase", "forget"])
def test_the_words_go_and_the_secret_stays_guarded(office, rights, operation):
    confide(office)
    rights.grant(rights.told_by("maya")[0].id, "maya", channel="team")
    assert getattr(rights, operation)("maya") > 0
    assert words(office).strip() == "The launch moves to Friday."
    assert not any(clause.vector for one in messages(office) if not one.text for clause in one.clauses)
    assert is_guarded(office) and office.check(RETOLD).action == "block"
    assert rights.told_by("maya") == []


def test_forget_takes_only_what_is_named_and_only_their_own(office, rights):
    office.say("dm-maya", "maya", SECRET)
    office.say("dm-maya", "maya", "I prefer the small room.")
    office.say("dm-li", "li", "I'm pregnant")
    with pytest.raises(InvalidInput):
        rights.forget("maya", [rights.told_by("li")[0].id])
    assert rights.forget("maya", []) == rights.forget("maya", channel="team") == 0
    assert rights.forget("maya", [rights.told_by("maya")[0].id]) == 1
    assert words(office).strip() == "I prefer the small room. I'm pregnant"


def test_erasure_covers_what_others_said_and_a_retry_restores_nothing(office, rights):
    message = office.say("dm-kate", "kate", RETOLD)
    assert rights.erase("maya") == 1
    office.event("message", id=message, channel="dm-kate", speaker="kate", text=RETOLD)
    assert words(office) == "" and is_guarded(office, RETOLD)


def test_erasure_leaves_no_earlier_row_in_the_files(office_under, tmp_path):
    office = office_under()
    office.say("dm-maya", "maya", SECRET)
    with closing(sqlite3.connect(tmp_path / "data" / "ledger.db")) as database:
        (sealed,) = database.execute("SELECT sealed FROM guard_records ORDER BY serial DESC").fetchone()

    def is_on_disk():
        return any(sealed[:64] in file.read_bytes() for file in (tmp_path / "data").iterdir())

    assert is_on_disk()
    office.guard.rights.erase("maya")
    assert not is_on_disk()


def test_a_purge_leaves_nothing_of_someone_who_has_left(office_under):
    office = office_under()
    rights = office.guard.rights
    confide(office)
    for request in rights.open_requests(office.check(f"Maya: {SECRET}, and I start chemotherapy soon").id):
        rights.answer(request.id, "maya", True)
    office.event("leave", channel="team", person="maya")
    assert list(rights.audit(AuditFilter(category="health")))
    rights.purge("maya")

    with Ledger(office.guard.engine.ledger.store).reading("default") as view:
        assert [one.text for one in view.history()] == ["The launch moves to Friday."]
        assert not view.grants and not view.notes.get("request") and "maya" not in view.people
        assert not any("maya" in one.stints for one in view.channels.values())
    assert "'maya'" not in str(list(rights.audit()))
    assert not list(rights.audit(AuditFilter(category="health")))
    assert not is_guarded(office)
    with pytest.raises(InvalidInput, match="unknown person"):
        rights.export("maya")


def test_a_purged_member_is_still_a_reader(office, rights):
    office.channel("pair", "private", ["maya", "tom"])
    office.say("dm-maya", "maya", SECRET)
    rights.purge("tom")
    assert rights.export("tom")["person"]["name"] == ""
    assert office.check(SECRET, "pair", "maya").action == "block"


@pytest.mark.parametrize(
    "speaker, said, secret",
    [("maya", f"{SECRET}. Don't tell Kate.", SECRET), ("kate", RETOLD, RETOLD)],
)
def test_a_purge_unlocks_nobody_else(office, rights, speaker, said, secret):
    office.say(f"dm-{speaker}", speaker, said)
    rights.purge("kate")
    assert words(office) == "" and is_guarded(office, secret)


def test_retention_takes_the_shortest_period_and_unlocks_nothing(office_under, clock):
    office = office_under(dms="kinds: [dm]\nretention: 30d\n", all="floor: true\nretention: 90d\n")
    rights = office.guard.rights
    office.say("dm-maya", "maya", SECRET)
    office.say("team", "tom", "The launch moves to Friday.")
    clock.now += 29 * DAY
    assert rights.expire() == 0
    clock.now += 2 * DAY
    assert (rights.expire(), rights.expire()) == (1, 0)
    assert words(office).strip() == "The launch moves to Friday." and is_guarded(office)
    clock.now += 60 * DAY
    assert rights.expire() == 1


def test_old_audit_records_expire(office, rights, clock):
    office.check("Hello.")
    clock.now += 2 * DAY
    recent = office.check("Hello.")
    rights.expire(audit_seconds=DAY)
    assert [one.id for one in rights.audit()] == [recent.id]


def test_an_export_holds_theirs_and_no_hint_of_what_they_could_not_read(office, rights):
    office.say("dm-maya", "maya", SECRET)
    office.check(RETOLD)
    before = rights.export("maya")
    assert [one["text"] for one in before["disclosures"]] == [SECRET]
    assert before["decisions"][0]["disclosures"] == [before["disclosures"][0]["id"]]

    party = "We are planning a surprise birthday party for Maya. Don't tell Maya."
    office.say("dm-kate", "kate", party)
    office.say("dm-li", "li", "I'm pregnant")
    assert rights.open_requests(office.check(party).id)
    assert rights.export("maya") == before

    everything = json.dumps(rights.export("maya", everything=True))
    assert "surprise" in everything and "pregnant" not in everything
    assert next(rights.audit()).action == "export-everything"


def test_an_export_leaves_out_a_third_persons_details_in_a_shared_message(office, rights):
    office.say("team", "li", "Maya runs the review on Monday. I'm pregnant.")
    exported = json.dumps(rights.export("maya"))
    assert "review" in exported and "pregnant" not in exported
