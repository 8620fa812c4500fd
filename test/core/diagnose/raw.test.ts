import { expect, test } from "vitest";
import { rawOutput } from "../../../src/core/diagnose/raw/raw";
import { chatRequest, tool } from "../../support/streams";
import { call, chatAnswer, connectionTo, exchangeOf, serve } from "./support";

const REQUEST = chatRequest({ tools: [tool("f")] });
const TOKENS = ["<think>", "Hm.", "</think>", "<tool_call>", '{"name": "f", "arguments": {"a": 1}}', "</tool_call>"];
const RAW = TOKENS.join("");
const PARSED = { reasoning_content: "Hm.", tool_calls: [call("f", '{"a":1}')] };
const IDS = [...TOKENS.keys()];

const logprobs = (tokens) => ({ logprobs: { content: tokens.map((token) => ({ token, logprob: 0 })) } });
const answer = (message, options = {}, request = REQUEST) =>
  chatAnswer(request, message, { finish: message.tool_calls ? "tool_calls" : "stop", tokens: 6, ...options });
const fromTrace = async (content, options?, request = REQUEST) =>
  rawOutput(await exchangeOf(content, request), options);

async function fromServer(reply, trace = answer(PARSED)) {
  const { url, requests } = await serve(reply);
  return { ...(await fromTrace(trace, { connection: await connectionTo(url) })), requests };
}

test.each([
  ["logprobs", answer(PARSED, { choice: logprobs([...TOKENS, "<|im_end|>"]) })],
  ["verbose", answer(PARSED, { envelope: { __verbose: { prompt: "<|im_start|>assistant\n", content: RAW } } })],
  ["completion-tokens", answer({ ...PARSED, completion_tokens: RAW, completion_token_ids: IDS })],
])("a trace with %s needs no request", async (route, trace) => {
  const output = await fromServer(() => undefined, trace);
  expect(output).toMatchObject({ route, lookAt: "nobody", freshExchange: undefined, requests: [] });
  expect(output.text).toContain(RAW);
});

test("token ids in a trace are decoded by the server, with no new generation", async () => {
  const decode = ({ tokens }, path) =>
    path === "/detokenize" ? { prompt: tokens.map((id) => TOKENS[id]).join("") } : undefined;
  const output = await fromServer(decode, answer(PARSED, { choice: { token_ids: IDS } }));
  expect(output).toMatchObject({ route: "token-ids", text: RAW, freshExchange: undefined });
  expect(output.requests).toMatchObject([{ body: { model: "test-model", tokens: IDS } }]);
});

test("a server that refuses logprobs is asked for ids alone, and the result says that it is fresh", async () => {
  const output = await fromServer((body, path) => {
    if (!path.endsWith("/chat/completions")) return undefined;
    if (body.logprobs) return [400, { error: { message: "Logprobs is disabled" } }];
    return answer({ ...PARSED, completion_tokens: RAW, completion_token_ids: IDS });
  });
  expect(output).toMatchObject({ text: RAW, freshExchange: 1, source: expect.stringMatching(/^A fresh generation/) });
});

test("a second generation that went another way blames nobody", async () => {
  const output = await fromServer((body, path) => {
    if (path === "/apply-template") return { prompt: "Hello" };
    if (!body.prompt) return answer(PARSED);
    const usage = { prompt_tokens: 5, completion_tokens: 2 };
    return { object: "text_completion", choices: [{ index: 0, text: "Hi.", finish_reason: "stop" }], usage };
  });
  expect(output).toMatchObject({ route: "rendered-prompt", text: "Hi.", lookAt: "unknown", isDoubtful: true });
});

test("it says when the server does not provide the raw text, or refuses", async () => {
  const plain = await fromServer((_, path) => (path.endsWith("/chat/completions") ? answer(PARSED) : undefined));
  expect(plain).toMatchObject({
    available: false,
    explanation: expect.stringContaining("does not provide the raw text"),
  });
  const refusing = await fromServer(() => [401, { error: { message: "Bad key" } }]);
  expect(refusing.explanation).toBe("The server refused the request. HTTP 401: Bad key");
});

const broken = TOKENS.with(4, '{"name": "f", "arguments": {"a": 1]}');
test.each([
  ["a dropped call", "server", { reasoning_content: "Hm." }, TOKENS],
  ["changed arguments", "server", { ...PARSED, tool_calls: [call("f", '{"a":"1"}')] }, TOKENS],
  ["broken raw text", "model", { reasoning_content: "Hm.", content: broken.slice(3).join("") }, broken],
  [
    "a tool that was not offered",
    "model",
    { ...PARSED, tool_calls: [call("g", "{}")] },
    TOKENS.with(4, '{"name": "g", "arguments": {}}'),
  ],
  ["tokens left out", "unknown", PARSED, TOKENS.slice(0, 2)],
  ["hidden special tokens", "unknown", { reasoning_content: "Hm.", content: "Hi." }, ["", "Hm.", "", "Hi", "."]],
  ["a call that was forced into JSON", "unknown", { tool_calls: PARSED.tool_calls }, [...'{"a":1}']],
])("%s points at: %s", async (_, lookAt, message, tokens) => {
  expect((await fromTrace(answer(message, { choice: logprobs(tokens) }))).lookAt).toBe(lookAt);
});

test("a stop sequence is no loss, and chosen parsers take the place of those that fit", async () => {
  const trace = answer(
    { reasoning_content: "a", content: "b" },
    { choice: logprobs(["<think>", "a", "</think>", "b", "END"]) },
  );
  const request = chatRequest({ stop: "END" });
  expect((await fromTrace(trace, {}, request)).lookAt).toBe("nobody");
  const { ours } = await fromTrace(trace, { parsers: { tool: "hermes" } }, request);
  expect(ours.content).toBe("<think>a</think>b");
});
