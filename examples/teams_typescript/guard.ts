// The guard's routes, typed by the file that `npm run generate` makes from its /openapi.json.

import createClient from "openapi-fetch";

import type { components, paths } from "./guard-api.js";

type Schemas = components["schemas"];
export type GuardEvent = Schemas["PersonEvent" | "ChannelEvent" | "MessageEvent" | "EditEvent" | "DeleteEvent"];
// An empty audience means anyone. Without one, the readers are the channel's.
export type Address = { channel: string; speaker: string; audience?: string[] };

const { GUARD_URL = "http://127.0.0.1:8000", GUARD_API_KEY } = process.env;
const key: Record<string, string> = GUARD_API_KEY ? { "X-Guard-Key": GUARD_API_KEY } : {};
const client = createClient<paths>({ baseUrl: GUARD_URL, headers: key });

export const modelUrl = `${GUARD_URL}/v1`;

export async function record(...events: GuardEvent[]): Promise<void> {
  const { error, response } = await client.POST("/guard/v1/events", { body: { events } });
  // Teams also reports changes to messages that are older than the guard.
  if (!response.ok && error?.error?.code !== "unknown_message") throw new Error(`events: ${response.status}`);
}

export async function check(text: string, address: Address): Promise<string> {
  const { data, response } = await client.POST("/guard/v1/check", { body: { text, ...address } });
  if (!data) throw new Error(`check: ${response.status}`);
  return data.text;
}

export function headersFor({ channel, speaker, audience }: Address): Record<string, string> {
  const only: Record<string, string> = audience ? { "X-Guard-Audience": audience.join(",") || "," } : {};
  return { ...key, ...only, "X-Guard-Channel": channel, "X-Guard-Speaker": speaker };
}
