"""A Bolt bot that remembers what it hears, and answers when mentioned or sent a DM."""

import os

from openai import OpenAI
from slack_bolt import App

from guard.chat.slack import SlackGuard

app = App()
guard = SlackGuard(app, os.environ["GUARD_URL"], key=os.environ.get("GUARD_API_KEY"))
llm = guard.llm(OpenAI())
model = os.environ["MODEL"]
memory: list[str] = []


@app.event("message")
def on_message(event, context, say):
    text = event.get("text", "")
    if event.get("channel_type") == "im" or f"<@{context.bot_user_id}>" in text:
        prompt = [{"role": "system", "content": "\n".join(memory)}, {"role": "user", "content": text}]
        reply = llm.chat.completions.create(model=model, messages=prompt)
        say(reply.choices[0].message.content)
    memory.append(f"<@{event.get('user')}>: {text}")


if __name__ == "__main__":
    app.start(port=3000)
