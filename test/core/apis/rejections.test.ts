import { expect, it } from "vitest";
import { readRequest } from "../../../src/core/apis";
import { findRejections } from "../../../src/core/apis/rejections";
import { faultsOf, inspect } from "../../support/inspect";
import { chat, finish, text } from "../../support/streams";

const OPENAI = "https://api.openai.com/v1/chat/completions";
const MISTRAL = "https://api.mistral.ai/v1/chat/completions";
const ANTHROPIC = "https://api.anthropic.com/v1/messages";
const GEMINI = "https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:generateContent";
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
    { messages: [{ role: "assistant", tool_calls: [{ id: "call_1" }] }] },
    "call-id-format messages.0.tool_calls.0",
  ],
  [ANTHROPIC, said({ type: "text", text: "" }), "empty-part messages.1.content.0"],
  [ANTHROPIC, said({ type: "thinking", thinking: "Hm." }), "signature-missing messages.1.content.0"],
  [ANTHROPIC, said({ type: "tool_use", id: "functions.f:0" }), "call-id-format messages.1.content.0"],
  [
    "https://api.openai.com/v1/responses",
    { input: [{ type: "reasoning", id: "rs_1" }, user] },
    "reasoning-unfollowed input.0",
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
