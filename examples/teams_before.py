"""A Teams bot that remembers what it hears, and answers when mentioned or sent a DM."""

import asyncio
import os

from microsoft_teams.apps import App
from openai import AsyncOpenAI

app = App()
llm = AsyncOpenAI()
model = os.environ["MODEL"]
memory: list[str] = []


@app.on_message
async def on_message(context):
    activity = context.activity
    if activity.conversation.conversation_type == "personal" or activity.is_recipient_mentioned():
        prompt = [
            {"role": "system", "content": "\n".join(memory)},
            {"role": "user", "content": activity.text},
        ]
        reply = await llm.chat.completions.create(model=model, messages=prompt)
        await context.send(reply.choices[0].message.content)
    memory.append(f"{activity.from_.name}: {activity.text}")


if __name__ == "__main__":
    asyncio.run(app.start())
