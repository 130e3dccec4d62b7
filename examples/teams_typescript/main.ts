import { createBot } from "./bot.js";

// The SDK reads CLIENT_ID, CLIENT_SECRET and TENANT_ID.
await createBot().start(process.env.PORT ?? 3978);
