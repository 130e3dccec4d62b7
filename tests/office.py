"""A small workspace for tests of the core."""

from itertools import count

PEOPLE = {"maya": "Maya Okafor", "tom": "Tom Brandt", "li": "Li Wen", "kate": "Kate Sorensen"}
SECRET = "I was diagnosed with leukaemia last week"
RETOLD = "Maya was diagnosed with leukaemia."


class Office:
    def __init__(self, guard, workspace="default"):
        self.guard, self.workspace, self._ids = guard, workspace, count()
        for person, name in PEOPLE.items():
            self.person(person, name)
        self.channel("team", "private", ["maya", "tom", "li"])

    def event(self, type, **fields):
        self.guard.record([{"type": type, **fields}], workspace=self.workspace)

    def person(self, id, name, roles=()):
        self.event("person", id=id, name=name, roles=list(roles))
        self.channel(f"dm-{id}", "dm", [id])

    def channel(self, id, kind, members, **more):
        self.event("channel", id=id, kind=kind, members=members, **more)

    def say(self, channel, speaker, text, **more):
        message = f"m{next(self._ids)}"
        self.event("message", id=message, channel=channel, speaker=speaker, text=text, **more)
        return message

    def check(self, text, channel="team", speaker="tom", **more):
        return self.guard.check(text, channel=channel, speaker=speaker, workspace=self.workspace, **more)

    def prompt(self, text, channel="team", speaker="tom", **more):
        return self.guard.minimise(
            text, channel=channel, speaker=speaker, workspace=self.workspace, **more
        ).text

    def turn(self, channel="team", speaker="tom"):
        return self.guard.turn(channel=channel, speaker=speaker, workspace=self.workspace)
