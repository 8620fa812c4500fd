import { ChatCompletionStream } from "openai/lib/ChatCompletionStream";
import { expect, test } from "vitest";
import { cutByCharacters, cutByWords, streamAsSse } from "../../../src/core/parsers";

const CHOICE = { reasoning: "qwen3", tool: "hermes" };
const CALL = '<tool_call>\n{"name": "f", "arguments": {"a": "x y"}}\n</tool_call>';

function chunksOf(text) {
  const events = [...streamAsSse(cutByWords(text, CHOICE), CHOICE)];
  expect(events.pop()).toBe("data: [DONE]\n\n");
  return events.map((event) => JSON.parse(/^data: (.*)\n\n$/.exec(event)[1]));
}

test("cuts by characters, never inside a surrogate pair", () => {
  expect([...cutByCharacters("a🙂b")]).toEqual(["a", "🙂", "b"]);
  expect([...cutByCharacters("a🙂bcd", 2)]).toEqual(["a🙂", "bc", "d"]);
});

test("cuts by words, with markers whole", () => {
  const pieces = cutByWords("a b\n</think>c[TOOL_CALLS]f[ARGS]{} ", { reasoning: "qwen3", tool: "mistral" });
  expect([...pieces]).toEqual(["a", " b", "\n", "</think>", "c", "[TOOL_CALLS]", "f", "[ARGS]", "{}", " "]);
  expect([...cutByWords("a <think>b", {})]).toEqual(["a", " <think>b"]);
});

test("the official SDK assembles the fixture", async () => {
  const chunks = chunksOf(`Hm.</think>One moment.${CALL}${CALL}`);
  expect(chunks.slice(0, 2).map(({ choices }) => choices[0].delta)).toEqual([
    { role: "assistant", content: "" },
    { reasoning_content: "Hm." },
  ]);
  const lines = new Response(chunks.map((chunk) => JSON.stringify(chunk)).join("\n")).body;
  const { content, tool_calls: calls } = await ChatCompletionStream.fromReadableStream(lines).finalMessage();
  const call = {
    id: expect.stringMatching(/^chatcmpl-tool-[0-9a-f]+$/),
    function: { name: "f", arguments: '{"a": "x y"}' },
  };
  expect({ content, calls }).toMatchObject({ content: "One moment.", calls: [call, call] });
  expect(calls[0].id).not.toBe(calls[1].id);
});

test.each([
  ["r</think>c", "stop"],
  [CALL, "tool_calls"],
  [CALL.replace("\n</tool_call>", ""), "tool_calls"],
  [CALL + CALL.slice(0, 45), "length"],
])("%j finishes with %s, once", (text, reason) => {
  const reasons = chunksOf(text).map(({ choices }) => choices[0].finish_reason);
  expect([reasons.pop(), ...new Set(reasons)]).toEqual([reason, null]);
});
