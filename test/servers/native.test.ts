import Anthropic from "@anthropic-ai/sdk";
import { Ollama } from "ollama";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startLlama, startOllama } from "../../scripts/rig/model-servers.mjs";
import { nextRequest } from "../../src/core/conversation/next-request";
import { Inspection } from "../../src/core/inspection";
import { findingsOf } from "../../src/core/rules/findings";
import { LiveTrace } from "../../src/core/trace/live";
import { send } from "../../src/node/send";
import { contentOf, record, replay } from "../core/net/support";
import { load } from "../support/inspect";

const schema = {
  type: "object",
  properties: { city: { type: "string" }, days: { type: "integer" } },
  required: ["city"],
};
const question = { role: "user", content: "Weather in Zürich and Tokyo?" };
const REQUESTS = {
  messages: {
    model: "scripted",
    max_tokens: 200,
    stream: true,
    messages: [question],
    tools: [{ name: "get_weather", input_schema: schema }],
  },
  ollama: {
    model: "scripted",
    stream: true,
    messages: [question],
    tools: [{ type: "function", function: { name: "get_weather", parameters: schema } }],
  },
};
const ANSWER = "It is 18°C in Zürich today.";

/** A tool loop with the maker's own client. Each gives the last text. */
const LOOPS = {
  async messages(baseURL, fetch) {
    const client = new Anthropic({ baseURL, fetch, apiKey: "sk-not-for-the-trace-0123456789", maxRetries: 0 });
    const ask = (messages) => client.messages.stream({ ...REQUESTS.messages, messages }).finalMessage();
    const { content } = await ask([question]);
    const results = content.flatMap(({ id }) =>
      id ? [{ type: "tool_result", tool_use_id: id, content: "18°C" }] : [],
    );
    return (await ask([question, { role: "assistant", content }, { role: "user", content: results }])).content.at(-1)
      .text;
  },
  async ollama(host, fetch) {
    const ask = async (messages) => {
      const whole = { role: "assistant", content: "", thinking: "", tool_calls: [] };
      for await (const { message } of await new Ollama({ host, fetch }).chat({ ...REQUESTS.ollama, messages })) {
        whole.content += message.content;
        whole.thinking += message.thinking ?? "";
        whole.tool_calls.push(...(message.tool_calls ?? []));
      }
      return whole;
    };
    const first = await ask([question]);
    return (await ask([question, first, ...first.tool_calls.map(() => ({ role: "tool", content: "18°C" }))])).content;
  },
};

async function run(api, url) {
  // Without an address, each client would use its maker's default.
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+/);
  const bodies = [];
  const words = await LOOPS[api](url, async (...request) => {
    const response = await fetch(...request);
    bodies.push(response.clone().text());
    return response;
  });
  return { words: words.trim(), bodies: await Promise.all(bodies) };
}

describe.each([
  ["llama.cpp", startLlama, { messages: ["messages/block-overlap", "messages/missing-field"] }],
  ["Ollama", startOllama, { messages: [], ollama: [] }],
])("%s", (_, start, faults) => {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.stop());

  it.each(Object.keys(faults))(
    "records a %s loop of the real client, finds its faults, and replays it",
    async (api) => {
      const recorder = await record(server.url);
      const live = await run(api, recorder.url);
      const trace = await load(await recorder.stop());
      expect(live.words).toBe(ANSWER);
      expect(trace.exchanges).toMatchObject([1, 2].map((number) => ({ api: { id: api }, turn: { number } })));
      expect(
        findingsOf(trace.exchanges[0])
          .map(({ rule }) => rule.id)
          .sort(),
      ).toEqual(faults[api]);
      expect(await run(api, await replay(trace))).toEqual(live);
    },
  );

  it.each(Object.keys(faults))("answers the calls of a %s response, and the server goes on", async (api) => {
    const inspection = new Inspection();
    const trace = new LiveTrace(inspection);
    const ask = async (body) => inspection.store.get(await send({ endpoint: { url: server.url, api }, body }, trace));
    const second = await ask(await nextRequest(await ask(JSON.stringify(REQUESTS[api])), ["18°C", "25°C"]));
    expect(contentOf(second).trim()).toBe(ANSWER);
    expect(second.turn).toMatchObject({ number: 2, changes: [] });
  });
});
