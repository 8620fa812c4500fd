import { expect, it } from "vitest";
import { readRequest } from "../../../src/core/apis";
import { findRejections } from "../../../src/core/apis/rejections";
import { faultsOf, inspect } from "../../support/inspect";
import { chat, finish, text } from "../../support/streams";

const OPENAI = "https://api.openai.com/v1/chat/completions";
const MISTRAL = "https://api.mistral.ai/v1/chat/completions";
const ANTHROPIC = "https://api.anthropic.com/v1/messages";
const GEMINI = "https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:generateContent";
const RESPONSES = "https://api.openai.com/v1/responses";
const DEEPSEEK = "https://api.deepseek.com/chat/completions";
const LOCAL = "http://localhost:8000/v1/chat/completions";
const use = { type: "tool_use", id: "t1", input: {} };
const calling = (text) => ({ role: "assistant", tool_calls: [{ id: "c", function: { name: "f", arguments: text } }] });
const user = { role: "user", content: "Go" };
const said = (...content) => ({ messages: [user, { role: "assistant", content }] });
const asked = { role: "user", parts: [{ text: "Go" }] };
const called = (fields) => ({ role: "model", parts: [{ functionCall: { name: "f" }, ...fields }] });
const EMPTY_CALLS = { model: "gpt-4o", stream: true, messages: [user, { role: "assistant", tool_calls: [] }] };

it.each([
  [OPENAI, EMPTY_CALLS, "empty-part messages.1"],
  [undefined, EMPTY_CALLS, "empty-part messages.1"],
  ["http://localhost:8000/v1/chat/completions", EMPTY_CALLS, ""],
  [OPENAI, { model: "o3", messages: [user], max_tokens: 5 }, "unsupported-parameter max_tokens"],
  [OPENAI, { model: "gpt-4o", messages: [user], max_tokens: 5 }, ""],
  [MISTRAL, { messages: [{ role: "tool" }, user] }, "role-order messages.0"],
  [
    MISTRAL,
    { messages: [{ role: "assistant", tool_calls: [{ id: "call_1" }] }, { role: "tool" }] },
    "call-id-format messages.0.tool_calls.0",
  ],
  [ANTHROPIC, said({ type: "text", text: "" }), "empty-part messages.1.content.0"],
  [ANTHROPIC, said({ type: "thinking", thinking: "Hm." }), "signature-missing messages.1.content.0"],
  [ANTHROPIC, said({ type: "tool_use", id: "functions.f:0", input: {} }), "call-id-format messages.1.content.0"],
  [
    "https://api.openai.com/v1/responses",
    { input: [{ type: "reasoning", id: "rs_1" }, user] },
    "reasoning-unfollowed input.0",
  ],
  [
    RESPONSES,
    {
      input: [
        { type: "reasoning", id: "rs_1" },
        { role: "assistant", content: "a" },
      ],
    },
    "reasoning-unfollowed input.0",
  ],
  [
    RESPONSES,
    {
      input: [
        { type: "reasoning", id: "rs_1" },
        { role: "assistant", id: "msg_1", content: "a" },
      ],
    },
    "",
  ],
  [RESPONSES, { store: false, input: [{ type: "reasoning", id: "rs_1" }] }, "reasoning-missing input.0"],
  [RESPONSES, { input: [{ type: "function_call", id: "call_1", arguments: "{}" }] }, "call-id-format input.0"],
  [LOCAL, { messages: [calling("{")] }, "broken-call messages.0.tool_calls.0"],
  [LOCAL, { messages: [calling("")] }, ""],
  [LOCAL, { model: "Qwen/Qwen3.5-9B", messages: [user, { role: "system" }] }, "role-order messages.1"],
  [LOCAL, { model: "Qwen/Qwen3-8B", messages: [user, { role: "system" }] }, ""],
  [DEEPSEEK, { model: "deepseek-reasoner", messages: [user, calling("{}")] }, "reasoning-missing messages.1"],
  [DEEPSEEK, { model: "deepseek-chat", messages: [user, calling("{}")] }, ""],
  [OPENAI, { model: "gpt-5.6", reasoning_effort: "low", stop: ["a"], messages: [user] }, "unsupported-parameter stop"],
  [OPENAI, { model: "gpt-5.6", reasoning_effort: "none", temperature: 0, messages: [user] }, ""],
  [ANTHROPIC, said(use, use), "broken-call messages.1"],
  [ANTHROPIC, { messages: [...said(use).messages, ...said(use).messages] }, ""],
  [
    ANTHROPIC,
    said(...Array(5).fill({ type: "text", text: "a", cache_control: {} })),
    "unsupported-parameter messages.1.content.4",
  ],
  [GEMINI, { contents: [asked, called()] }, "signature-missing contents.1"],
  [GEMINI, { contents: [asked, called(), asked, called({ thoughtSignature: "c2ln" })] }, ""],
])("%s, %j: %s", (url, body, expected) => {
  const found = findRejections(readRequest(body, url), url);
  expect(found.map(({ rule, path }) => `${rule.slice("request/".length)} ${path.join(".")}`).join()).toBe(expected);
});

it("is a finding only where the server refused", async () => {
  const faults = async (body) => faultsOf((await inspect(body, { request: EMPTY_CALLS })).exchanges[0]);
  expect(await faults('{"error":{"message":"Bad request."}}')).toContain("request/empty-part");
  expect(await faults(chat(text("Hi."), finish("stop")))).toEqual([]);
});
