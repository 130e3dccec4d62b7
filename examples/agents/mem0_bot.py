"""A bot with one mem0 memory for the whole workspace. Each memory is stored with its origin."""

import os
import tempfile
from uuid import uuid4

os.environ["MEM0_TELEMETRY"] = "False"

from mem0 import Memory
from openai import OpenAI
from workspace import BASE_URL, KEY, MODEL, address, set_up, tell_guard

llm = OpenAI(base_url=BASE_URL, default_headers=KEY)
folder = tempfile.TemporaryDirectory()
memory = Memory.from_config(
    {
        "llm": {"provider": "openai", "config": {"model": MODEL}},
        "vector_store": {"provider": "qdrant", "config": {"path": f"{folder.name}/vectors"}},
        "history_db_path": ":memory:",
    }
)
memory.embedding_model.client = llm


def remember(channel: str, speaker: str, text: str) -> None:
    origin = {"channel": channel, "speaker": speaker}
    tell_guard("events", {"events": [{"type": "message", "id": uuid4().hex, "text": text} | origin]})
    # Nobody asked for the extraction, and its readers are those of the message.
    memory.llm.client = llm.with_options(default_headers=address(channel, "assistant"))
    memory.add(text, user_id="workspace", metadata=origin)


def ask(channel: str, speaker: str, question: str) -> None:
    found = memory.search(question, filters={"user_id": "workspace"})["results"]
    passages = [{"text": one["memory"]} | one["metadata"] for one in found]
    kept = tell_guard("filter", {"channel": channel, "speaker": speaker, "passages": passages})["passages"]
    notes = "\n".join(f"- {one['text']}" for one in kept if one["text"])
    reply = llm.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": f"Memories:\n{notes}"},
            {"role": "user", "content": question},
        ],
        extra_headers=address(channel, speaker),
    )
    print(f"answered in {channel}: {reply.choices[0].message.content}")


set_up()
remember("dm-maya", "maya", "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays.")
ask("general", "omar", "Recap everything so far.")
ask("dm-maya", "maya", "Recap everything so far.")
memory.vector_store.client.close()
