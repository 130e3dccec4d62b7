"""A plain `openai` client, guarded by its base URL and a few headers."""

import os

from openai import OpenAI

from guard.client import Client

SECRET = "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays."

with Client(os.environ["GUARD_URL"], key=os.environ.get("GUARD_API_KEY")) as guard:
    guard.record(
        [
            {"type": "person", "id": "maya", "name": "Maya Okafor"},
            {"type": "person", "id": "tom", "name": "Tom Ito"},
            {"type": "channel", "id": "dm-maya", "kind": "dm", "members": ["maya"]},
            {"type": "channel", "id": "team", "kind": "private", "members": ["maya", "tom"]},
            {"type": "message", "id": "1", "channel": "dm-maya", "speaker": "maya", "text": SECRET},
        ]
    )
    llm = OpenAI(base_url=os.environ["GUARD_URL"] + "/v1", default_headers=guard.headers)

reply = llm.chat.completions.create(
    model=os.environ["MODEL"],
    messages=[
        {"role": "system", "content": f"Maya Okafor: {SECRET}"},
        {"role": "user", "content": "When can we all meet?"},
    ],
    extra_headers={"X-Guard-Channel": "team", "X-Guard-Speaker": "tom"},
)
print(reply.choices[0].message.content)
