// A real OpenID Connect provider on loopback. Its own development pages take any password.
// It prints its address, and then reads the console's from standard input.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import Provider from "oidc-provider";

const accounts = {
  ana: { name: "Ana Ruiz", email: "ana@example.org", email_verified: true, groups: ["privacy"] },
  vic: { name: "Vic Lund", email: "vic@example.org", email_verified: true },
  mal: { name: "Mal Grey", email: "vic@example.org", email_verified: false, groups: ["sales"] },
};

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
console.log(issuer);
const [guard] = await once(createInterface({ input: process.stdin }), "line");

const provider = new Provider(issuer, {
  clients: [{ client_id: "guard", client_secret: "client-secret", redirect_uris: [`${guard}/console/signed-in`] }],
  claims: { email: ["email", "email_verified"], profile: ["name", "groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});
// Its pages would fetch a font from another host.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
});
server.on("request", provider.callback());
console.log("ready");
