import { describe, expect, it } from "vitest";
import { FORMAT_LINE, recordLine } from "../../../src/core/trace/records";
import { inspect } from "../../support/inspect";
import { args, chat, chatRequest, chunk, finish, openCall, role, sse, text, tool, usage } from "../../support/streams";

/** Model-written near misses and clauses that the sample cases leave out. A row gives `severity rule` for all but finish/length. */
async function found(body, fields) {
  const [{ findings }] = (await inspect(body, { request: fields && chatRequest(fields) })).exchanges;
  return findings.filter(({ rule }) => rule !== "finish/length").map(({ severity, rule }) => `${severity} ${rule}`);
}

const said = (...pieces) => chat(...pieces.map((piece) => text(piece)), finish("stop"));
const called = (...fragments) =>
  chat(openCall("f"), ...fragments.map((fragment) => args(fragment)), finish("tool_calls"));
const counts = (fields) => chat(text("Hi."), finish("stop"), chunk({}, {}, { choices: [], usage: fields }));
const needsCity = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tools = [tool("f")];
const call = '<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>';
const assistant = (...ids) => ({ role: "assistant", tool_calls: ids.map((id) => ({ id })) });
const result = (id) => ({ role: "tool", tool_call_id: id });
const user = { role: "user", content: "Go" };
const scored = (content, ...tokens) =>
  chat(chunk({ content }, { logprobs: { content: tokens.map((token) => ({ token, logprob: 0 })) } }), finish("stop"));
const jsonSchema = (strict) => ({
  response_format: { type: "json_schema", json_schema: { schema: needsCity, strict } },
});

const CASES = {
  transport: [
    ["an error event", `${sse(role())}event: error\ndata: overloaded\n\n`, undefined, "error transport/server-error"],
    ["an error: line", `${sse(role())}error: {"message":"no slot"}\n\n`, undefined, "error transport/server-error"],
    ["a bare JSON error amid events", `${sse(role())}{"error":"boom"}\n`, undefined, "error transport/server-error"],
    ["a JSON error for a streamed request", '{"object":"error","message":"bad"}', {}, "error transport/server-error"],
    ["a null error", chat(chunk({ content: "An error." }, {}, { error: null }), finish("stop")), undefined],
    [
      "a cut inside the last frame",
      `${sse(role(), text("a"), finish("stop"))}data: {"choi`,
      undefined,
      "error transport/truncated",
    ],
    [
      "a cut inside [DONE]",
      `${sse(role(), text("a"), finish("stop"))}data: [DO`,
      undefined,
      "error transport/truncated",
    ],
    [
      "a call lost to a broken frame",
      chat('{"choices":[{"delta":{"tool_', finish("tool_calls")),
      undefined,
      "error transport/bad-json",
    ],
    ["a stream for a unary request", said("Hi."), { stream: false }, "error transport/wrong-body"],
    ["[DONE] in a string", said("[DONE]", " it is."), undefined],
  ],
  chunk: [
    ["a payload that is no object", chat("42", text("a"), finish("stop")), undefined, "error chunk/bad-shape"],
    ["a late role", sse(text("a"), role(), finish("stop"), "[DONE]"), undefined, "warning chunk/role-missing"],
    [
      "a stray choice, with no request",
      chat(chunk(openCall("f", 0, "x", "{}").choices[0].delta, { index: 1 }), finish("tool_calls")),
      undefined,
      "error chunk/choice-index",
    ],
    [
      "a choice with no index",
      chat(chunk({ content: "a" }, { index: undefined }), finish("stop")),
      undefined,
      "error chunk/choice-index",
    ],
    ["n ignored", said("a"), { n: 2 }, "warning chunk/fewer-choices"],
  ],
  finish: [
    [
      "a late content filter",
      chat(text("a"), finish("stop"), finish("content_filter")),
      undefined,
      "info finish/late-filter",
    ],
    [
      "the finish again beside the usage",
      chat(text("a"), finish("stop"), { ...usage(1, 1), choices: finish("stop").choices }),
      undefined,
    ],
    [
      "another finish beside the usage",
      chat(text("a"), finish("stop"), { ...usage(1, 1), choices: finish("length").choices }),
      undefined,
      "warning finish/repeated",
    ],
    ["output in the finishing chunk", chat(chunk({ content: "a" }, { finish_reason: "stop" })), undefined],
    ["audio with no finish", chat(chunk({ audio: { data: "AA==" } })), undefined],
    [
      "stop with a call, and no request",
      chat(openCall("f", 0, "x", "{}"), finish("stop")),
      undefined,
      "warning finish/stop-with-tool-calls",
    ],
    ["error with no error", chat(text("a"), finish("error")), undefined, "warning finish/invalid-value"],
  ],
  tool: [
    [
      "an id that comes late",
      chat(openCall("f", 0, ""), openCall("", 0, "x", "{}"), finish("tool_calls")),
      undefined,
      "warning tool/header-missing",
      "info tool/name-empty",
    ],
    [
      "indexes that arrive out of order",
      chat(openCall("f", 1, "b", "{}"), openCall("f", 0, "a", "{}"), finish("tool_calls")),
      undefined,
    ],
    [
      "a name with a space, and no request",
      chat(openCall("get weather", 0, "x", "{}"), finish("tool_calls")),
      undefined,
      "error tool/name-unknown",
    ],
    [
      "a call outside allowed_tools",
      called("{}"),
      {
        tools: [tool("f"), tool("g")],
        tool_choice: { type: "allowed_tools", allowed_tools: { mode: "auto", tools: [tool("g")] } },
      },
      "error tool/choice-ignored",
    ],
    ["a required call that leaked", said(call), { tools, tool_choice: "required" }, "error leak/tool-markup"],
    ["a required call cut off", chat(text("Let me"), finish("length")), { tools, tool_choice: "required" }],
    [
      "a number that skips the history's count",
      chat(openCall("f", 0, "functions.f:5", "{}"), finish("tool_calls")),
      { tools },
      "info tool/id-numbering",
    ],
    [
      "a custom tool's free text",
      chat(
        chunk({ tool_calls: [{ index: 0, id: "x", type: "custom", custom: { name: "sh", input: "ls" } }] }),
        finish("tool_calls"),
      ),
      undefined,
    ],
  ],
  args: [
    ["{} and then the real ones", called("{}", '{"a"', ": 1}"), undefined, "error args/resent"],
    ["a restart part-way", called('{"a": ', '{"a":1}'), undefined, "error args/resent"],
    [
      "a resend that repeats the name",
      chat(openCall("f", 0, "x", '{"a":1}'), openCall("f", 0, "x", '{"a":1}'), finish("tool_calls")),
      undefined,
      "error args/resent",
    ],
    ["repetitive but valid ones", called('{"a":', '{"a":', "1}}"), undefined],
    ["two different objects", called('{"a":1}', '{"b":2}'), undefined, "error args/invalid-json"],
    ["an array", called("[1]"), undefined, "error args/invalid-json"],
    ["none, where some are required", called(), { tools: [tool("f", needsCity)] }, "error args/empty"],
    [
      "a broken strict schema",
      called('{"city":1}'),
      { tools: [tool("f", needsCity, { strict: true })] },
      "error args/schema",
    ],
    [
      "a schema broken once decoded",
      called(JSON.stringify('{"city":1}')),
      { tools: [tool("f", needsCity)] },
      "error args/double-encoded",
      "warning args/schema",
    ],
    [
      "a cut that hit only the last call",
      chat(openCall("f", 0, "a", "{"), openCall("f", 1, "b", "{"), finish("length")),
      undefined,
      "error args/incomplete",
    ],
  ],
  leak: [
    ["an opener cut over deltas", said("<tool", "_call>", "\n{", '"name"'), undefined, "error leak/tool-markup"],
    ["an opener named in prose", said("The <tool_call> tag opens a call."), undefined],
    [
      "a call in a fence, a longer fence and backticks",
      said(`\`\`\`xml\n${call}\n\`\`\`\n\`\`\`\`\n\`\`\`\n${call}\n\`\`\`\n\`\`\`\` or \`${call}\`.`),
      undefined,
    ],
    [
      "a call after a fence",
      said(`\`\`\`\nx\n\`\`\`\n${"text ".repeat(500)}${call}${" text".repeat(500)}`),
      undefined,
      "error leak/tool-markup",
    ],
    ["a call with no tools offered", said(call), {}],
    ["bare JSON that names a tool", said('{"name": "f", "parameters": {}}'), { tools }, "error leak/tool-markup"],
    [
      "bare JSON that was asked for",
      said('{"name": "f", "parameters": {}}'),
      { tools, response_format: { type: "json_object" } },
    ],
    [
      "a Harmony recipient",
      said("<|channel|>commentary to=functions.f<|message|>{}"),
      undefined,
      "error leak/tool-markup",
    ],
    ["a think opener in mid-text", said("Models write <think> first."), undefined],
    [
      "a token that the user asked about",
      said("It is <|im_end|>."),
      { messages: [{ role: "user", content: "What is <|im_end|>?" }] },
    ],
    ["</s> at the end", said("Bye.</s>"), undefined, "warning leak/special-token"],
    [
      "an end token after a leaked call",
      said(`${call}<|im_end|>`),
      undefined,
      "error leak/tool-markup",
      "warning leak/special-token",
    ],
    [
      "the tokens of a leaked Harmony call",
      said('<|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"a":1}<|call|>'),
      undefined,
      "error leak/tool-markup",
    ],
    ["</s> as HTML", said("It was <s>old</s>"), undefined],
    ["a draft in reasoning, then an answer", chat(chunk({ reasoning: call }), text("No."), finish("stop")), undefined],
    ["length while thinking", chat(chunk({ reasoning: "Hm" }), finish("length")), undefined],
  ],
  text: [
    ["a pair split over deltas", said("\ud83d", "\ude42"), undefined],
    ["half a pair", said("a\ud83d", " and more text"), undefined, "warning text/replacement-char"],
    ["U+FFFD at the end of cut output", chat(text("a\ufffd"), finish("length")), undefined],
    ["U+FFFD that the prompt holds", said("\ufffd is it."), { messages: [{ role: "user", content: "\ufffd?" }] }],
    [
      "bytes that are not UTF-8",
      Buffer.from(said("ok").replace("test-model", "\xff"), "latin1"),
      undefined,
      "warning text/replacement-char",
    ],
    ["a ruler that ends by itself", said("-".repeat(400)), undefined],
    [
      "a loop in cut arguments",
      chat(openCall("f"), args(`{"a":1${" \n".repeat(150)}`), finish("length")),
      undefined,
      "warning text/repetition",
    ],
    ["seven copies", chat(text("a sentence of thirty letters. ".repeat(7)), finish("length")), undefined],
    [
      "all the text again at the end",
      said("Copper conducts", " very well.", "Copper conducts very well."),
      undefined,
      "error text/resent",
    ],
    ["equal short deltas", said("a", "\n", "\n", "\n"), undefined],
    ["nothing, with a stop sequence", said(), { stop: ["\n"] }],
    ["no choice at all", sse("[DONE]"), undefined, "warning text/empty"],
  ],
  usage: [
    [
      "a count of 0 with output",
      counts({ prompt_tokens: 5, completion_tokens: 0, total_tokens: 5 }),
      undefined,
      "warning usage/inconsistent",
    ],
    [
      "reasoning beyond max_tokens",
      counts({ completion_tokens: 30, completion_tokens_details: { reasoning_tokens: 28 } }),
      { max_tokens: 10 },
    ],
    [
      "reasoning beyond max_completion_tokens",
      counts({ completion_tokens: 30, completion_tokens_details: { reasoning_tokens: 28 } }),
      { max_completion_tokens: 10 },
      "warning usage/over-limit",
    ],
    [
      "many tokens and no output",
      chat(text("Hi."), finish("stop"), usage(5, 400)),
      undefined,
      "info usage/hidden-tokens",
    ],
    [
      "usage asked of a broken stream",
      sse(role(), text("a")),
      { stream_options: { include_usage: true } },
      "error transport/truncated",
    ],
  ],
  logprobs: [
    ["extra entries around the content", scored("Hi", "</think>", "Hi", "<|im_end|>"), { logprobs: true }],
    ["raw vocabulary pieces", scored("a b", "a", "Ġb"), { logprobs: true }],
    ["none at all", said("Hi"), { logprobs: true }, "warning logprobs/mismatch"],
  ],
  format: [
    ["white space around the value", said(' {"city": "Bern"}\n'), jsonSchema(true)],
    ["a broken schema that is not strict", said("{}"), jsonSchema(false), "warning format/violated"],
    ["JSON behind think tags", said('<think>x</think>{"city": "Bern"}'), jsonSchema(true), "warning leak/think-tags"],
  ],
  request: [
    [
      "results in another order, and an id used again",
      said("a"),
      { messages: [user, assistant("a", "b"), result("b"), result("a"), assistant("a"), result("a")] },
    ],
    [
      "a call with no result",
      said("a"),
      { messages: [user, assistant("a", "b"), result("a"), user] },
      "error request/tool-pairing",
    ],
    [
      "a result after another message",
      said("a"),
      { messages: [assistant("a"), result("a"), user, result("a")] },
      "error request/tool-pairing",
    ],
  ],
};

describe.each(Object.entries(CASES))("%s", (_, cases) => {
  it.each(cases.map(([name, body, fields, ...expected]) => ({ name, body, fields, expected })))(
    "$name",
    async ({ body, fields, expected }) => {
      expect(await found(body, fields)).toEqual(expected);
    },
  );
});

describe("timing", () => {
  const words = Array.from({ length: 20 }, () => text("a "));
  const timed = (timeOf) =>
    FORMAT_LINE +
    [
      { type: "request" },
      { type: "response", status: 200, headers: [] },
      ...[role(), ...words, finish("stop"), "[DONE]"].map((each, at) => ({
        type: "read",
        time: timeOf(at),
        bytes: Buffer.from(sse(each)),
      })),
      { type: "end", outcome: "complete" },
    ]
      .map((record) => recordLine(1, record))
      .join("");

  it.each([
    ["a steady stream after a long wait", (at) => 30_000 + at * 20, []],
    ["all at once after a wait", (at) => 2000 + at * 0.1, ["info timing/burst"]],
    ["a long silence", (at) => at * 20 + (at > 9 ? 15_000 : 0), ["info timing/stall"]],
  ])("%s", async (_, timeOf, expected) => {
    expect(await found(timed(timeOf))).toEqual(expected);
  });
});

it("names the parser and each server's flag for a leaked call", async () => {
  const [{ findings, recovered }] = (await inspect(said(call))).exchanges;
  expect(findings[0].advice).toMatch(
    /^The hermes tool parser.*vLLM: --enable-auto-tool-choice --tool-call-parser hermes.*OVMS: --tool_parser hermes3/s,
  );
  expect(recovered).toEqual([
    { choice: 0, toolCalls: [{ name: "f", arguments: "{}", how: "read from the content by the hermes parser" }] },
  ]);
});
