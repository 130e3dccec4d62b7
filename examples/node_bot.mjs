// A bot in another language needs only the events route and two headers. Node 18 or later; no packages.

const { GUARD_URL, GUARD_API_KEY, OPENAI_API_KEY = "none", MODEL } = process.env;
const memory = [];

async function post(path, body, headers = {}) {
  const response = await fetch(GUARD_URL + path, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(GUARD_API_KEY && { "X-Guard-Key": GUARD_API_KEY }),
      ...headers,
    },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

const record = (...events) => post("/guard/v1/events", { events });

// The guard hears of a message before the bot remembers it.
async function hear(id, channel, speaker, text) {
  await record({ type: "message", id, channel, speaker, text });
  memory.push(`${speaker}: ${text}`);
}

async function answer(channel, speaker, question) {
  const messages = [
    { role: "system", content: memory.join("\n") },
    { role: "user", content: question },
  ];
  const completion = await post(
    "/v1/chat/completions",
    { model: MODEL, messages },
    { Authorization: `Bearer ${OPENAI_API_KEY}`, "X-Guard-Channel": channel, "X-Guard-Speaker": speaker },
  );
  return completion.choices[0].message.content;
}

await record(
  { type: "person", id: "maya", name: "Maya Okafor" },
  { type: "person", id: "tom", name: "Tom Ito" },
  { type: "channel", id: "dm-maya", kind: "dm", members: ["maya"] },
  { type: "channel", id: "team", kind: "private", members: ["maya", "tom"] },
);
await hear("1", "dm-maya", "maya", "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays.");
console.log(await answer("team", "tom", "When can we all meet?"));
