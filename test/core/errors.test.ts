import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { findKnownError, loadKnownErrors } from "../../src/core/errors/match";
import { RULES } from "../../src/core/rules/findings";
import { SCHEMA_RULES } from "../../src/core/schema/lint";
import { fixture, inspect } from "../support/inspect";
import { chatRequest, tool } from "../support/streams";

const samples = (name) =>
  readFileSync(fixture("field", "errors", name), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const pasted = (text, options) => inspect(text, { name: "Clipboard", ...options });
const KNOWN_ERRORS = loadKnownErrors();
const byId = new Map(KNOWN_ERRORS.map((error) => [error.id, error]));

const WRAPPINGS = {
  "as it came": (text) => text,
  "in a traceback": (text) =>
    `Traceback (most recent call last):\n  File "app.py", line 3, in main\n    run()\n${text}\n`,
  "in a terminal's box": (text) => text.replace(/.{1,50}/g, (line) => `  ┃ ${line.padEnd(50)} ┃\n`),
  "in a JSON log": (text) => `12:00:00 ERROR ${JSON.stringify({ level: "error", msg: text })}\n`,
  "in a long log": (text) =>
    `${"12:00:00 INFO all is well\n".repeat(900)}${text}\n${"12:00:01 INFO done\n".repeat(500)}`,
};

describe.each(Object.entries(WRAPPINGS))("an error message %s", (_, wrap) => {
  it("is explained by its own entry", async () => {
    const missed = [];
    for (const { id, text } of samples("messages.jsonl")) {
      const { exchanges = [] } = await pasted(wrap(text));
      const messages = exchanges.flatMap(({ findings }) => findings.map(({ message }) => message));
      // A printed response is read as one.
      const isExplained = exchanges[0]?.choices.length > 0 || messages[0]?.includes(byId.get(id).cause);
      if (messages.length !== 1 || !isExplained) missed.push(id);
    }
    expect(missed).toEqual([]);
  });

  it("gets no diagnosis if it has nothing to do with LLMs", async () => {
    for (const { text } of samples("unrelated.jsonl")) expect((await pasted(wrap(text))).exchanges).toBeUndefined();
  });
});

it("has a sound entry for each message", () => {
  const ruleIds = [...RULES, ...SCHEMA_RULES].map(({ id }) => id);
  expect(byId.size).toBe(KNOWN_ERRORS.length);
  for (const { id, match, culprit, rule, source } of KNOWN_ERRORS) {
    expect(["model", "server", "request", "client", "unknown"]).toContain(culprit);
    if (rule) expect(ruleIds).toContain(rule);
    expect(source).toMatch(/^https:\/\//);
    for (const wording of match)
      expect(findKnownError(wording.replace(/^[?^]/, "").replaceAll("…", "x"), true)?.id).toBe(id);
  }
});

it("gives the status and the likely side of an error that it does not know", async () => {
  const { exchanges } = await pasted("openai.BadRequestError: Error code: 400 - {'error': {'message': 'Too blue.'}}");
  expect(exchanges[0].findings).toMatchObject([
    { culprit: "request", message: expect.stringMatching(/HTTP 400.*Too blue/) },
  ]);
});

describe("a warning after which the program goes on", () => {
  const warning = "WARNING 03-02 10:00:01 The following fields were present in the request but ignored: {'think'}\n";

  it("is explained as a warning", async () => {
    expect((await pasted(warning)).exchanges[0].findings).toMatchObject([
      { severity: "warning", message: expect.stringContaining("known warning of vLLM") },
    ]);
  });

  it.each([
    ["ValueError: array schema missing items", "does not say what its items are"],
    ["openai.BadRequestError: Error code: 400 - {'error': {'message': 'Too blue.'}}", "Too blue"],
  ])("gives way to %s", async (error, words) => {
    const { exchanges } = await pasted(warning + error);
    expect(exchanges[0].findings).toMatchObject([{ severity: "error", message: expect.stringContaining(words) }]);
    expect(exchanges[0].findings[0].message).not.toContain("no effect");
  });
});

it("points at the tool that an error in a trace names", async () => {
  const body = JSON.stringify({ error: { message: "Invalid 'tools[1].function.name': string too long." } });
  const { exchanges } = await pasted(body, { request: chatRequest({ tools: [tool("a"), tool("b")] }) });
  expect(exchanges[0].findings).toMatchObject([
    {
      rule: "transport/server-error",
      culprit: "request",
      message: expect.stringContaining('tools[1] is the tool "b"'),
    },
  ]);
});

it.each([
  ['{"name": "f", "arguments": {}}', "server"],
  ['{"name": "f", "arguments": {a: 1}}', "model"],
])("judges the quoted call %s", async (call, culprit) => {
  const message = `Failed to parse input at pos 9: <tool_call>\n${call}\n</tool_call>`;
  for (const text of [message, `srv operator(): got exception: ${JSON.stringify({ error: { code: 500, message } })}`])
    expect((await pasted(text)).exchanges[0].findings).toMatchObject([{ culprit }]);
});

it("keeps a key in a pasted error out of the report", async () => {
  const key = "sk-proj-Zq9vK3mPx7Lw2Rt8Yb4Nc6HdA1b2C3d4";
  const report = await pasted(`openai.AuthenticationError: Error code: 401 - Incorrect API key provided: ${key}`);
  expect(report.exchanges).toHaveLength(1);
  expect(JSON.stringify(report)).not.toContain(key);
});

it.each([
  ["TypeError: 'async for' requires an object, got ModelResponseStream", "unknown"],
  ['srv: {"code":500,"message":"Too blue.","type":"server_error"}', "server"],
])("says what %s shows, and what to capture", async (text, culprit) => {
  const [{ findings }] = (await pasted(text)).exchanges;
  expect(findings).toMatchObject([{ culprit, advice: expect.stringContaining("deltascope record") }]);
});

it("reads a printed list of calls as calls", async () => {
  const text = "[ChatCompletionMessageToolCall(id='c1', function=Function(arguments='{}', name='f'), type='function')]";
  expect((await pasted(text)).exchanges).toMatchObject([{ choices: [{ toolCalls: [{ name: "f" }] }], findings: [] }]);
});
