// Starts a fresh Bolt app for each line of JSON on stdin, and stops the one before. Starting Node is slow.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../../examples/slack_gateway/", import.meta.url));
const { App } = require("@slack/bolt");
const { OpenAI } = require("openai");

const ignore = () => {};
const logger = { debug: ignore, info: ignore, warn: ignore, setLevel: ignore, setName: ignore };
Object.assign(logger, { getLevel: () => "error", error: (...details) => console.error(...details) });

function create({ gateway, token, signingSecret, appToken }) {
  const clientOptions = { slackApiUrl: `${gateway}/api/`, retryConfig: { retries: 0 } };
  const app = new App({ token, signingSecret, appToken, socketMode: Boolean(appToken), clientOptions, logger });
  const llm = new OpenAI({ baseURL: `${gateway}/v1`, apiKey: "k", maxRetries: 0 });
  const memory = [];

  app.message(async ({ message, say }) => {
    if (!message.text) return;
    const messages = [
      { role: "system", content: memory.join("\n") },
      { role: "user", content: message.text },
    ];
    memory.push(`<@${message.user}>: ${message.text}`);
    if (message.channel_type === "im" || message.text.includes("<@U0BOT>")) {
      await say((await llm.chat.completions.create({ model: "m", messages })).choices[0].message.content);
    }
  });

  // Repeats all it remembers, in the way that the command's text names.
  app.command("/do", async ({ command, ack, respond, client }) => {
    const text = memory.join("\n");
    const blocks = [{ type: "section", text: { type: "mrkdwn", text } }];
    const channel = command.channel_id;
    if (["ephemeral", "in_channel"].includes(command.text)) {
      await ack({ text, response_type: command.text });
      return respond({ text, response_type: command.text });
    }
    if (command.text === "plain") return ack(text);
    await ack();
    if (command.text === "modal") {
      await client.views.open({ trigger_id: command.trigger_id, view: { type: "modal", blocks } });
    } else if (command.text === "upload") {
      await client.filesUploadV2({ channel_id: channel, filename: "notes.txt", content: text });
    } else if (command.text === "stream") {
      const stream = client.chatStream({ channel, thread_ts: "1.2", buffer_size: 1 });
      for (const piece of text.match(/.{1,7}/gs)) await stream.append({ markdown_text: piece });
      await stream.stop();
    }
  });

  app.view("form", async ({ ack, view, client }) => {
    const typed = view.state.values.reason.text.value;
    await ack();
    await client.chat.postMessage({ channel: "team", text: typed });
  });
  return app;
}

let app;
for await (const line of createInterface({ input: process.stdin })) {
  const stopping = app?.stop();
  app?.server?.closeAllConnections();
  await stopping;
  const settings = JSON.parse(line);
  app = settings && create(settings);
  if (app) {
    const started = await app.start({ host: "127.0.0.1", port: settings.port });
    if (!settings.appToken) app.server = started;
  }
  console.log("done");
}
process.exit();
