import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { splitBlocks } from "../../../../src/core/trace/pastes/blocks";
import { inspect } from "../../../support/inspect";

const pasted = (text) => inspect(text, { name: "Clipboard" });
const findingsOf = ({ exchanges = [] }) => exchanges.flatMap(({ findings }) => findings);
const fence = (text, label = "") => `\`\`\`\`${label}\n${text}\n\`\`\`\`\n`;

const SCHEMA = { type: "object", properties: { days: { type: "integer" } } };
const TOOL = { type: "function", function: { name: "tide", description: "Fails with an error.", parameters: SCHEMA } };
const CODE = `from openai import OpenAI\ntools = ${JSON.stringify([TOOL], null, 2)}\nclient.chat.completions.create(tools=tools)`;
const VERSIONS = `PyTorch version: 2.7.0\n${"Clang version: Could not collect\n".repeat(300)}vLLM Version: 0.9.1`;
const responseWith = (name, args) =>
  JSON.stringify({
    id: "a",
    object: "chat.completion",
    model: "m",
    choices: [
      {
        index: 0,
        finish_reason: "tool_calls",
        message: {
          role: "assistant",
          tool_calls: [{ id: "c", type: "function", function: { name, arguments: args } }],
        },
      },
    ],
  });
const RESPONSE = responseWith("tide", '{"days": "2"}');

const WRAPPINGS = {
  "among an author's words": (text) => `It fails each time:\n\n${fence(text)}\nI cannot find what is wrong.`,
  "beside code and versions": (text) =>
    `### Environment\n${fence(VERSIONS, "text")}${fence(CODE, "python")}I get:\n${fence(text, "python")}\n- [x] No error in the docs.`,
  "in a quotation": (text) => text.replace(/^/gm, "> "),
  "after a sentence": (text) => `It fails, and I get this:\n\n${text}\n\nWhat is wrong?`,
  "between two prompts": (text) => `$ python main.py\n${text}\n$ `,
  "in the log of Docker Compose": (text) => text.replace(/^/gm, "api-1  | 2027-01-01T10:00:00.123Z "),
  "in the system's journal": (text) => text.replace(/^/gm, "Jan 01 10:00:00 box app[812]: "),
  "in an indented quotation": (text) => text.replace(/^/gm, "    > "),
};

describe.each(Object.entries(WRAPPINGS))("evidence %s", (_, wrap) => {
  it.each([
    "openai.BadRequestError: Error code: 400 - {'error': {'message': 'Too blue.'}}",
    "openai.BadRequestError: Error code: 400 - {'error': {'message': 'The tool call id is too lo",
    "LLM warning: toolCallId was blank",
    '<tool_call>\n{"name": "look", "arguments": {}}\n</tool_call>',
    '{"a": 1}{"a": 2}',
    'content: "<think>Hm"\nfinish_reason: "stop"',
    'ValueError   Traceback (most recent call last)\nCell In[3], line 2\n      1 llm = ChatOllama(model="m")',
  ])("gets the findings that it gets alone: %s", async (text) => {
    const summarize = (report) => findingsOf(report).map(({ rule, culprit, message }) => [rule, culprit, message]);
    const alone = summarize(await pasted(text));
    expect(alone).not.toEqual([]);
    expect(summarize(await pasted(wrap(text)))).toEqual(alone);
  });
});

it("gives each error of a report its own line, and names the blocks that it left out", async () => {
  const text = `With vLLM:\n${fence(CODE)}I get \`Error: the tool call has no name\`, then\n${fence("IndexError: list index out of range")}`;
  const report = await pasted(text);
  const lineOf = (part) => text.split("\n").findIndex((line) => line.includes(part)) + 1;
  expect(findingsOf(report).map(({ line }) => line)).toEqual([lineOf("I get"), lineOf("IndexError")]);
  expect(report.skipped).toEqual([{ line: 2, reason: expect.stringContaining("this code block") }]);
});

it("does not explain the error of a report that is not about LLMs", async () => {
  expect((await pasted(`My shop fails:\n${fence("IndexError: list index out of range")}`)).exchanges).toBeUndefined();
});

it("masks the key of one block in the error of another, and gives that error its request", async () => {
  const body = JSON.stringify({ model: "m", messages: [{ role: "assistant", content: null, tool_calls: [] }] });
  const command = `curl https://api.openai.com/v1/chat/completions -H 'Authorization: Bearer plainsecret99' -d '${body}'`;
  const report = await pasted(`${fence(command)}gives\n${fence("openai: Error code: 400 - plainsecret99 is odd")}`);
  expect(JSON.stringify(report)).not.toContain("plainsecret99");
  expect(report.exchanges).toMatchObject([{ model: "m", status: 400 }]);
});

it("keeps every line of a text in a block or between them", () => {
  const line = fc.constantFrom("```", "````", "```json", "~~~", "", "word", "a `b` c");
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 15 }), (lines) => {
      const { blocks = [], prose = lines.join("\n") } = splitBlocks(lines.join("\n")) ?? {};
      const kept = prose.split("\n");
      for (const { text, linesBefore } of blocks)
        for (const [at, each] of text.split("\n").entries()) if (each) kept[linesBefore + at] = each;
      const isText = (each) => each && !/^[`~]/.test(each);
      expect(kept.map((each) => (isText(each) ? each : ""))).toEqual(lines.map((each) => (isText(each) ? each : "")));
    }),
  );
});

describe("tools that are pasted beside a response", () => {
  const rulesOf = async (text) => findingsOf(await pasted(text)).map(({ rule }) => rule);

  it.each([
    ["in code", `${fence(CODE)}gives\n${fence(RESPONSE)}`],
    ["below it", `${RESPONSE}\n\n${JSON.stringify(TOOL)}`],
    ["in a later request", `${RESPONSE}\n\n${JSON.stringify({ model: "m", messages: [], tools: [TOOL] })}`],
    ["in Anthropic's form", `Tool: ${JSON.stringify({ name: "tide", input_schema: SCHEMA })}\n${RESPONSE}`],
  ])("check its calls: %s", async (_, text) => expect(await rulesOf(text)).toEqual(["args/schema"]));

  it.each([
    ["need not be all", `${fence(CODE)}tide is one of several:\n${fence(responseWith("other", "{}"))}`],
    [
      "are not used if shortened",
      `${fence(CODE.replace('"type": "object",', '"type": "object", ...'))}${fence(RESPONSE)}`,
    ],
    ["are not used if they differ", `${fence(CODE)}${fence(CODE.replace("integer", "string"))}${fence(RESPONSE)}`],
  ])("%s", async (_, text) => expect(await rulesOf(text)).toEqual([]));
});

it("does not blame the server for other JSON below a copied response", async () => {
  const report = await pasted(`${RESPONSE}\n\n{"setting": 1}`);
  expect([report.exchanges.length, findingsOf(report)]).toEqual([1, []]);
});

it("checks a Responses object against the tools and the limit that it repeats", async () => {
  const response = (output) => ({
    id: "resp_1",
    object: "response",
    model: "m",
    status: "completed",
    max_output_tokens: 5,
    tools: [{ type: "function", name: "tide", parameters: SCHEMA }],
    output: [output],
    usage: { input_tokens: 9, output_tokens: 5, total_tokens: 14 },
  });
  const inspectWith = (args) =>
    inspect(JSON.stringify(response({ type: "function_call", id: "f", call_id: "c", name: "tide", arguments: args })));
  expect(findingsOf(await inspectWith('{"days": "2"}')).map(({ rule }) => rule)).toContain("args/schema");
  expect((await inspectWith('{"days')).exchanges[0].verdicts).toMatchObject([
    { status: "wrong", explanation: expect.stringContaining("`max_output_tokens` is 5") },
  ]);
});

describe("a key in a report", () => {
  const KEY = "Zq81LmN4pXv7Rt2Yw9Kc5Hd3";
  const BODY = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] });
  const COMMAND = `curl http://host/v1/chat/completions -H 'Authorization: Bearer ${KEY}' -d '${BODY}'`;
  const ECHO = `openai: Error code: 500 - no deployment for ${KEY}`;

  it.each([
    ["before a model's output", `I send this:\n${COMMAND}\nI get this:\n<think>Hm.</think>It is ${KEY}.`],
    ["before a stray token", `${COMMAND}\nThe answer is ${KEY}<|im_end|>`],
    [
      "in a raw request",
      fence(`POST /v1/chat/completions HTTP/1.1\nAuthorization: Bearer ${KEY}\n\n${BODY}`) + fence(ECHO),
    ],
    ["in code", fence(`import openai\nclient = OpenAI(api_key="${KEY}")`) + fence(ECHO)],
  ])("is masked %s", async (_, text) => {
    const report = await pasted(text);
    expect(report.exchanges).toHaveLength(1);
    expect(JSON.stringify(report)).not.toContain(KEY);
  });
});

it.each([
  ["code that raises an error", fence('r = client.chat.completions.create()\nraise ValueError("No tool call")')],
  ["code that catches one", fence("try:\n    ask()\nexcept openai.RateLimitError:\n    wait()")],
  ["the expected output", `Expected output:\n${fence('<tool_call>{"name": "f", "arguments": {}}</tool_call>')}`],
])("finds nothing in %s beside a sound response", async (_, text) => {
  const report = await pasted(`${text}I get:\n${fence(responseWith("f", "{}"))}`);
  expect([report.exchanges.length, findingsOf(report)]).toEqual([1, []]);
});

it.each([
  `I asked ChatGPT, but the build still fails:\n${fence("Error: Cannot find module 'css-loader'")}`,
  `kubectl fails:\n${fence("Error: 503 Service Unavailable")}`,
])("gives another program's report no diagnosis: %s", async (text) => {
  expect((await pasted(text)).exchanges).toBeUndefined();
});

it("shows a fenced call, an error outside the fence, and a repeat of that error once", async () => {
  const error = "openai.BadRequestError: Empty tool_calls is not supported in message.";
  const text = `${fence('<tool_call>{"name": "f", "arguments": {}</tool_call>')}\n${error}\n${fence(error)}`;
  expect(findingsOf(await pasted(text)).map(({ rule }) => rule)).toEqual(["text/broken-markup", "request/empty-part"]);
});

it("says that a request at the end of a text was not checked", async () => {
  const request = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] });
  expect((await pasted(`Got ${RESPONSE}\nThen sent ${request}`)).skipped).toContainEqual({
    line: 2,
    reason: expect.stringContaining("No response follows"),
  });
});
