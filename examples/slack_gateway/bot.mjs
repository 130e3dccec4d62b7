// An ordinary Bolt bot that remembers what it hears. It knows nothing of the guard: see docs/gateway.md.

import { App } from "@slack/bolt";
import OpenAI from "openai";

const { SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET, SLACK_APP_TOKEN, MODEL, HOST, PORT = 3000 } = process.env;

// Bolt reads SLACK_API_URL by itself, and the model's client reads OPENAI_BASE_URL.
const app = new App({
  token: SLACK_BOT_TOKEN,
  signingSecret: SLACK_SIGNING_SECRET,
  appToken: SLACK_APP_TOKEN,
  socketMode: Boolean(SLACK_APP_TOKEN),
});
const llm = new OpenAI();
const memory = [];

app.message(async ({ message, context, say }) => {
  if (!message.text) return;
  const notes = memory.join("\n");
  memory.push(`<@${message.user}>: ${message.text}`);
  if (message.channel_type === "im" || message.text.includes(`<@${context.botUserId}>`)) {
    const messages = [
      { role: "system", content: notes },
      { role: "user", content: message.text },
    ];
    const completion = await llm.chat.completions.create({ model: MODEL, messages });
    await say(completion.choices[0].message.content);
  }
});

await app.start({ host: HOST ?? "127.0.0.1", port: Number(PORT) });
console.log("The bot is running");
