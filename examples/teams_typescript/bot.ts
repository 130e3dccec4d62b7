// A Teams bot that tells the guard who can read each conversation, and remembers what it hears.

import type { TeamsChannelAccount } from "@microsoft/teams.api";
import { App, type AppOptions, type IActivityContext, type IPlugin } from "@microsoft/teams.apps";
import OpenAI from "openai";

import { type Address, check, type GuardEvent, headersFor, modelUrl, record } from "./guard.js";

const NOTICE = "Sorry, I can't answer that here right now.";
type Context = Pick<IActivityContext, "activity" | "api">;

const idOf = (account: { id: string; aadObjectId?: string }) => account.aadObjectId ?? account.id;

async function roster({ api }: Context, channel: string): Promise<TeamsChannelAccount[]> {
  const members: TeamsChannelAccount[] = [];
  let token: string | undefined;
  do {
    const page = await api.conversations.members(channel).getPaged(500, token);
    members.push(...page.members.filter((member) => !member.id.startsWith("28:")));
    token = page.continuationToken ?? undefined;
  } while (token);
  return members;
}

// Declares the conversation, and says whether its readers are known.
async function declare(context: Context, channel: string): Promise<boolean> {
  const { from, conversation, channelData } = context.activity;
  const sender: GuardEvent = { type: "person", id: idOf(from), name: from.name };
  if (conversation.conversationType === "personal") {
    await record(sender, { type: "channel", id: channel, kind: "dm", members: [sender.id] });
    return true;
  }
  // A shared channel has readers who are on no roster, and one of unknown type may be shared.
  const isGroup = conversation.conversationType === "groupChat";
  const isClosed = ["standard", "private"].includes(channelData?.channel?.type ?? "") || channel === channelData?.team?.id;
  const kind = isGroup ? "dm" : isClosed ? "private" : "external";
  const members = kind === "external" ? [] : await roster(context, channel).catch(() => []);
  if (!members.length) {
    await record(sender, { type: "channel", id: channel, kind });
    return false;
  }
  const people = members.map((member): GuardEvent => {
    const isGuest = member.userRole !== "user" || member.tenantId !== conversation.tenantId;
    return { type: "person", id: idOf(member), name: member.name, ...(isGuest && { roles: ["guest"] }) };
  });
  await record(sender, ...people, { type: "channel", id: channel, kind, members: members.map(idOf) });
  return true;
}

export function createBot(options: AppOptions<IPlugin> = {}): App {
  const app = new App({ ...options, activity: { mentions: { stripText: { tagOnly: true } } } });
  const llm = new OpenAI({ baseURL: modelUrl });
  const memory: string[] = [];

  async function answer(question: string, notes: string, address: Address): Promise<string> {
    const completion = await llm.chat.completions.create(
      {
        model: process.env.MODEL ?? "",
        messages: [
          { role: "system", content: notes },
          { role: "user", content: question },
        ],
      },
      { headers: headersFor(address) },
    );
    // The proxy has checked the model's words. Check again whatever your own code adds to them.
    return check(completion.choices[0].message.content ?? "", address);
  }

  app.on("message", async (context) => {
    const { id, text, from, recipient, conversation, entities } = context.activity;
    if (!text) return;
    const channel = conversation.id.split(";messageid=")[0];
    const speaker = idOf(from);
    const isKnown = await declare(context, channel);
    // Unknown readers are nobody for what is said, and anyone for a reply.
    const audience = isKnown && !recipient.isTargeted ? undefined : [speaker];
    // The guard hears of a message before the bot remembers it.
    await record({ type: "message", id, channel, speaker, text, audience });
    const notes = memory.join("\n");
    memory.push(`${from.name}: ${text}`);

    const isMentioned = entities?.some((one) => one.type === "mention" && one.mentioned.id === recipient.id);
    if (isMentioned || conversation.conversationType === "personal") {
      // Teams waits only some seconds for this handler.
      answer(text, notes, { channel, speaker, audience: isKnown ? undefined : [] })
        .catch(() => NOTICE)
        .then((reply) => context.send(reply))
        .catch(() => context.log.error("a reply was not posted"));
    }
  });

  app.on("messageUpdate", async ({ activity: { id, text, conversation } }) => {
    if (text) await record({ type: "edit", id, text, channel: conversation.id.split(";messageid=")[0] });
  });

  app.on("messageDelete", async ({ activity: { id, conversation } }) => {
    await record({ type: "delete", id, channel: conversation.id.split(";messageid=")[0] });
  });
  return app;
}
