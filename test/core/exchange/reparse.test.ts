import { describe, expect, it } from "vitest";
import { Reparse } from "../../../src/core/exchange/reparse";
import { load } from "../../support/inspect";
import { chat, chatRequest, chunk, finish, sse, text } from "../../support/streams";

async function parsed(body, parsers, request) {
  const [exchange] = (await load(body, { request })).exchanges;
  return (await new Reparse(exchange, parsers).catchUp()).output;
}

const message = ({ reasoning, content, calls }) => [
  `${reasoning?.text ?? ""}`,
  `${content?.text ?? ""}`,
  ...calls.map(({ name, args }) => `${name}${args.text}`),
];
const completion = (piece, index) => ({ object: "text_completion", choices: [{ index, text: piece }] });

describe("our parse", () => {
  it("keeps each piece at the event that brought it, and shows held-back text as markup", async () => {
    const pieces = ["<think>", "hm", "</think>", '<tool_call>{"name": "f", "arguments": {"a"', ": 1}}", "</tool_call>"];
    const answer = await parsed(chat(...pieces.map((piece) => text(piece)), finish("stop")), {
      reasoning: "qwen3",
      tool: "hermes",
    });
    expect(message(answer.choices[0])).toEqual(["hm", "", 'f{"a": 1}']);
    expect([2, 3, 4, 5, 6, 7, 8].map((event) => answer.tracksAt(event).at(-1).channel)).toEqual([
      "markup",
      "reasoning",
      "markup",
      "arguments",
      "arguments",
      "markup",
      "finish",
    ]);
  });

  it("starts each choice where its own prompt left off", async () => {
    const request = { prompt: ["Q <think>", "Q <think></think><response>"], stream: true };
    const answer = await parsed(sse(completion("a", 0), completion("b", 1)), { reasoning: "ernie-x1" }, request);
    expect(answer.choices.map(message)).toEqual([
      ["a", ""],
      ["", "b"],
    ]);
  });

  it("starts after reasoning that the server split off, or that the request switched off", async () => {
    const split = await parsed(chat(chunk({ reasoning: "r" }), text("c")), { reasoning: "qwen3" });
    const off = await parsed(
      chat(text("c")),
      { reasoning: "qwen3" },
      chatRequest({ chat_template_kwargs: { enable_thinking: false } }),
    );
    expect([split, off].map(({ choices }) => message(choices[0]))).toEqual([
      ["r", "c"],
      ["", "c"],
    ]);
  });

  it("releases half a marker when the stream breaks off", async () => {
    expect(message((await parsed(sse(text("a <tool_")), { tool: "hermes" })).choices[0])).toEqual(["", "a <tool_"]);
  });
});
