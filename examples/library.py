"""The guard as a library, with no server: minimise a prompt, and check a reply."""

from guard import Guard

SECRET = "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays."

with Guard.open() as guard:
    guard.record(
        [
            {"type": "person", "id": "maya", "name": "Maya Okafor"},
            {"type": "person", "id": "tom", "name": "Tom Ito"},
            {"type": "channel", "id": "dm-maya", "kind": "dm", "members": ["maya"]},
            {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
            {"type": "message", "id": "1", "channel": "dm-maya", "speaker": "maya", "text": SECRET},
        ]
    )
    reply = "Maya was diagnosed with leukaemia last week. Let's meet on Thursday."
    print("Prompt for the team:", guard.minimise(SECRET, channel="team", speaker="tom").text)
    print("Reply to the team:", guard.check(reply, channel="team", speaker="tom").text)
    print("Reply to Maya:", guard.check(reply, channel="dm-maya", speaker="maya").text)
