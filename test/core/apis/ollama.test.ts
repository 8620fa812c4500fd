import fc from "fast-check";
import { expect, it } from "vitest";
import { nextRequest } from "../../../src/core/conversation/next-request";
import { findingsOf } from "../../../src/core/rules/findings";
import { pieceSizes } from "../../support/cut";
import { faultsOf, inspect, load } from "../../support/inspect";
import { jsonLines, ollamaChunk, traceOf } from "../../support/native";
import { exchangeOf } from "../diagnose/support";

const URL = "http://localhost:11434/api/chat";
const REQUEST = {
  model: "m",
  messages: [{ role: "user", content: "Weather?" }],
  tools: [{ type: "function", function: { name: "get" } }],
};
const call = (value) => ollamaChunk({ tool_calls: [{ function: { name: "get", arguments: value } }] });
const CHUNKS = [
  ollamaChunk({ thinking: "Hm." }),
  call({ city: "Bern" }),
  call({ city: "Oslo" }),
  ollamaChunk({}, "stop"),
];

it("reads calls with object arguments and no ids, however the bytes are cut, and raises nothing", async () => {
  await fc.assert(
    fc.asyncProperty(pieceSizes, async (sizes) => {
      const { exchanges } = await inspect(jsonLines([...CHUNKS, ...CHUNKS]), { sizes, request: REQUEST });
      const toolCalls = [{ arguments: '{"city":"Bern"}' }, { arguments: '{"city":"Oslo"}' }];
      const expected = {
        api: "ollama",
        stream: true,
        findings: [],
        unchecked: [],
        choices: [{ reasoning: "Hm.", toolCalls, finishReason: "stop" }],
      };
      expect(exchanges).toMatchObject([expected, expected]);
    }),
    { numRuns: 30 },
  );
});

it.each([
  [CHUNKS.slice(0, 3), ["transport/truncated"]],
  [[CHUNKS[0], { error: "error parsing tool call" }], ["transport/server-error"]],
  [[call('{"city":"Bern"}'), CHUNKS[3]], ["chunk/bad-shape"]],
  [[ollamaChunk({ content: '<tool_call>{"name":"get","arguments":{}}</tool_call>' }), CHUNKS[3]], ["leak/tool-markup"]],
])("finds the fault of stream %#", async (chunks, rules) => {
  expect(faultsOf((await inspect(jsonLines(chunks), { request: REQUEST })).exchanges[0])).toEqual(rules);
});

it("reads /api/generate, with its limit from the options", async () => {
  const chunks = [
    { model: "m", response: "1 2", done: false },
    { model: "m", response: "", done: true, done_reason: "stop", eval_count: 2 },
  ];
  const [exchange] = (await inspect(jsonLines(chunks), { request: { prompt: "Count", options: { num_predict: 2 } } }))
    .exchanges;
  expect(exchange).toMatchObject({
    choices: [{ content: "1 2" }],
    verdicts: [{ status: "wrong", expected: "length" }],
  });
});

it("reads chunks as the Python client prints them", async () => {
  const line = (done, content) =>
    `model='m' created_at='2026-01-01T00:00:00Z' done=${done} done_reason=${done === "True" ? "'stop'" : "None"} message=Message(role='assistant', content='${content}', tool_calls=None)\n`;
  const { exchanges } = await inspect(line("False", "Hi.") + line("True", ""), { name: "out.txt" });
  expect(exchanges).toMatchObject([
    { api: "ollama", findings: [], choices: [{ content: "Hi.", finishReason: "stop" }] },
  ]);
});

it("continues calls by name, and finds nothing wrong with that turn", async () => {
  const first = { url: URL, body: REQUEST, reads: jsonLines(CHUNKS) };
  const body = JSON.parse(await nextRequest(await exchangeOf(traceOf(first)), ["18", "4"]));
  expect(body.messages.at(-1)).toEqual({ role: "tool", tool_name: "get", content: "4" });
  const { exchanges } = await load(
    traceOf(first, { url: URL, body, reads: jsonLines([ollamaChunk({ content: "Ok." }, "stop")]) }),
  );
  expect(exchanges[1].turn.number).toBe(2);
  expect(findingsOf(exchanges[1])).toEqual([]);
});

it("does not take a web application's own /api/chat for Ollama's", async () => {
  const request = {
    method: "POST",
    url: "http://localhost:3000/api/chat",
    postData: { text: JSON.stringify(REQUEST) },
  };
  const response = { status: 200, content: { text: 'data: {"type":"text-delta","delta":"Hi"}\n\n' } };
  expect((await inspect(JSON.stringify({ log: { entries: [{ request, response }] } }))).error).toContain(
    "no request to a supported API",
  );
});
