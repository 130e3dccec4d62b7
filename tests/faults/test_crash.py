from guard.bench import crash


def test_kill_9_during_writes_loses_no_acknowledged_event(place):
    result = crash.run(2, place.url, print)
    assert result.acknowledged > 0
    assert result.unanswered > 0
    assert (result.lost, result.half_stored, result.unprotected) == (0, 0, 0)


def test_the_tally_notices_what_is_lost_or_half_stored():
    tally = crash.Tally(acknowledged=[["a", "b"]], unanswered=[["c", "d"], ["e", "f"], ["g"]])
    tally.compare({"a", "c", "g"})
    assert (tally.lost, tally.half_stored) == ({"b"}, {"c"})
