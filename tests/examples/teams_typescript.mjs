// Runs the built example with every address that the SDK knows pointed at the stand-in.

import { createServer } from "node:http";
import { createRequire } from "node:module";

import { createBot } from "../../examples/teams_typescript/dist/bot.js";

const require = createRequire(new URL("../../examples/teams_typescript/", import.meta.url));
const { PUBLIC, withOverrides } = require("@microsoft/teams.api");
const { ExpressAdapter } = require("@microsoft/teams.apps");

const { url, clientId, tenantId, token } = JSON.parse(process.argv[2]);
const overrides = { openIdMetadataUrl: `${url}/openidconfiguration`, loginEndpoint: `${url}/login`, tokenServiceUrl: url };
const server = createServer();
const app = createBot({
  clientId,
  tenantId,
  token: () => token,
  cloud: withOverrides(PUBLIC, overrides),
  serviceUrl: url,
  httpServerAdapter: new ExpressAdapter(server),
});
await app.initialize();
server.listen(0, "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
