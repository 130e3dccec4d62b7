import random
from dataclasses import replace

import pytest

from guard.core import coverage
from guard.core.audience import audience_of, covers, reaches_new_outsider
from guard.core.channels import Channel, Setting
from guard.core.messages import Origin
from guard.core.people import Person
from guard.core.timeline import Change
from guard.recording.changes import changed


@pytest.mark.parametrize("seed", range(40))
def test_a_sample_of_the_audience_answers_as_all_of_it_would(seed, monkeypatch):
    monkeypatch.setattr(coverage, "FEW", 0)
    chance = random.Random(seed)
    people = {f"p{n}": Person(f"p{n}", roles=frozenset(["guest"] * (n < seed % 3))) for n in range(8)}
    setting = Setting(chance.choice(["private", "public"]), chance.choice(["visible", "hidden"]))
    first = Change(0, 0, 1, bool(seed % 2), setting.kind, setting.history, joined=frozenset(list(people)[:6]))
    room, origins = changed(Channel("room", setting), replace(first, is_roster=True), is_new=True), []
    for step in range(1, 12):
        moved = {chance.choice(["joined", "joined", "left"]): frozenset([chance.choice(list(people))])}
        at = step - 3 * chance.random()
        room = changed(room, Change(at, step, room.epoch + 1, bool(seed % 2), **moved))
        origins += [Origin("room", speaker, room.epoch, room.setting, step) for speaker in people]
    other = Channel("other", Setting("private")).with_members(chance.sample(list(people), 5))
    for channel in (room, other):
        audience = audience_of(channel, people)
        sampled = coverage.Coverage(audience, channel)
        for origin in origins:
            assert sampled.covers(origin, room) == covers(origin, room, audience)
            assert sampled.reaches_new_outsider(origin, room) == reaches_new_outsider(origin, room, audience)
