from guard import Guard

MOVES = [("join", "late"), ("leave", "p000")]


def test_an_audit_record_points_to_a_large_roster_and_is_read_back_whole(reader):
    members = [f"p{number:03}" for number in range(300)]
    with Guard.open(reader=reader) as guard:
        guard.record([{"type": "person", "id": one} for one in (*members, "late", "passing")])
        guard.record([{"type": "channel", "id": "all", "kind": "private", "members": members}])
        guard.check("Hello", channel="all", speaker="passing")
        guard.record([{"type": kind, "channel": "all", "person": who} for kind, who in MOVES])
        guard.check("Hello", channel="all", speaker="late")
        assert [one.audience for one in guard.engine.trail("default").between()] == [(), ("passing",)]
        assert [one.audience for one in guard.rights.audit()] == [
            ("late", *members[1:]),
            (*members, "passing"),
        ]
