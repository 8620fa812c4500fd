import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startLlama, startOllama } from "../../scripts/rig/model-servers.mjs";
import { record, replay, storedBytes } from "../core/net/support";
import { load } from "../support/inspect";

const properties = { city: { type: "string" }, days: { type: "integer" } };
const weather = { name: "get_weather", parameters: { type: "object", properties, required: ["city"] } };
const question = { role: "user", content: "Weather in Zürich and Tokyo?" };

const LOOPS = {
  async chat(client) {
    const request = { model: "scripted", tools: [{ type: "function", function: weather }] };
    const ask = (messages) => client.chat.completions.stream({ ...request, messages }).finalMessage();
    const first = await ask([question]);
    const results = first.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "18°C" }));
    return (await ask([question, first, ...results])).content;
  },

  async responses(client) {
    const ask = async (input) => {
      const request = { model: "scripted", tools: [{ type: "function", ...weather }], input, stream: true };
      let output;
      for await (const event of await client.responses.create(request)) output = event.response?.output;
      return output;
    };
    const first = await ask([question]);
    const results = first.flatMap(({ call_id }) =>
      call_id ? [{ type: "function_call_output", call_id, output: "18°C" }] : [],
    );
    return (await ask([question, ...first, ...results])).at(-1).content[0].text;
  },
};

/** Runs a loop with the official SDK. Gives its last words, and the bytes of each answer. */
async function run(loop, baseURL) {
  const bodies = [];
  const client = new OpenAI({
    baseURL,
    apiKey: "sk-not-for-the-trace-0123456789",
    maxRetries: 0,
    async fetch(url, options) {
      const response = await fetch(url, options);
      bodies.push(response.clone().arrayBuffer().then(Buffer.from));
      return response;
    },
  });
  return { words: (await LOOPS[loop](client)).trim(), bodies: await Promise.all(bodies) };
}

describe.each([
  ["llama.cpp", startLlama],
  ["Ollama", startOllama],
])("recording %s", (_, start) => {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.stop());

  it.each(Object.keys(LOOPS))("passes a two-turn %s tool loop, and replays the same bytes", async (loop) => {
    const recorder = await record(server.url);
    const live = await run(loop, recorder.url);
    expect(live.words).toBe("It is 18°C in Zürich today.");

    const file = await recorder.stop();
    const trace = await load(file);
    expect(file).not.toContain("sk-not");
    expect(recorder.problems).toEqual([]);
    expect(trace.exchanges.map(({ turn }) => `${turn.conversation}.${turn.number}`)).toEqual(["1.1", "1.2"]);
    expect(await Promise.all(trace.exchanges.map(storedBytes))).toEqual(live.bodies);
    // The SDK's chat helper keeps only the last delta of a field that it does not know.
    expect(trace.exchanges[1].turn.changes.map(({ kind }) => kind)).toEqual(
      loop === "chat" ? ["reasoning-altered"] : [],
    );

    expect(await run(loop, await replay(trace))).toEqual(live);
  });
});
