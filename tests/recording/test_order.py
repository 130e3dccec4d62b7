"""Events count by when they happened, and no clock widens who may hear something."""

from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import pytest

from guard import Guard
from guard.core.events import Limits, parse_events
from guard.recording.recorder import Recorder
from guard.tracing.verdicts import Verdicts
from tests.office import SECRET, Office

NOW, YEAR = 1_800_000_000, 365 * 86_400
OTHER = "I am being treated for depression"
PEOPLE = ("maya", "tom", "li", "kate")


def at(minute, off=0):
    return {"at": datetime.fromtimestamp(NOW - 86_400 + 60 * minute + off, UTC).isoformat()}


def room(members=None, **more):
    return {"type": "channel", "id": "room", **more} | ({"members": members.split()} if members else {})


def join(person):
    return {"type": "join", "channel": "room", "person": person}


def leave(person):
    return join(person) | {"type": "leave"}


def say(text=SECRET, id="m"):
    return {"type": "message", "channel": "room", "id": id, "speaker": "maya", "text": text}


def edit(text, id="m"):
    return {"type": "edit", "channel": "room", "id": id, "text": text}


def delete(id="m"):
    return {"type": "delete", "channel": "room", "id": id}


TEAM, MEETING = room("maya tom", kind="private"), room("maya tom", kind="private", history="hidden")


@pytest.fixture(scope="module")
def guard(reader):
    with Guard.open(reader=reader, clock=lambda: NOW) as opened:
        yield opened


@pytest.fixture
def office(guard, request):
    return Office(guard, request.node.name)


def record(office, events):
    office.guard.record(events, workspace=office.workspace)


def hearers(office, text=SECRET):
    return {one for one in PEOPLE if office.prompt(text, f"dm-{one}", one) == text}


def members(office):
    with office.guard.engine.ledger.reading(office.workspace) as view:
        return view.channels["room"].members


def deliver(office, events, order, off=0):
    record(office, [events[number] | at(number, off) for number in order])


LATE = {
    "a message after a later join": ([MEETING, say(), join("kate")], [0, 2, 1], "maya tom"),
    "a leave after a later message": ([TEAM, leave("tom"), say()], [0, 2, 1], "maya"),
    "a leave after a deletion": ([TEAM, leave("tom"), say(), delete()], [0, 2, 3, 1], "maya"),
    "a join after its leave": ([TEAM, join("kate"), leave("kate"), say()], [0, 2, 1, 3], "maya tom"),
    "a retried roster": ([TEAM, leave("tom"), say()], [0, 1, 0, 2], "maya"),
    "a message after going public": ([TEAM, say(), room(kind="public")], [0, 2, 1], "maya tom"),
    "a stale kind": ([TEAM, room(kind="public"), room(kind="private"), say()], [0, 2, 1, 3], "maya tom"),
    "hidden history": ([TEAM, room(history="hidden"), say(), join("kate")], [0, 2, 3, 1], "maya tom"),
    "a delete after a later join": ([TEAM, say(), delete(), join("kate")], [0, 1, 3, 2], "maya tom"),
    "an edit after a later join": ([TEAM, say(), edit("Hello"), join("kate")], [0, 1, 3, 2], "maya tom"),
    "a delete before its message": ([TEAM, say(), delete(), join("kate")], [0, 2, 3, 1], "maya tom"),
    "an edit before its message": ([TEAM, say("Hello"), edit(SECRET)], [0, 2, 1], "maya tom"),
    "an edit after its deletion": ([TEAM, say("Hello"), edit(SECRET), delete()], [0, 1, 3, 2], "maya tom"),
    "a stale edit": ([TEAM, say("Hi"), edit(SECRET), edit("Hello"), join("li")], [0, 1, 3, 2, 4], "maya tom"),
    "a leave after a later edit": ([TEAM, say("Hello"), leave("tom"), edit(SECRET)], [0, 1, 3, 2], "maya"),
}


@pytest.mark.parametrize("off", [0, -YEAR, YEAR], ids=["now", "last year", "next year"])
@pytest.mark.parametrize("case", LATE)
def test_a_late_event_counts_by_its_time(office, case, off):
    events, order, expected = LATE[case]
    deliver(office, events, order, off)
    assert hearers(office) == set(expected.split())


def test_a_late_message_is_not_repeated_to_a_joiner_in_its_own_channel(office):
    deliver(office, [MEETING, say(), join("kate"), say(OTHER, "n")], [0, 2, 3, 1])
    assert office.prompt(f"{OTHER}\n{SECRET}", "room").strip() == OTHER


@pytest.mark.parametrize(
    ("events", "order"),
    [
        ([TEAM, join("kate"), leave("kate"), join("kate")], [0, 1, 3, 2]),
        ([TEAM, join("kate")], [0, 1, 0]),
        ([room(kind="private"), room("maya tom"), join("kate")], [0, 2, 1]),
    ],
)
def test_a_stale_event_takes_nobody_out_of_the_audience(office, events, order):
    office.say("team", "maya", SECRET)
    deliver(office, events, order)
    assert members(office) == {"maya", "tom", "kate"}
    assert office.prompt(SECRET, "room") == ""


@pytest.mark.parametrize("off", [0, -YEAR, YEAR])
def test_stale_roles_do_not_make_a_guest_a_member(office, off):
    record(office, [room("maya", kind="public"), say()])
    office.event("person", id="kate", roles=["guest"], **at(2))
    office.event("person", id="kate", roles=[], **at(1, min(off, 0)))
    assert "kate" not in hearers(office)


def test_a_late_change_of_policy_closes_what_it_allowed(office):
    office.person("kate", "Kate Sorensen", ["hr"])
    events = [TEAM | {"policy": "hr"}, say(OTHER, "n"), room(policy=None), say()]
    deliver(office, events, [0, 1, 3, 2])
    assert ("kate" in hearers(office, OTHER), "kate" in hearers(office)) == (True, False)


def test_a_request_for_silence_covers_a_message_that_arrives_after_it(office):
    events = [TEAM, say(), say("Please don't tell Kate about any of this, she worries so much", "n")]
    deliver(office, [*events, join("kate")], [0, 2, 1, 3])
    assert hearers(office) == {"maya", "tom"}


def test_a_late_permission_does_not_cover_what_was_said_after_it(office):
    deliver(office, [room("maya", kind="dm"), say("You can tell the team", "n"), say()], [0, 2, 1])
    assert hearers(office) == {"maya"}


@pytest.mark.parametrize(("more", "expected"), [({}, set()), ({"speaker": "maya"}, {"maya"})])
def test_an_edit_of_an_unknown_message_is_kept_and_protected(office, more, expected):
    record(office, [TEAM, edit(SECRET) | more, edit(SECRET) | more, say(OTHER, "n")])
    assert hearers(office, OTHER) == {"maya", "tom"}
    assert hearers(office) == expected
    record(office, [say("Hello")])
    assert hearers(office) == {"maya", "tom"}


def test_a_change_dated_far_ahead_does_not_freeze_the_roster(office):
    record(office, [TEAM | at(0), room("maya tom kate") | at(1, YEAR)])
    record(office, [leave("kate") | at(1440), join("li") | at(1440), say() | at(1440)])
    assert members(office) == hearers(office) == {"maya", "tom", "li"}


def test_an_event_with_no_time_settles_a_doubt(office):
    record(office, [TEAM | at(0), join("kate") | at(1), leave("kate") | at(2, -YEAR), say() | at(3)])
    assert (members(office), hearers(office)) == ({"maya", "tom", "kate"}, {"maya", "tom"})
    record(office, [leave("kate")])
    assert office.prompt(SECRET, "room") == SECRET


def test_repeated_rosters_do_not_pile_up(office):
    record(office, [TEAM | at(minute) for minute in range(500)])
    record(office, [leave("tom") | at(450.5)])
    with office.guard.engine.ledger.reading(office.workspace) as view:
        assert len(view.channels["room"].timeline.changes) < 110
    assert members(office) == {"maya", "tom"}


TEXTS = [SECRET, OTHER, "I am pregnant with twins", "I filed for bankruptcy in March"]


def a_history(random):
    def roster():
        return " ".join(["maya", *random.sample(PEOPLE[1:], random.randint(0, 3))])

    def setting():
        return {"kind": random.choice(["private", "public"]), "history": random.choice(["visible", "hidden"])}

    events, texts, ids = [room(roster(), **setting())], list(TEXTS), []
    while len(events) < 9:
        person = random.choice(PEOPLE[1:])
        choices = [join(person), leave(person), room(roster()), room(**setting())]
        choices += [say(texts[0], f"m{len(events)}")] * 2 if texts else []
        choices += [edit(texts[0], random.choice(ids))] * 2 if texts and ids else []
        choices += [delete(random.choice(ids))] if ids else []
        events.append(event := random.choice(choices))
        if "text" in event:
            texts.pop(0)
        if event["type"] == "message":
            ids.append(event["id"])
        if event["type"] == "delete":
            ids.remove(event["id"])
    return events


class Abandoned(Exception):
    pass


@pytest.fixture(scope="module")
def outcome(guard):
    """Plays events, and stores none. Gives the audience, and the places that could read each text."""
    engine, rules = guard.engine, guard.engine.rules
    prints = engine.ledger.store.fingerprints("order")
    texts = {prints.of(text): text for text in TEXTS}
    places = [("room", "maya"), ("all", "maya"), *((f"dm-{one}", one) for one in PEOPLE[1:])]
    setup = [
        *({"type": "person", "id": one, "roles": ["guest"] * (one == "kate")} for one in PEOPLE),
        *(room(one, id=name, kind="public" if name == "all" else "dm") for name, one in places[1:]),
    ]

    def play(events):
        with suppress(Abandoned), engine.ledger.writing("order") as view:
            found = played(view, events)
            raise Abandoned
        return found

    def played(view, events):
        recorder = Recorder(engine.builder(view), rules.policies, dict.fromkeys(TEXTS, ()), NOW)
        for event in parse_events([*setup, *events], Limits()):
            recorder.apply(event)
        said = view.numbered(range(1, view.last_serial + 1))
        assert {one.digest for one in said} == {prints.of(one["text"]) for one in events if "text" in one}
        audiences = [Verdicts(view, rules.policies, rules.categories, *place, None, NOW) for place in places]
        return view.channels["room"].members, {
            (texts[message.digest], one.channel.id)
            for one in audiences
            for message in said
            if one.is_covered(message)
        }

    return play


def for_seeds(count):
    def decorate(test):
        def run(outcome):
            for seed in range(count):
                test(outcome, seed)

        return run

    return decorate


@for_seeds(200)
def test_no_order_of_delivery_lets_more_be_said(outcome, seed):
    random = Random(seed)
    events = [event | at(minute) for minute, event in enumerate(a_history(random))]
    audience, allowed = outcome(events)
    for _ in range(3):
        mixed = [*events, *random.sample(events, 2)]
        random.shuffle(mixed)
        # A channel must be declared before anything happens in it.
        mixed.insert(0, random.choice([one for one in events if "kind" in one]))
        late_audience, late_allowed = outcome(mixed)
        assert late_audience == audience, mixed
        assert late_allowed <= allowed, mixed


@for_seeds(100)
def test_times_in_order_and_retries_change_nothing(outcome, seed):
    random = Random(seed)
    untimed = a_history(random)
    events = [event | at(minute) for minute, event in enumerate(untimed)]
    retried = [one for end, event in enumerate(events, 1) for one in (event, random.choice(events[:end]))]
    assert outcome(untimed) == outcome(events) == outcome(retried), retried


@for_seeds(100)
def test_joins_and_messages_in_any_order_give_the_same(outcome, seed):
    """With visible history a joiner reads the past, so their order is of no account."""
    random = Random(seed)
    happenings = [join("li"), join("kate"), room("maya tom li kate"), say(), say(OTHER, "n")]
    random.shuffle(happenings)
    first, *rest = (event | at(minute) for minute, event in enumerate([TEAM, *happenings]))
    assert outcome([first, *random.sample(rest, len(rest))]) == outcome([first, *rest])


@for_seeds(200)
def test_a_wrong_clock_lets_no_more_be_said(outcome, seed):
    random = Random(seed)
    history = a_history(random)
    audience, allowed = outcome([event | at(minute) for minute, event in enumerate(history)])
    for off in (-YEAR, YEAR):
        wrong = random.randrange(len(history))
        events = [event | at(minute, off * (minute == wrong)) for minute, event in enumerate(history)]
        wrong_audience, wrong_allowed = outcome(events)
        assert wrong_audience >= audience, events
        assert wrong_allowed <= allowed, events
