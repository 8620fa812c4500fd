import { expect, it } from "vitest";
import { inspect } from "../../../support/inspect";

const typed = (value) =>
  Array.isArray(value)
    ? { arrayValue: { values: value.map(typed) } }
    : typeof value === "number"
      ? { intValue: String(value) }
      : { stringValue: value };
const span = (attributes) => ({
  attributes: Object.entries(attributes).map(([key, value]) => ({ key, value: typed(value) })),
});
const exported = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans: spans.map(span) }] }] });

const parts = [
  { type: "text", content: "Looking." },
  { type: "tool_call", id: "c1", name: "f", arguments: { a: 1 } },
];
const GEN_AI = {
  "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts }]),
  "gen_ai.response.finish_reasons": ["tool_call"],
  "gen_ai.usage.input_tokens": 5,
  "gen_ai.usage.output_tokens": 9,
};
const OPEN_INFERENCE = {
  "llm.output_messages.0.message.content": "Looking.",
  "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c1",
  "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "f",
  "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"a":1}',
  "llm.finish_reason": "tool_calls",
  "llm.token_count.prompt": 5,
  "llm.token_count.completion": 9,
};
const EXPECTED = {
  usage: { prompt_tokens: 5, completion_tokens: 9 },
  choices: [
    { content: "Looking.", toolCalls: [{ id: "c1", name: "f", arguments: '{"a":1}' }], finishReason: "tool_calls" },
  ],
  findings: [],
};

it.each([[[1]], [[7, 64]]])("reads both conventions from OTLP, in pieces of %j", async (sizes) => {
  const document = JSON.stringify(exported(GEN_AI, { "http.method": "GET" }, OPEN_INFERENCE), null, 2);
  const lines = [GEN_AI, OPEN_INFERENCE].map((each) => JSON.stringify(exported(each))).join("\n");
  for (const text of [document, lines])
    expect((await inspect(text, { sizes })).exchanges).toMatchObject([EXPECTED, EXPECTED]);
});

it("keeps the exports before one that is cut off, and does not pass", async () => {
  const line = JSON.stringify(exported(GEN_AI));
  const { exchanges, error } = await inspect(`${line}\n${line.slice(0, 80)}`);
  expect([exchanges.length, error]).toEqual([1, expect.stringContaining("truncated")]);
});

it.each([
  ["in a fence", `\`\`\`json\n${JSON.stringify(exported(GEN_AI), null, 2)}\n\`\`\`\n`],
  ["in an array", JSON.stringify([exported(GEN_AI)], null, 2)],
  ["from Tempo", JSON.stringify({ batches: exported(GEN_AI).resourceSpans })],
  [
    "from a console exporter",
    [{ name: "a", attributes: {} }, { attributes: OPEN_INFERENCE }]
      .map((each) => JSON.stringify(each, null, 4))
      .join("\n"),
  ],
  [
    "from Jaeger, with its keys sorted",
    JSON.stringify({
      total: 0,
      data: [{ spans: [{ tags: Object.entries(GEN_AI).map(([key, value]) => ({ key, value })) }], traceID: "a" }],
    }),
  ],
])("reads spans %s", async (_, text) => {
  expect((await inspect(text)).exchanges).toMatchObject([EXPECTED]);
});

const ANSWERED = { object: "chat.completion", choices: [{ index: 0, message: { role: "assistant", content: "Hi." } }] };
const TAPPED = {
  request: { body: { messages: [{ role: "user", content: "Hello" }] }, method: "POST", path: "/v1/chat/completions" },
  response: { body: ANSWERED, status: 200 },
  turn: 1,
};

it.each([
  ["with sorted keys", JSON.stringify(TAPPED)],
  ["in an array", JSON.stringify([TAPPED], null, 2)],
  ["in a fence", `\`\`\`json\n${JSON.stringify(TAPPED)}\n\`\`\`\n`],
])("reads a claude-tap record %s", async (_, text) => {
  const expected = { form: "claude-tap trace", exchanges: [{ status: 200, choices: [{ content: "Hi." }] }] };
  expect(await inspect(text)).toMatchObject(expected);
});

it("reads another program's log of turns as a paste", async () => {
  const { form, exchanges } = await inspect(
    JSON.stringify({ turn: 1, request: TAPPED.request.body, response: ANSWERED }),
  );
  expect(form).not.toBe("claude-tap trace");
  expect(exchanges).toMatchObject([{ choices: [{ content: "Hi." }] }]);
});

it("takes a call without an id that ends in stop for normal with Gemini, and not with OpenAI", async () => {
  const output = [
    { role: "assistant", parts: [{ type: "tool_call", name: "f", arguments: {} }], finish_reason: "stop" },
  ];
  const spans = ["gcp.gemini", "openai"].map((name) => ({
    "gen_ai.provider.name": name,
    "gen_ai.output.messages": JSON.stringify(output),
  }));
  expect((await inspect(JSON.stringify(exported(...spans)))).exchanges).toMatchObject([
    { findings: [] },
    { findings: [{ rule: "finish/stop-with-tool-calls" }] },
  ]);
});

it("does not judge arguments that the instrumentation hid", async () => {
  const hidden = {
    ...OPEN_INFERENCE,
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": "__REDACTED__",
  };
  expect((await inspect(JSON.stringify(exported(hidden)))).exchanges).toMatchObject([
    {
      findings: [],
      unchecked: expect.arrayContaining([expect.objectContaining({ why: expect.stringContaining("placeholder") })]),
    },
  ]);
});

it("masks the key of a span's request in its output", async () => {
  const key = "zq81Lm2Vb8Rt4Yw6Zp1N";
  const attributes = {
    "http.request.header.authorization": [`Bearer ${key}`],
    "gen_ai.completion.0.content": `It is ${key}`,
  };
  const { exchanges } = await inspect(JSON.stringify(exported(attributes)));
  expect(exchanges).toMatchObject([{ choices: [{ content: "It is [redacted]" }] }]);
});
