import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { redactHeader } from "../../../src/core/redact/policy";
import { PromptFilter } from "../../../src/core/redact/prompt";
import { findMaskedSettings, Redactor } from "../../../src/core/redact/redactor";
import { toExchangeJson } from "../../../src/core/report/json";
import { writeMarkdownReport } from "../../../src/core/report/markdown";
import { findingsOf } from "../../../src/core/rules/findings";
import { FORMAT_LINE, recordLine } from "../../../src/core/trace/records";
import { RecentMap } from "../../../src/core/util/recent-map";
import { cut } from "../../support/cut";
import { inspect, load } from "../../support/inspect";
import { chat, chatRequest, chunk, finish, responsesStream, text } from "../../support/streams";
import { contentOf } from "../net/support";
import { python } from "../trace/importers/support";
import { asHar, CHAT_URL, captureLive, outputsOf, viewsOf } from "./support";

const KEY = "sk-proj-4f9c1b7e2a6d8c3b5e0f";
const refusal = (message, fields = {}) => ({
  body: chatRequest(),
  status: 401,
  response: JSON.stringify({ error: { message } }),
  ...fields,
});

it.each([
  ["a key in an address", "401 for url 'https://llm.invalid/m:generate?alt=sse&key=zq81secret'", "zq81secret"],
  ["a database's password", "postgresql://llm:zqsecret@db.invalid/x is down", "zqsecret"],
  ["a printed setting", "Got {'client_secret': 'zqsecret', 'model': 'm'}", "zqsecret"],
  ["a printed tool", `Unsupported: ${JSON.stringify({ type: "mcp", authorization: "zqsecret" })}`, "zqsecret"],
  ["a pair of bytes", "Bad headers: [(b'x-api-key', b'zq81secret')]", "zq81secret"],
  ["a map of Go", "Bad headers map[Api-Key:[zq81secret] Accept:[*/*]]", "zq81secret"],
  ["a hash of Ruby", 'Bad headers {"x-api-key"=>"zq81secret"}', "zq81secret"],
  ["a list of arguments", "Command ['serve', '--api-key', 'zq81secret'] failed", "zq81secret"],
  ["an encoded address", "No route /v1/models%3Fapi_key%3Dzq81secret", "zq81secret"],
  ["a header that httpx refuses", "Illegal header value b'zq81secret\\n'", "zq81secret"],
  ["a header that Node.js refuses", 'Headers.append: "zq81secret\\n" is an invalid header value.', "zq81secret"],
  ["another service's key", `Upstream refused ${KEY}`, KEY],
])("masks %s in an error, though the request does not hold it", async (_, message, secret) => {
  const { file, exchanges } = await viewsOf(refusal(message));
  expect(file).not.toContain(secret);
  for (const exchange of exchanges) expect(await outputsOf(exchange)).not.toContain(secret);
});

it.each([
  ["hunter", "Invalid API key: hunter. Ask the hunter.", "Invalid API key: [redacted]. Ask the hunter."],
  ["sk-1234", "sk-1234 has expired", "[redacted] has expired"],
  ["qwen", "model 'qwen' not found", "model 'qwen' not found"],
  ["token", "Bearer token is missing", "Bearer token is missing"],
  ["abcdefghijklmnopqrst", "abcdefghijklmnopqrst?", "[redacted]?"],
])("treats the key %j in an error as its look and its place suggest", (key, message, expected) => {
  expect(new Redactor({ headers: [["Authorization", `Bearer ${key}`]] }).redactText(message)).toBe(expected);
});

it("masks the settings of a tool that a response repeats, with no request to go by", async () => {
  const tools = [{ type: "mcp", authorization: "zqsecret", headers: { "X-Api-Key": "zqsecret" } }];
  const exchange = await (await load(responsesStream(["Hi."], { tools }))).store.get(0);
  expect(await outputsOf(exchange)).not.toContain("zqsecret");
  expect(findingsOf(exchange)).toEqual([]);
});

it("masks a key that the token limit cut off", async () => {
  const response = chat(...cut(KEY.slice(0, -3), [4]).map((piece) => text(piece)), finish("length"));
  for (const exchange of (await viewsOf({ headers: [["api-key", KEY]], body: chatRequest(), response })).exchanges)
    expect(contentOf(exchange)).toBe("[redacted]");
});

it("keeps a released trace's leaked secret out of reports and replay", async () => {
  const records = [
    { type: "request", url: CHAT_URL, body: JSON.stringify(chatRequest({ client_secret: KEY })) },
    { type: "response", time: 1, status: 200, headers: [] },
    { type: "read", time: 2, bytes: Buffer.from(chat(text(KEY.slice(0, 9)), text(KEY.slice(9)), finish("stop"))) },
    { type: "end", time: 3, outcome: "complete" },
  ];
  const inspection = await load(FORMAT_LINE + records.map((record) => recordLine(1, record)).join(""));
  expect(await outputsOf(await inspection.store.get(0))).not.toContain(KEY.slice(9));
});

it("puts a body's own credentials back for sending it again", () => {
  const body = JSON.stringify(chatRequest({ client_secret: "zqsecret" }));
  const redactor = new Redactor({ body });
  expect(findMaskedSettings(redactor.request.body)).toEqual(["client_secret"]);
  expect(redactor.restore(redactor.request.body)).toBe(body);
});

it("leaves what a model wrote in raw text as it is", async () => {
  const code = "token = base64.b64encode(x)\\nheaders = {Authorization: auth, Accept: json}";
  const { exchanges } = await inspect(
    `<think>ok</think><tool_call>{"name":"write","arguments":{"code":"${code}"}}</tool_call>`,
    { name: "raw.txt" },
  );
  expect(exchanges[0].choices[0].content).toContain(code);
});

describe("without the prompt", () => {
  const words = "Zebulon owes 4711 francs to 北京\nsince Tuesday";
  const body = chatRequest({ messages: [{ role: "user", name: "Quillfeather", content: words }] });
  const PRIVATE = /Zebu|owes|4711|francs|北|5317|Tuesday|esday|Quillfeather/i;

  it.each([
    [
      "FastAPI's echo of the body",
      { detail: [{ type: "missing", loc: ["body", "model"], msg: "Field required", input: body }] },
    ],
    ["a Python repr", { error: { message: `Field required: [{'input': {'messages': ${python(body.messages)}}}]` } }],
    [
      "a value that Pydantic shortened",
      { error: { message: "Field required [input_value='Zebul...esday', input_type=str]" } },
    ],
    ["escaped text", { error: { message: "Field required near \\u5317\\u4eac\\nsince Tuesday" } }],
    ["a sentence", { error: { message: "Field required, and the filter dislikes 4711 francs" } }],
  ])("leaves out %s, and keeps the cause", async (_, error) => {
    const exchange = await (await load(asHar({ body, status: 400, response: JSON.stringify(error) }))).store.get(0);
    const shown =
      (await writeMarkdownReport("a", exchange, { omitsPrompt: true })) +
      JSON.stringify(toExchangeJson(exchange, { omitsPrompt: true }));
    expect(shown).not.toMatch(PRIVATE);
    expect(shown).toContain("Field required");
  });

  it("leaves out what a finding on the history quotes", async () => {
    const call = (city) => ({
      id: "call_0123456789abcdefgh",
      type: "function",
      function: { name: "find", arguments: `{"who":"${city}"}` },
    });
    const first = {
      body: chatRequest(),
      response: chat(chunk({ tool_calls: [{ index: 0, ...call("Zebulon") }] }), finish("tool_calls")),
    };
    const messages = [
      ...first.body.messages,
      { role: "assistant", tool_calls: [call("Quillfeather")] },
      { role: "tool", tool_call_id: call("").id, content: "ok" },
    ];
    const entries = [first, { body: chatRequest({ messages }), response: chat(text("Done."), finish("stop")) }].map(
      (each) => JSON.parse(asHar(each)).log.entries[0],
    );
    const report = await writeMarkdownReport(
      "a",
      await (await load(JSON.stringify({ log: { entries } }))).store.get(1),
      {
        omitsPrompt: true,
      },
    );
    expect(report).toContain("history/arguments-altered");
    expect(report).not.toMatch(PRIVATE);
  });
});

describe("the request's own key", () => {
  const key = "Zq7fake/W9xKp2LmN4vB8tR6yH3";
  const traffic = (fields) => ({ headers: [["api-key", key]], body: chatRequest(), ...fields });
  const error = JSON.stringify({ error: { message: `${key} is not valid` } });

  it.each([
    [
      "a plain body labelled as gzip",
      { status: 401, responseHeaders: [["content-encoding", "gzip"]], response: error },
    ],
    [
      "a body that is gzipped twice",
      { status: 401, responseHeaders: [["content-encoding", "gzip, gzip"]], response: gzipSync(gzipSync(error)) },
    ],
    ["an HTML page", { status: 401, response: `<html><title>${key.replace("/", "&#x2F;")}</title></html>` }],
    [
      "events with no blank lines",
      { response: chat(...cut(key, [4]).map((piece) => text(piece)), finish("stop")).replaceAll("\n\n", "\n") },
    ],
  ])("is masked in %s", async (_, fields) => {
    const { file, exchange } = await captureLive(traffic(fields));
    expect(file).toContain('"end"');
    expect(file).not.toContain("base64");
    expect(`${file}${JSON.stringify(toExchangeJson(exchange))}`).not.toMatch(/W9xKp2|"p2Lm/);
  });

  it("is taken from the headers of a logged request", async () => {
    const options = { method: "post", headers: { "api-key": key }, json_data: chatRequest() };
    const report = await inspect(
      `DEBUG: Request options: ${python(options)}\nError code: 401 - ${python(JSON.parse(error))}\n`,
      { name: "app.log" },
    );
    expect(report.exchanges[0].findings[0].message).toContain("[redacted] is not valid");
  });
});

it("masks a key in an MCP server's address under any name, and no setting", () => {
  const tools = [{ type: "mcp", server_url: `https://m.invalid/mcp?config=Zq7fakeW9xKp2LmN4vB8&lang=en` }];
  expect(new Redactor({ body: JSON.stringify({ tools }) }).request.body).toContain("?config=[redacted]&lang=en");
});

it("does not search the response for a cookie that is only a setting", () => {
  const redactor = new Redactor({ headers: [["Cookie", "tz=America/Los_Angeles; sid=a1b2-c3d4-e5f6-a7b8"]] });
  expect(redactor.redactKeys("America/Los_Angeles a1b2-c3d4-e5f6-a7b8")).toBe("America/Los_Angeles [redacted]");
});

it("leaves text for the chat template out with the prompt", async () => {
  const request = chatRequest({ chat_template_kwargs: { system_prompt: "Zebra plans", reasoning_effort: "high" } });
  const [exchange] = (await load(chat(text("a"), finish("stop")), { request })).exchanges;
  const report = await writeMarkdownReport("trace", exchange, { omitsPrompt: true });
  expect(report).not.toContain("Zebra");
  expect(report).toContain("high");
});

it("masks an MCP server's short header, and leaves the keys of tool data out with the prompt", () => {
  const body = JSON.stringify({
    tools: [{ type: "mcp", headers: { "X-A": "SECRETabc1" } }],
    contents: [
      {
        parts: [
          { functionCall: { args: { "PRIVATE.txt": 1 } } },
          { functionResponse: { response: { "PRIVATE@a.b": 1 } } },
        ],
      },
    ],
    messages: [{ content: [{ type: "tool_use", input: { PRIVATE: true } }] }],
  });
  expect(new Redactor({ body }).request.body).not.toContain("SECRET");
  expect(new PromptFilter(body, []).filterJson(body)).not.toContain("PRIVATE");
});

it("redacts a header in the same way, whatever headers came before it", () => {
  const header = fc.tuple(
    fc.constantFrom("accept", "x-team", "authorization", "cookie", "referer"),
    fc.constantFrom("a", "[redacted]", KEY, `Bearer ${KEY}`, `https://a.invalid/?key=${KEY}`, `{"api_key":"${KEY}"}`),
  );
  const redact = ([each, secretNames]) => {
    const found = [];
    const redacted = redactHeader(each, (secret) => found.push(secret), secretNames);
    return [redacted, found.filter((secret) => secret !== "[redacted]")];
  };
  fc.assert(
    fc.property(fc.array(fc.tuple(header, fc.subarray(["x-team"]))), (headers) => {
      const quick = headers.map(redact);
      const spy = vi.spyOn(RecentMap.prototype, "get").mockReturnValue(undefined);
      const plain = headers.map(redact);
      spy.mockRestore();
      expect(quick).toEqual(plain);
    }),
  );
});
